"""Playing one episode and scoring it."""

import math
from collections.abc import Mapping
from typing import Any, Protocol

import attrs

from beacof._blame import blame
from beacof._calls.budget import Books
from beacof._calls.pool import ModelPool
from beacof._calls.recorder import Line
from beacof._errors import InputError, ModelError, StopRun
from beacof._json import to_plain
from beacof._plan.options import Functions
from beacof._plan.plan import Plan
from beacof._scenario.case import Case
from beacof._scenario.episode import Episode
from beacof._scenario.records import Record
from beacof._scenario.scenario import Scenario
from beacof._scenario.watcher import Watcher
from beacof._seeds import derive
from beacof._store.store import EpisodeKey

_MISTAKES_TO_STOP = 3


@attrs.frozen
class Job:
    """An episode that is yet to be played."""

    key: EpisodeKey
    case: Case
    settings: Any
    setup: Mapping[str, Any]


class Executor(Protocol):
    """Where episodes are played: in this process, or on workers."""

    def capacity(self) -> int: ...
    async def play(self, job: Job, failures: int) -> Record: ...


@attrs.define
class InlineExecutor:
    scenario: Scenario[Any]
    plan: Plan
    functions: Functions
    gateway: ModelPool
    books: Books
    watcher: Watcher
    _mistakes: int = 0

    def capacity(self) -> int:
        return self.gateway.episodes_at_once()

    async def play(self, job: Job, failures: int) -> Record:
        """The episode's record, done or failed. Only `StopRun` escapes."""
        case, (_, arm, repeat) = job.case, job.key
        stored = await self.books.recall(job.key)
        line = Line(self.gateway, self.books, job.key, stored, case.gold, self.plan.operation.keep_prompts)
        episode: Episode[Any] = Episode(
            case=case._brief(),
            arm=arm,
            repeat=repeat,
            settings=job.settings,
            setup=job.setup,
            design=self.plan.design,
            line=line,
            seed=derive(self.plan.design.seed, case.id, repeat),
            failures=failures,
            functions=self.functions,
            watcher=self.watcher,
        )
        try:
            return await self._scored(episode, case.gold)
        except StopRun:
            raise
        except InputError as error:
            raise StopRun(str(error)) from error
        except ModelError as error:
            return _record(episode, status="failed", error=str(error) or blame(error))
        except Exception as error:
            self._mistakes += 1
            if self._mistakes >= _MISTAKES_TO_STOP:
                raise StopRun(
                    f"The scenario's code keeps failing; fix it, then resume. {blame(error)}"
                ) from error
            return _record(episode, status="failed", error=blame(error))

    async def _scored(self, episode: Episode[Any], gold: Any) -> Record:
        outcome = await self.scenario.play(episode)
        if not isinstance(outcome, Mapping):
            raise TypeError(f"play() must return a dictionary, not {outcome!r:.60}")
        record = _record(episode, status="done", outcome=to_plain(outcome))
        scores = self.scenario.score(record, gold)
        if not isinstance(scores, Mapping):
            raise TypeError(f"score() must return a dictionary of numbers, not {scores!r:.60}")
        metrics = {str(name): float(value) for name, value in scores.items() if value is not None}
        if not all(map(math.isfinite, metrics.values())):
            raise ValueError(f"score() must give finite numbers or None, not {metrics}")
        self._mistakes = 0
        return attrs.evolve(record, metrics=metrics | _equilibrium(record))


def _record(episode: Episode[Any], **ending: Any) -> Record:
    return Record(
        case=episode.case.id,
        arm=episode.arm,
        repeat=episode.repeat,
        turns=tuple(filter(None, episode._turns)),
        beliefs=tuple(episode._beliefs),
        setup=to_plain(episode.setup),
        usage=episode._line.usage,
        notes=tuple(sorted(episode._line.notes)),
        mechanism=episode._mechanism,
        **ending,
    )


def _equilibrium(record: Record) -> dict[str, float]:
    """How near to equilibrium play was, where strategies were chosen."""
    chosen = [turn for turn in record.turns if turn.regret is not None]
    names = {"regret": "regret", "epsilon": "epsilon", "forecast_brier": "brier"} if chosen else {}
    return {
        metric: sum(getattr(turn, name) for turn in chosen) / len(chosen) for metric, name in names.items()
    }
