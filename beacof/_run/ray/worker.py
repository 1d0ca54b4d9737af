"""The Ray actor. Episodes play in a thread of their own, so that their computing holds back no reply."""

import collections
import contextlib
import functools
import pickle
import secrets
import threading
from typing import Any

import anyio
import anyio.from_thread
import anyio.lowlevel
import attrs

from beacof._blame import blame
from beacof._calls.budget import Budget
from beacof._calls.pool import Share
from beacof._calls.recorder import StoredCall
from beacof._errors import BeacofError, StopRun
from beacof._plan.models import Models
from beacof._run.collector import collecting_rarely
from beacof._run.inline import InlineExecutor, model_pool
from beacof._run.ray.messages import Finished, Hello, Kit, Lease, LeaseEnd, Message, Told
from beacof._run.ray.shipping import unpack
from beacof._run.scheduler import Attempt
from beacof._scenario.watcher import Watcher
from beacof._version import VERSION

_LEASE_SECONDS = 0.1
_LONGEST_SILENCE = 0.15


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
        for method in ("status", "turn", "beliefs") if narrate else ("status",):
            setattr(self, method, functools.partial(self.tell, method))

    def tell(self, method: str, /, *arguments: Any, **fields: Any) -> None:
        self.messages.append(Told(method, arguments, fields))

    def add(self, *calls: StoredCall) -> None:
        self.messages.extend(calls)

    def replayed(self) -> None:
        self.tell("replayed")


class _Player:
    """It lives in the episodes' thread."""

    def __init__(self, kit: Kit, share: Share) -> None:
        self.outbox, self.ended = _Outbox(kit.narrate), threading.Event()
        self._budget, self._arms = _Leased(), kit.arms
        models = Models(kit.plan, kit.functions, self.outbox.status)
        for name in kit.models:
            models.get(name)
        log = functools.partial(self.outbox.tell, "log")
        pool = model_pool(kit.plan.operation, models, self._budget, log, share)
        self._executor = InlineExecutor(kit.scenario, kit.plan, kit.golds, pool, self.outbox, self.outbox)
        self.hello = Hello(secrets.randbits(62), pool.episodes_at_once(), pool.calls_at_once())
        self._queue: collections.deque[Attempt] = collections.deque()
        self._playing = self._low = 0

    async def take(self, lease: Lease) -> None:
        try:
            self._queue.extend(pickle.loads(lease.attempts))
        except Exception as error:
            self._budget.halt(StopRun(f"A Ray worker cannot load an episode. {blame(error)}"))
        if lease.stopped:
            self._budget.halt(lease.stopped)
        self._low = min(self.hello.episodes_at_once, self._playing + len(self._queue)) // 2
        async with anyio.create_task_group() as group:
            for _ in range(min(len(self._queue), self.hello.episodes_at_once - self._playing)):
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
                self.outbox.messages.append(
                    Finished(job.key, await self._executor.play(Attempt(job, failures, replies)))
                )
            except Exception as error:
                self._budget.halt(error if isinstance(error, StopRun) else StopRun(blame(error)))
            await anyio.lowlevel.checkpoint()
        self._playing -= 1
        if self._playing <= self._low:
            self._budget.over.set()


class Worker:
    def __init__(self, version: str, kit: bytes, share: Share) -> None:
        self._player: _Player | StopRun
        self._number, self._batch = -1, list[Message]()
        self._held = contextlib.ExitStack()  # until the process ends
        try:
            if version != VERSION:
                raise StopRun(f"it has beacof {VERSION}. Install {version} on every node.")
            unpack()
            self._held.enter_context(collecting_rarely())
            self._portal = self._held.enter_context(anyio.from_thread.start_blocking_portal())
            self._player = self._portal.call(_Player, pickle.loads(kit), share)
        except Exception as error:
            cause = error if isinstance(error, BeacofError) else blame(error)
            self._player = StopRun(f"A Ray worker cannot start: {cause}")

    def hello(self) -> Hello | StopRun:
        """Failures are returned, so that whatever Ray raises is about Ray."""
        return self._player.hello if isinstance(self._player, _Player) else self._player

    def exchange(self, life: int, number: int, lease: Lease | None) -> list[Message] | None:
        """What has happened since the last one. Ray may repeat it, also on a new life, which gives None."""
        if not isinstance(player := self._player, _Player) or life != player.hello.life:
            return None
        if number != self._number:
            if lease:
                player.ended.clear()
                self._portal.start_task_soon(player.take, lease)
            player.ended.wait(_LONGEST_SILENCE)
            messages = player.outbox.messages
            self._number, self._batch = number, [messages.popleft() for _ in range(len(messages))]
        return self._batch
