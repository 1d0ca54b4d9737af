"""The scores of one run or of several, and which of their comparisons are tested together."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Self

import attrs

from beacof._analysis.scoring import choice_metrics
from beacof._analysis.summary import bounds_of
from beacof._analysis.units import digests_by_unit
from beacof._json import from_plain
from beacof._scenario.planned import Pair, PlannedComparisons
from beacof._stats.comparison import Comparison, Contrast, tested
from beacof._stats.intervals import design_effect_of, means_by
from beacof._store.store import Store

_FEW_ARMS = 4


@attrs.frozen
class Scores:
    arms: Mapping[str, Mapping[str, Mapping[str, float]]]
    """For each arm and metric, each case's mean over its repeats."""
    design_effects: Mapping[str, float]
    """Of the arms with a memory."""
    ranges: Mapping[str, Sequence[float | None]]
    of_choices: Collection[str]
    """What the engine's own metrics are called."""
    planned: PlannedComparisons
    _families: dict[tuple[tuple[str, ...], tuple[Pair, ...]], list[Comparison]] = attrs.field(
        factory=dict, init=False, repr=False, eq=False
    )

    @classmethod
    def of(cls, store: Store, renamed: Mapping[str, str] | None = None) -> Self:
        values: dict[str, dict[str, list[tuple[str, float]]]] = defaultdict(lambda: defaultdict(list))
        renamed, revealed = renamed or {}, defaultdict(list)
        for key, digest in digests_by_unit(store):
            if digest.memory and not digest.error:
                revealed[key.arm].append(digest.revealed)
            for metric, value in digest.metrics.items():
                values[key.arm][renamed.get(metric, metric)].append((digest.case, value))
        return cls(
            {arm: {metric: means_by(rows) for metric, rows in own.items()} for arm, own in values.items()},
            {arm: design_effect_of(own) for arm, own in revealed.items()},
            {renamed.get(name, name): ends for name, ends in store.about().ranges.items()},
            [renamed.get(name, name) for name in choice_metrics(store).values()],
            from_plain(store.get("comparisons", {}), PlannedComparisons),
        )

    @classmethod
    def across(cls, runs: Mapping[str, "Scores"]) -> Self:
        """Arms are called `RUN:ARM`. Each meets its earliest namesake, or else every arm of the first run."""
        (leader, first), *later = runs.items()
        earliest, pairs = dict.fromkeys(first.arms, leader), []
        for name, run in later:
            for arm in run.arms:
                others = (
                    [f"{earliest[arm]}:{arm}"]
                    if arm in earliest
                    else [f"{leader}:{one}" for one in first.arms]
                )
                pairs += [(other, f"{name}:{arm}") for other in others]
                earliest.setdefault(arm, name)
        return cls(
            {f"{name}:{arm}": own for name, run in runs.items() for arm, own in run.arms.items()},
            {f"{name}:{arm}": own for name, run in runs.items() for arm, own in run.design_effects.items()},
            first.ranges,
            first.of_choices,
            PlannedComparisons(first.planned.metric, tuple(pairs)),
        )

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(metric for own in self.arms.values() for metric in own))

    @property
    def primary_metric(self) -> str | None:
        """Of those that two arms have: the scenario's choice, else an accuracy, else its first."""
        shared = (name for name in self.metrics if sum(name in own for own in self.arms.values()) > 1)
        return next(iter(self.by_rank(shared)), None)

    def by_rank(self, metrics: Iterable[str]) -> list[str]:
        """The scenario's primary metric first, then any accuracy, and the engine's own last."""

        def rank(name: str) -> tuple[bool, ...]:
            engines = name in (*self.of_choices, "no_answer")
            return name != self.planned.metric, name != "accuracy", not name.endswith("accuracy"), engines

        return sorted(metrics, key=rank)

    def design_effect(self, arm: str) -> float:
        return self.design_effects.get(arm, 1.0)

    def family(self, metrics: Sequence[str] = (), baseline: str | None = None) -> list[Comparison]:
        """The planned comparisons, unless metrics or a baseline are named."""
        every = list(itertools.combinations(self.arms, 2))
        chosen = list(dict.fromkeys(metrics)) or [self.primary_metric or ""]
        if baseline is not None:
            return self._tested(chosen, ((arm, baseline) for arm in self.arms if arm != baseline))
        if metrics:
            return self._tested(chosen, every)
        wanted = set(map(frozenset, self.planned.pairs))
        if rows := self._tested(chosen, (pair for pair in every if frozenset(pair) in wanted)):
            return rows
        scored = [arm for arm, own in self.arms.items() if chosen[0] in own]
        return self._tested(chosen, (pair for pair in every if len(scored) <= _FEW_ARMS or scored[0] in pair))

    def comparison(self, metric: str, a: str, b: str) -> Comparison | None:
        """`a` minus `b`: as planned, or else among every pair of arms on that metric."""
        for metrics in ((), (metric,)):
            for row in self.family(metrics):
                if row.metric == metric and {row.a, row.b} == {a, b}:
                    return row if row.a == a else row.reversed()
        return None

    def _tested(self, metrics: Sequence[str], pairs: Iterable[Pair]) -> list[Comparison]:
        key = tuple(metrics), tuple(pairs)
        if key not in self._families:
            self._families[key] = tested([one for name in metrics for one in self._contrasts(name, key[1])])
        return self._families[key]

    def _contrasts(self, metric: str, pairs: Iterable[Pair]) -> list[Contrast]:
        """Of those pairs that have the metric on some case in common."""
        means = {arm: own.get(metric, {}) for arm, own in self.arms.items()}
        bounds = bounds_of((mean for own in means.values() for mean in own.values()), self.ranges.get(metric))
        return [
            Contrast.of(metric, a, b, means[a], means[b], bounds, max(map(self.design_effect, (a, b))))
            for a, b in pairs
            if not means[a].keys().isdisjoint(means[b])
        ]
