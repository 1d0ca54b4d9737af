"""Scoring records. It needs the scenario's `score` and the gold answers, and calls no model."""

from collections.abc import Mapping
from typing import Any

import attrs

from beacof._analysis.results import StoredRun
from beacof._blame import Mistakes
from beacof._errors import InputError, unknown
from beacof._scenario.planned import PlannedComparisons
from beacof._scenario.records import Record
from beacof._scenario.scenario import Scenario, declared
from beacof._scenario.study import Study
from beacof._store.store import Store

# How near to equilibrium play was, where strategies were chosen: each metric's field of a turn and range.
_OF_CHOICES = {"regret": ("regret", 0, 10), "epsilon": ("epsilon", 0, 15), "forecast_brier": ("brier", 0, 2)}
_LARGEST = 1e290  # so that they can be summed


def choice_metrics(store: Store) -> dict[str, str]:
    """What the engine's own metrics are called in a run. One gives way if the scenario uses its name."""
    return {name: name for name in _OF_CHOICES} | dict(store.get("renamed", {}))


def choice_metrics_of(run: StoredRun) -> list[str]:
    with Store.open(run.path) as store:
        return list(choice_metrics(store).values())


def ranges(scenario: Scenario[Any], names: Mapping[str, str]) -> dict[str, tuple[float, float]]:
    """Those that a scenario declares, over those it inherits, over those of the engine's metrics."""
    own = {names.get(usual, usual): (low, high) for usual, (_, low, high) in _OF_CHOICES.items()}
    ranges: dict[str, tuple[float, float]] = own | declared(scenario, "ranges")
    for name, bounds in ranges.items():
        match bounds:
            case (int() | float() as low, int() | float() as high) if low < high:
                continue
        raise InputError(f"The range of {name} must be two numbers, the lower first; it is {bounds!r}.")
    return ranges


def planned(scenario: Scenario[Any], study: Study[Any]) -> PlannedComparisons:
    """The scenario's primary metric and planned comparisons, checked."""
    if not isinstance(metric := scenario.primary_metric, str):
        raise InputError(f"primary_metric must be the name of one metric, not {metric!r:.60}.")
    pairs = []
    for pair in scenario.planned_comparisons(study):
        match pair:
            case (str(a), str(b)) if a != b:
                pairs.append((a, b))
            case _:
                raise InputError(f"A planned comparison must be the names of two arms, not {pair!r:.60}.")
    if type(scenario).conduct is Scenario.conduct:  # any other may name its own arms
        for arm in (arm for pair in pairs for arm in pair if arm not in study.arms):
            raise unknown("arm in planned_comparisons", arm, study.arms)
    return PlannedComparisons(metric, tuple(pairs))


class Scorer:
    def __init__(self, scenario: Scenario[Any], golds: Mapping[str, Any], names: Mapping[str, str]) -> None:
        self._scenario, self._golds, self._mistakes = scenario, golds, Mistakes()
        self.names = {name: name for name in _OF_CHOICES} | dict(names)
        """What the engine's metrics are called. One gives way once the scenario is seen to use its name."""

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        return ranges(self._scenario, self.names)

    def score(self, record: Record) -> Record:
        """A played episode with its metrics, or as failed if they cannot be had."""
        try:
            scores = self._scenario.score(attrs.evolve(record, metrics={}), self._golds[record.case])
            if not isinstance(scores, Mapping):
                raise TypeError(f"score() must return a dictionary of numbers, not {scores!r:.60}")
            metrics = {str(name): float(value) for name, value in scores.items() if value is not None}
            if not all(abs(value) < _LARGEST for value in metrics.values()):
                raise ValueError(
                    f"score() must give finite numbers under {_LARGEST:g}, or None, not {metrics}"
                )
        except Exception as error:
            return attrs.evolve(
                record,
                status="failed",
                outcome={},
                metrics={},
                error=self._mistakes.explain(error, record.case),
            )
        self._mistakes.forget()
        while taken := [usual for usual, name in self.names.items() if name in scores]:
            self.names = self.names | {taken[0]: f"choice_{self.names[taken[0]]}"}
        chosen = [turn for turn in record.turns if turn.regret is not None]
        for usual, (field, *_) in _OF_CHOICES.items() if chosen else ():
            metrics[self.names[usual]] = sum(getattr(turn, field) for turn in chosen) / len(chosen)
        return attrs.evolve(record, metrics=metrics)
