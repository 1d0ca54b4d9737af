"""Feeding a study's jobs to an executor, and storing what comes back."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

import anyio
import anyio.lowlevel
import attrs

from beacof._analysis.scoring import Scorer
from beacof._blame import blame
from beacof._calls.recorder import Replies
from beacof._errors import StopRun
from beacof._json import from_json
from beacof._run.state import RunState
from beacof._scenario.records import Record
from beacof._scenario.study import Job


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


@attrs.define
class Scheduler:
    _state: RunState
    _executor: Executor
    _scorer: Scorer
    _planned: int = 0
    _sequence: int = 0

    def records(self, arm: str | None) -> Iterator[Record]:
        return (from_json(body, Record) for body in self._state.store.bodies(arm, self._state.sitting))

    async def play(self, jobs: Iterable[Job], count: int, title: str) -> None:
        self._state.store.put(planned=self._planned + count)
        self._state.watcher.stage(title, count)
        queue = iter(jobs)
        async with anyio.create_task_group() as group:
            for _ in range(min(max(count, 1), self._executor.capacity())):
                group.start_soon(self._work, queue)
        if self._state.budget.stopped:
            raise self._state.budget.stopped
        self._planned = self._sequence

    def finish(self) -> None:
        """Every stage has been planned."""
        self._state.store.drop_unplanned(self._state.sitting)
        self._state.store.put(planned=self._planned)

    async def _work(self, queue: Iterator[Job]) -> None:
        try:
            while not self._state.budget.stopped and (job := next(queue, None)):
                self._sequence += 1
                self._state.watcher.finished(await self._play(job, self._sequence), job.case)
                await anyio.lowlevel.checkpoint()
        except StopRun as cause:
            self._state.budget.halt(cause)
        except Exception as error:  # the scenario's planning code ran
            self._state.budget.halt(StopRun(blame(error)))

    async def _play(self, job: Job, sequence: int) -> Record | None:
        """None if it is done already."""
        store, sitting, log = self._state.store, self._state.sitting, self._state.log
        done, failures = store.claim(job.key, sequence, sitting)
        if done:
            return None
        record = await self._executor.play(Attempt(job, failures, store.replies(job.key)))
        record = record if record.error else self._scorer.score(record)
        store.add_episode(job.key, sequence, sitting, failures + bool(record.error), record)
        if record.error:
            log("episode_failed", case=record.case, arm=record.arm, repeat=record.repeat, cause=record.error)
        return record
