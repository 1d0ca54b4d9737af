"""Feeding a study's jobs to an executor, and storing what comes back."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

import anyio
import anyio.lowlevel
import attrs

from beacof._analysis.families import Scores
from beacof._analysis.scoring import Scorer
from beacof._blame import blame
from beacof._calls.keys import EpisodeKey
from beacof._calls.recorder import Replies
from beacof._errors import StopRun
from beacof._json import from_json, from_plain, to_plain
from beacof._run.chains import Chain, Chains, Link
from beacof._run.repeated_failure import FirstEpisodes
from beacof._run.scores import score_new
from beacof._run.state import RunState
from beacof._scenario.records import Record
from beacof._scenario.study import Job


class Attempt(NamedTuple):
    """A job, with what earlier attempts at it have left."""

    job: Job
    failures: int
    replies: Replies


class Played(NamedTuple):
    record: Record
    """Done or failed, and not yet scored."""
    reason: str = ""
    """Of a failure. It is the same for like failures, whichever step they came at."""


class Executor(Protocol):
    """Where episodes are played: in this process, or on workers."""

    def capacity(self) -> int:
        """How many episodes it can take at once."""

    async def play(self, attempt: Attempt) -> Played:
        """Only `StopRun` escapes."""


@attrs.define
class Scheduler:
    _state: RunState
    _executor: Executor
    _scorer: Scorer
    _chains: Chains
    _first: FirstEpisodes | None
    _hands_replies: bool = True
    """False where the executor reads them from the store, a part at a time."""
    _grown: bool = attrs.field(init=False)
    _planned: int = 0
    _sequence: int = 0
    _unended: int = 0
    _scores: Scores | None = None

    def __attrs_post_init__(self) -> None:
        self._grown = self._state.store.get("grown", False)

    def records(self, arm: str | None) -> Iterator[Record]:
        return (from_json(body, Record) for body in self._state.store.bodies(arm, self._state.sitting))

    def add_metric(self, name: str, values: Iterable[tuple[EpisodeKey, float]]) -> None:
        self._state.store.add_metric(name, values)
        self._scores = None

    def scores(self) -> Scores:
        self._scores = self._scores or Scores.of(self._state.store)
        return self._scores

    async def play(self, jobs: Iterable[Job], count: int, title: str) -> None:
        self._unended, self._scores = count, None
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
        self._state.store.retire_unplanned(self._state.sitting)
        self._state.store.put(planned=self._planned)

    async def _work(self, queue: Iterator[Job]) -> None:
        try:
            while not self._state.budget.stopped and (job := next(queue, None)):
                self._sequence += 1
                chain = self._chains.of(job)
                if self._grown:
                    self._retire_if_outgrown(job, onwards=bool(chain))
                done, failures = self._state.store.claim(job.key, self._sequence, self._state.sitting)
                link = Link(job, self._sequence, failures)
                if chain:
                    await self._play_in(chain, link, done)
                else:
                    self._keep(link, None if done else self._scored(await self._attempt(link)))
                await anyio.lowlevel.checkpoint()
        except StopRun as cause:
            self._state.budget.halt(cause)
        except Exception as error:  # the scenario's planning code ran
            self._state.budget.halt(StopRun(blame(error)))

    def _retire_if_outgrown(self, job: Job, onwards: bool) -> None:
        """A larger study may set an episode up otherwise, as when a new arm makes all play equal rounds."""
        stored = self._state.store.episode(job.key)
        if stored and stored["setup"] != to_plain(job.setup):
            self._state.store.retire(job.key, onwards)

    async def _attempt(self, link: Link) -> Record:
        if self._first and not link.failures:  # one that has failed before says nothing of the rest
            self._first.started(link.sequence)
        replies = self._state.store.calls.replies(link.job.key) if self._hands_replies else {}
        record, link.reason = await self._executor.play(Attempt(link.job, link.failures, replies))
        return record

    async def _play_in(self, chain: Chain, link: Link, done: bool) -> None:
        """Whoever ends a chain's first episode decides all that are ready, so a slow one delays no call."""
        store, key = self._state.store, link.job.key
        chain.add(link)
        if done:
            link.record = link.stored = from_plain(store.episode(key), Record)
        else:
            await chain.hand_down(link)
            link.late = bool(link.job.inherited) and store.done_after(key)
            link.record = await self._attempt(link)
        for ready, record in chain.decided():
            if record == ready.stored:
                self._keep(ready, None)
            else:
                self._keep(ready, record := self._scored(record))
            chain.learn(record)

    def _scored(self, record: Record) -> Record:
        return score_new(record, self._state.store, self._scorer)

    def _keep(self, link: Link, record: Record | None) -> None:
        """None if the store has it already."""
        state, failed = self._state, bool(record and record.error)
        if record:
            state.store.add_episode(
                link.job.key, link.sequence, state.sitting, link.failures + failed, record
            )
        if record and failed:
            state.log(
                "episode_failed", case=record.case, arm=record.arm, repeat=record.repeat, cause=record.error
            )
        state.watcher.finished(record, link.job.case)
        self._unended -= 1
        if self._first:
            self._first.ended(link.sequence, record.error if record else None, link.reason, self._unended)
