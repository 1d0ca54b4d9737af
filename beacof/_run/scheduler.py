"""Feeding a study's jobs to an executor, and storing what comes back."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Protocol

import anyio
import anyio.lowlevel
import attrs

from beacof._analysis.scoring import Scorer
from beacof._blame import blame
from beacof._calls.budget import Budget
from beacof._calls.recorder import Replies, StoredCall
from beacof._errors import StopRun
from beacof._json import from_json
from beacof._scenario.records import Record
from beacof._scenario.study import Job
from beacof._scenario.watcher import Watcher
from beacof._store.store import Store


class Attempt(NamedTuple):
    """A job, with what earlier attempts at it have left."""

    job: Job
    failures: int
    replies: Replies


class Executor(Protocol):
    """Where episodes are played: in this process, or on workers."""

    def capacity(self) -> int:
        """How many episodes it can take at once."""

    async def play(self, attempt: Attempt) -> Record:
        """The episode's record, done or failed, and not yet scored. Only `StopRun` escapes."""


class CallLog:
    """The run's calls, in its store. Those of earlier sittings count against the budget."""

    def __init__(self, store: Store, budget: Budget, watcher: Watcher) -> None:
        self._store, self._budget, self._watcher = store, budget, watcher
        self.usage, self.replays = store.usage(), store.get("replayed", 0)
        budget.add(-self.usage.calls, -(self.usage.cost or 0.0))

    def add(self, *calls: StoredCall) -> None:
        try:
            self._store.add_calls(calls)
        except StopRun as cause:  # nothing more is paid for that cannot be kept
            self._budget.halt(cause)
            raise
        self.usage = sum((call.usage for call in calls), self.usage)
        self._watcher.spent(self.usage)

    def replayed(self) -> None:
        self.replays += 1


@attrs.define
class Scheduler:
    _store: Store
    _sitting: int
    _executor: Executor
    _scorer: Scorer
    _budget: Budget
    _watcher: Watcher
    _log: Callable[..., Any]
    _planned: int = 0
    _sequence: int = 0

    def records(self, arm: str | None) -> Iterator[Record]:
        return (from_json(body, Record) for body in self._store.bodies(arm, self._sitting))

    async def play(self, jobs: Iterable[Job], count: int, title: str) -> None:
        self._store.put(planned=self._planned + count)
        self._watcher.stage(title, count)
        queue = iter(jobs)
        async with anyio.create_task_group() as group:
            for _ in range(min(max(count, 1), self._executor.capacity())):
                group.start_soon(self._work, queue)
        if self._budget.stopped:
            raise self._budget.stopped
        self._planned = self._sequence

    def finish(self) -> None:
        """Every stage has been planned."""
        self._store.drop_unplanned(self._sitting)
        self._store.put(planned=self._planned)

    async def _work(self, queue: Iterator[Job]) -> None:
        try:
            while not self._budget.stopped and (job := next(queue, None)):
                self._sequence += 1
                await self._play(job, self._sequence)
                await anyio.lowlevel.checkpoint()
        except StopRun as cause:
            self._budget.halt(cause)
        except Exception as error:  # the scenario's planning code ran
            self._budget.halt(StopRun(blame(error)))

    async def _play(self, job: Job, sequence: int) -> None:
        done, failures = self._store.claim(job.key, sequence, self._sitting)
        record = None
        if not done:
            record = await self._executor.play(Attempt(job, failures, self._store.replies(job.key)))
            record = record if record.error else self._scorer.score(record)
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
