"""The one place where calls are cleared against the caps and replies are stored."""

from typing import Protocol

import anyio

from beacof._errors import StopRun
from beacof._models.interface import Reply
from beacof._plan.plan import RunOptions
from beacof._scenario.watcher import Watcher
from beacof._store.store import Call, CallKey, EpisodeKey, Store

Stored = dict[CallKey, tuple[Reply, float | None]]


class CapReached(StopRun):
    """The run has used what `--max-calls` or `--max-cost` allows."""


class Books(Protocol):
    """The ledger as an episode sees it, in this process or from a worker."""

    async def recall(self, key: EpisodeKey) -> Stored: ...
    async def admit(self, most: float) -> None: ...
    async def release(self, most: float) -> None: ...
    async def commit(self, most: float, call: Call) -> None: ...
    def replayed(self) -> None: ...
    def halt(self, cause: StopRun) -> None: ...


class Budget:
    def __init__(self, store: Store, operation: RunOptions, watcher: Watcher) -> None:
        self._store, self._caps, self._watcher = store, operation, watcher
        self.usage = store.usage()
        self.replays: int = store.get("replayed", 0)
        self.stopped: StopRun | None = None
        self.halted = anyio.Event()
        self._in_flight, self._reserved = 0, 0.0
        self._lost_calls, self._lost_cost = 0, 0.0
        self._settled: anyio.Event | None = None

    async def recall(self, key: EpisodeKey) -> Stored:
        return self._store.replies(key)

    async def admit(self, most: float) -> None:
        """Reserve one call costing at most `most`. Calls in flight are awaited: they may cost less."""
        while not self.stopped and (cap := self._exceeded(most)):
            if self._in_flight:
                await self._next_settlement()
            else:
                self.halt(
                    CapReached(f"Another call could take the run past {cap}. Resume it with a higher cap.")
                )
        if self.stopped:
            raise type(self.stopped)(str(self.stopped))
        self._in_flight += 1
        self._reserved += most

    def _exceeded(self, most: float) -> str | None:
        calls, cost = self._caps.max_calls, self._caps.max_cost
        if calls is not None and self.usage.calls + self._lost_calls + self._in_flight >= calls:
            return f"--max-calls {calls}"
        if cost is not None and (self.usage.cost or 0.0) + self._lost_cost + self._reserved + most > cost:
            return f"--max-cost {cost:g}"
        return None

    async def release(self, most: float) -> None:
        self._in_flight -= 1
        self._reserved = self._reserved - most if self._in_flight else 0.0
        if self._settled:
            self._settled.set()
            self._settled = None

    def write_off(self, most: float) -> None:
        """Count against the caps a call that died with its worker, since the server may charge for it."""
        self._lost_calls += 1
        self._lost_cost += most

    async def commit(self, most: float, call: Call) -> None:
        try:
            self._store.add_call(call)
            self.usage += call.usage
        finally:
            await self.release(most)
        self._watcher.spent(self.usage)

    def replayed(self) -> None:
        self.replays += 1

    def halt(self, cause: StopRun) -> None:
        """Admit no more calls. The first cause is the one reported."""
        self.stopped = self.stopped or cause
        self.halted.set()

    async def drain(self) -> None:
        """Wait for the calls in flight, which are paid for."""
        while self._in_flight:
            await self._next_settlement()

    async def _next_settlement(self) -> None:
        self._settled = self._settled or anyio.Event()
        await self._settled.wait()
