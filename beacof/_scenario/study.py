"""What a scenario's code holds while it plans a run and sums it up."""

import math
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic, Protocol

import attrs

from beacof._calls.keys import EpisodeKey
from beacof._errors import InputError
from beacof._events.mechanism import Inheritance
from beacof._models.spec import ModelSpec
from beacof._scenario.attachments import Attachments
from beacof._scenario.case import Case
from beacof._scenario.episode import S
from beacof._scenario.golds import GoldTally
from beacof._scenario.records import Record
from beacof._seeds import generator
from beacof._stats.comparison import Comparison


@attrs.frozen
class Job:
    """An episode that is yet to be played."""

    key: EpisodeKey
    case: Case
    settings: Any
    setup: Mapping[str, Any]
    inherited: Inheritance | None = None
    models: Mapping[str, Sequence[str]] = attrs.field(factory=dict)
    """Its arm's, for the options that are swept."""


class StoredScores(Protocol):
    def comparison(self, metric: str, a: str, b: str) -> Comparison | None: ...
    def design_effect(self, arm: str) -> float: ...


class StagePlayer(Protocol):
    async def play(self, jobs: Iterable[Job], count: int, title: str) -> None: ...
    def records(self, arm: str | None) -> Iterator[Record]: ...
    def add_metric(self, name: str, values: Iterable[tuple[EpisodeKey, float]]) -> None: ...
    def scores(self) -> StoredScores: ...


@attrs.define(kw_only=True, eq=False, slots=False, repr=False)
class Study(Generic[S]):
    """A whole run: its cases and arms, the episodes played so far, and the means to play more."""

    all_cases: Sequence[Case]
    """Every case that was loaded, also those beyond `--limit`."""
    cases: Sequence[Case]
    arms: Mapping[str, S]
    """The settings of each arm, by its name."""
    repeats: int
    models: Sequence[str]
    data: str | None
    """What was given as `--data`."""
    golds: GoldTally
    """Internal."""
    _seed: int
    _spec: Callable[[str], ModelSpec]
    _stages: Callable[[], StagePlayer]
    _swept: Mapping[str, Mapping[str, Sequence[str]]] = attrs.field(factory=dict)
    attached: Attachments = attrs.field(factory=Attachments)
    """Internal."""
    data_flags: Sequence[str] = ()
    """The words of `--field` and its kin, for a command that is to read `data` in the same way."""

    def __attrs_post_init__(self) -> None:
        self._positions = {case.id: position for position, case in enumerate(self.cases)}

    def spec(self, model: str) -> ModelSpec:
        """A model's table in `--config`: its `temperature`, `family`, `size` and so on."""
        return self._spec(model)

    def swept_models(self, arm: str) -> Mapping[str, Sequence[str]]:
        """What `--sweep` gives an arm as `model`, `meta_model` or `judge_model`. Empty without a sweep."""
        if self._swept and arm not in self._swept:
            raise InputError(
                "This scenario names its own arms and casts its own models, so none can be swept."
            )
        return self._swept.get(arm, {})

    def position(self, case: Case) -> int:
        """Where a case stands among `cases`, from 0."""
        return self._positions[case.id]

    def rng(self, *purpose: object) -> random.Random:
        """A new generator that depends on the run's seed and `purpose` alone."""
        return generator(self._seed, "study", *purpose)

    def job(
        self, case: Case, arm: str, settings: S, repeat: int = 0, setup: Mapping[str, Any] | None = None
    ) -> Job:
        """An episode to pass to `play`. Its case, arm and repeat must be unique in the run."""
        key = EpisodeKey(self.position(case), arm, repeat)
        return Job(key, case, settings, setup or {}, models=self.swept_models(arm))

    def records(self, arm: str | None = None) -> Iterator[Record]:
        """The episodes that `play` has finished, done or failed, streamed in case order."""
        return self._stages().records(arm)

    def add_metric(self, name: str, arm: str, values: Iterable[tuple[str, int, float]]) -> None:
        """Give an arm's episodes a metric that depends on other episodes, as (case's id, repeat, value)."""
        rows = [
            (EpisodeKey(self._positions[case], arm, repeat), float(value)) for case, repeat, value in values
        ]
        if not all(math.isfinite(value) for _, value in rows):
            raise ValueError(f"the values of {name} must be finite numbers")
        self._stages().add_metric(name, rows)

    def design_effect(self, arm: str) -> float:
        """For `Estimate.of`: over 1 if the arm has a memory, which makes its cases depend on one another."""
        return self._stages().scores().design_effect(arm)

    def comparison(self, metric: str, a: str, b: str) -> Comparison | None:
        """Arm `a` minus arm `b` as `compare` gives it, on the episodes so far. None if they share no score.

        One that was not planned is as under `--metric`, which corrects for every pair of arms.
        """
        return self._stages().scores().comparison(metric, a, b)

    def clearly_differ(self, metric: str, a: str, b: str) -> bool:
        """Whether `compare` calls the difference between two arms clear, on the episodes so far."""
        return bool((found := self.comparison(metric, a, b)) and found.clear)

    async def play(self, jobs: Iterable[Job], count: int, title: str = "episodes") -> None:
        """Play a stage of `count` jobs, drawn as they are needed. Those already done are skipped."""
        await self._stages().play(jobs, count, title)
