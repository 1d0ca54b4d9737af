"""The Ray actor, and what it and the driver tell each other."""

import asyncio
import collections
import contextlib
import functools
import pickle
import threading
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import anyio
import anyio.lowlevel
import attrs

from beacof._blame import as_stop, blame
from beacof._calls.budget import Budget
from beacof._calls.keys import CallKey, EpisodeKey
from beacof._calls.pool import Share
from beacof._calls.recorder import StoredCall, StoredEvent
from beacof._calls.sharing import Groups, group_of
from beacof._errors import StopRun
from beacof._plan.models import Models
from beacof._plan.options import Prepared
from beacof._run.inline import InlineExecutor, collecting_rarely, model_pool
from beacof._run.ray.shipping import unpack
from beacof._run.scheduler import Attempt, Played
from beacof._scenario.golds import GoldTally
from beacof._scenario.watcher import Watcher
from beacof._version import VERSION

_LEASE_SECONDS = 0.1
_LONGEST_SILENCE = 0.15
_GROUPS_KEPT = 1024  # more than can end before the driver hears of it


class Setup(NamedTuple):
    """What a worker needs before its first episode."""

    prepared: Prepared
    """Without its cases."""
    arms: Mapping[str, Any]
    golds: GoldTally
    models: Sequence[str]
    narrate: bool
    """Whether anyone is shown each turn."""


class Capacity(NamedTuple):
    episodes_at_once: int
    calls_at_once: int


class Lease(NamedTuple):
    """More episodes, and what the worker may spend until it ends the lease, within a tenth of a second."""

    attempts: bytes
    """Each with the stored replies that its group can share, unless the worker is playing that group."""
    calls: int
    cost: float
    stopped: StopRun | None


class LeaseEnd(NamedTuple):
    calls: float = 0
    cost: float = 0
    """Those two were not used, and go back."""
    in_flight: int = 0
    waiting: bool = False
    most: float = 0
    """What its dearest waiting call could cost, or else its dearest so far."""


class Finished(NamedTuple):
    episode: EpisodeKey
    played: Played


class Told(NamedTuple):
    """A call for the driver to make: to a method of its watcher, or else of its `RunState`."""

    method: str
    arguments: tuple[Any, ...]
    fields: Mapping[str, Any]


Message = StoredCall | Finished | LeaseEnd | Told | StopRun


class _Leased(Budget):
    """When it falls short it ends its lease at once, unless it has no news for the driver."""

    def __init__(self) -> None:
        super().__init__(0, 0.0)
        self.over = anyio.Event()
        self._wanted: list[float] = []
        self._dearest, self._news = 0.0, False

    async def admit(self, most: float) -> None:
        self._dearest, self._news = max(self._dearest, most), True
        self._wanted.append(most)
        try:
            await super().admit(most)
        finally:
            self._wanted.remove(most)

    def fall_short(self, most: float) -> None:
        if self._news:
            self.over.set()

    def settle(self, calls: float, cost: float) -> None:
        self._news = True
        super().settle(calls, cost)
        if self.calls < 1 and not self.unsettled:
            self.over.set()

    async def spend(self, lease: Lease) -> LeaseEnd:
        self.over, self._news = anyio.Event(), self._news or lease.calls > 0
        self.add(lease.calls, lease.cost)
        with anyio.move_on_after(_LEASE_SECONDS):
            await self.over.wait()
        most = max(self._wanted, default=self._dearest)
        end = LeaseEnd(self.calls, self.cost, self.unsettled, bool(self._wanted), most)
        self.calls, self.cost, self._news = 0, 0.0, False
        return end


class _Outbox(Watcher):
    """The worker's call store and watcher. The driver empties it."""

    def __init__(self, narrate: bool) -> None:
        self.messages: collections.deque[Message] = collections.deque()
        for method in (
            "status",
            "round_ended",
            *(("happened", "met") if narrate else ()),
        ):
            setattr(self, method, functools.partial(self.tell, method))

    def tell(self, method: str, /, *arguments: Any, **fields: Any) -> None:
        self.messages.append(Told(method, arguments, fields))

    def add(self, *calls: StoredCall) -> None:
        self.messages.extend(calls)

    def replayed(self) -> None:
        self.tell("replayed")

    def superseded(self, episode: EpisodeKey, keys: Sequence[CallKey]) -> None:
        self.tell("superseded", episode, keys)

    def keep_events(self, episode: EpisodeKey, events: Sequence[StoredEvent]) -> None:
        self.tell("keep_events", episode, events)


class _Episodes:
    """A worker's episodes, queued or playing. They have a thread, so that computing holds back no reply."""

    def __init__(self, setup: Setup, share: Share) -> None:
        self.outbox, self.ended = _Outbox(setup.narrate), threading.Event()
        self._budget, self._arms = _Leased(), setup.arms
        scenario, plan = setup.prepared.scenario, setup.prepared.plan
        models = Models(plan, setup.prepared.functions, self.outbox.status, setup.prepared.answers)
        for name in setup.models:
            models.get(name)
        log = functools.partial(self.outbox.tell, "log")
        pool = model_pool(plan.operation, models, self._budget, log, share)
        self._groups = Groups(lambda _: {}, _GROUPS_KEPT)
        self._executor = InlineExecutor(
            scenario, plan, setup.golds, pool, self.outbox, self.outbox, self._groups
        )
        self.capacity = Capacity(pool.episodes_at_once(), pool.calls_at_once())
        self._queue: collections.deque[Attempt] = collections.deque()
        self._playing = self._low = 0

    async def take(self, lease: Lease) -> None:
        try:
            for attempt, known in pickle.loads(lease.attempts):
                self._groups.join(group_of(attempt.job.key)).known.update(known)
                self._queue.append(attempt)
        except Exception as error:
            self._budget.halt(StopRun(f"A Ray worker cannot load an episode. {blame(error)}"))
        if lease.stopped:
            self._budget.halt(lease.stopped)
        self._low = min(self.capacity.episodes_at_once, self._playing + len(self._queue)) // 2
        async with anyio.create_task_group() as group:
            for _ in range(min(len(self._queue), self.capacity.episodes_at_once - self._playing)):
                self._playing += 1
                group.start_soon(self._work)
            end = await self._budget.spend(lease)
            self.outbox.messages.extend(filter(None, (self._budget.stopped, end)))
            self.ended.set()

    async def _work(self) -> None:
        while self._queue and not self._budget.stopped:
            job, failures, replies = self._queue.popleft()
            job = attrs.evolve(job, settings=self._arms[job.key.arm]) if job.settings is ... else job
            try:
                played = await self._executor.play(Attempt(job, failures, replies))
                self.outbox.messages.append(Finished(job.key, played))
            except BaseException as error:  # even `sys.exit`: the driver would wait for ever
                self._budget.halt(as_stop(error))
            self._groups.leave(group_of(job.key))
            await anyio.lowlevel.checkpoint()
        self._playing -= 1
        if self._playing <= self._low:
            self._budget.over.set()


class Worker:
    """Ray makes it anew after a death, and it has no episodes until the driver starts it again."""

    def __init__(self) -> None:
        self._episodes: _Episodes | None = None
        self._number, self._batch = -1, list[Message]()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._run_loop, name="episodes", daemon=True).start()

    def _run_loop(self) -> None:
        while True:
            # A task that exits breaks out of the loop, before its episode has been told.
            with collecting_rarely(), contextlib.suppress(SystemExit, KeyboardInterrupt):
                self._loop.run_forever()

    def start(self, version: str, setup: bytes, share: Share) -> Capacity | StopRun:
        """Failures are returned, so that whatever Ray raises is about Ray."""

        async def load() -> _Episodes:
            if version != VERSION:
                raise StopRun(f"it has beacof {VERSION}. Install {version} on every node.")
            unpack()
            return _Episodes(pickle.loads(setup), share)

        try:
            self._episodes = asyncio.run_coroutine_threadsafe(load(), self._loop).result()
        except BaseException as error:
            return StopRun(f"A Ray worker cannot start: {as_stop(error)}")
        return self._episodes.capacity

    def exchange(self, number: int, lease: Lease | None) -> list[Message] | None:
        """What has happened since the last one. Ray may repeat it, also after a death, which gives None."""
        if not (episodes := self._episodes):
            return None
        if number != self._number:
            if lease:
                episodes.ended.clear()
                # Unlike anyio's portal, this does not wait for a loop that is computing.
                asyncio.run_coroutine_threadsafe(episodes.take(lease), self._loop)
            episodes.ended.wait(_LONGEST_SILENCE)
            messages = episodes.outbox.messages
            self._number, self._batch = number, [messages.popleft() for _ in range(len(messages))]
        return self._batch
