"""What a scenario's code holds while it plans a run and sums it up."""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic

import anyio
import anyio.lowlevel

from beacof._blame import blame
from beacof._calls.budget import Budget
from beacof._errors import StopRun
from beacof._json import from_json
from beacof._models.spec import ModelSpec
from beacof._plan.options import Prepared
from beacof._run.inline import Executor, Job
from beacof._scenario.case import Case
from beacof._scenario.records import Record
from beacof._scenario.scenario import S
from beacof._scenario.watcher import Watcher
from beacof._seeds import generator
from beacof._store.store import EpisodeKey, Store


class Study(Generic[S]):
    """A whole run: its cases and arms, the episodes played so far, and the means to play more."""

    _store: Store
    _ledger: Budget
    _executor: Executor
    _log: Callable[..., Any]

    def __init__(self, prepared: Prepared, watcher: Watcher) -> None:
        self._plan, self._functions, self._watcher = prepared.plan, prepared.functions, watcher
        design = self._plan.design
        self.all_cases: Sequence[Case] = prepared.cases
        """Every case that was loaded, also those beyond `--limit`."""
        self.cases: Sequence[Case] = prepared.cases[: design.limit]
        self.arms: Mapping[str, S] = self._plan.arms(prepared.scenario.Settings, prepared.scenario.ignores)
        """The settings of each arm, by its name."""
        self.repeats: int = design.repeats
        self.models: Sequence[str] = design.model
        self._positions = {case.id: position for position, case in enumerate(self.cases)}
        self._sitting = self._planned = self._sequence = 0
        self._scratch: dict[str, Any] = {}

    def spec(self, model: str) -> ModelSpec:
        """A model's table in `--config`: its `temperature`, `family`, `size` and so on."""
        return self._plan.spec(model)

    def position(self, case: Case) -> int:
        """Where a case stands among `cases`, from 0."""
        return self._positions[case.id]

    def rng(self, *purpose: object) -> random.Random:
        """A new generator that depends on the run's seed and `purpose` alone."""
        return generator(self._plan.design.seed, "study", *purpose)

    def job(
        self, case: Case, arm: str, settings: S, repeat: int = 0, setup: Mapping[str, Any] | None = None
    ) -> Job:
        """An episode to pass to `play`. Its case, arm and repeat must be unique in the run."""
        return Job(EpisodeKey(self.position(case), arm, repeat), case, settings, setup or {})

    def records(self, arm: str | None = None) -> Iterator[Record]:
        """The episodes that `play` has finished, done or failed, streamed in case order."""
        return (from_json(body, Record) for body in self._store.bodies(arm, self._sitting))

    async def play(self, jobs: Iterable[Job], count: int, title: str = "episodes") -> None:
        """Play a stage of `count` jobs, drawn as they are needed. Those already done are skipped."""
        self._planned += count
        self._store.put(planned=self._planned)
        self._watcher.stage(title, count)
        queue = iter(jobs)
        async with anyio.create_task_group() as group:
            for _ in range(min(max(count, 1), self._executor.capacity())):
                group.start_soon(self._work, queue)
        self._planned = self._sequence if not self._ledger.stopped else self._planned
        if self._ledger.stopped:
            raise self._ledger.stopped

    async def _work(self, queue: Iterator[Job]) -> None:
        try:
            while not self._ledger.stopped and (job := next(queue, None)):
                self._sequence += 1
                await self._play(job, self._sequence)
                await anyio.lowlevel.checkpoint()
        except StopRun as cause:
            self._ledger.halt(cause)
        except Exception as error:  # the scenario's planning code ran
            self._ledger.halt(StopRun(blame(error)))

    async def _play(self, job: Job, sequence: int) -> None:
        done, failures = self._store.claim(job.key, sequence, self._sitting)
        record = None
        if not done:
            record = await self._executor.play(job, failures)
            self._store.add_episode(job.key, sequence, self._sitting, failures + bool(record.error), record)
            if record.error:
                self._log(
                    "episode_failed",
                    case=record.case,
                    arm=record.arm,
                    repeat=record.repeat,
                    cause=record.error,
                )
        self._watcher.finished(record, job.case)
