"""The caps on calls and cost."""

import copy
import math
import time

import anyio
import attrs

from beacof._errors import StopRun
from beacof._models.interface import LEAST_LIMIT, Call, Reply, Request, Sender, cost_of, stamp
from beacof._models.spec import Price

_TOOL_PREAMBLE = 1000  # tokens; providers add instructions of their own to a request that has tools


class CapReached(StopRun):
    """The run has used what `--max-calls` or `--max-cost` allows."""

    def __init__(self, message: str, cap: str = "--max-calls") -> None:
        super().__init__(message)
        self.cap = cap


class Budget:
    """What may still be spent. What is taken is settled later, by giving back what was not used."""

    def __init__(self, max_calls: int | None = None, max_cost: float | None = None) -> None:
        self._caps = max_calls, max_cost
        self.calls = math.inf if max_calls is None else max_calls
        self.cost = math.inf if max_cost is None else max_cost
        self.unsettled = 0
        self.stopped: StopRun | None = None
        self.halted = anyio.Event()
        self._changed: anyio.Event | None = None

    async def admit(self, most: float) -> None:
        """Take one call that costs at most `most`. Calls in flight are awaited: they may cost less."""
        while not self.stopped and (self.calls < 1 or self.cost < most):
            self.fall_short(most)
            if not self.stopped:
                await self._change()
        if self.stopped:
            raise copy.copy(self.stopped)
        self.take(1, most)

    def fall_short(self, most: float) -> None:
        """A call cannot be afforded. That ends the run, unless something may yet be given back."""
        if not self.unsettled:
            cap, limit = ("--max-calls", self._caps[0]) if self.calls < 1 else ("--max-cost", self._caps[1])
            reached = f"Another call could take the run past {cap} {limit:.12g}. Resume it with a higher cap."
            self.halt(CapReached(reached, cap))

    def take(self, calls: float, cost: float) -> None:
        self.unsettled += 1
        self.add(-calls, -cost)

    def settle(self, calls: float, cost: float) -> None:
        self.unsettled -= 1
        self.add(calls, cost)

    def add(self, calls: float, cost: float) -> None:
        self.calls, self.cost = self.calls + calls, round(self.cost + cost, 12)
        if self._changed:
            self._changed.set()
            self._changed = None

    def halt(self, cause: StopRun) -> None:
        """Admit no more calls. The first cause is the one reported."""
        self.stopped = self.stopped or cause
        self.halted.set()
        self.add(0, 0)

    async def drain(self) -> None:
        """Wait for the calls in flight, which are paid for."""
        while self.unsettled:
            await self._change()

    async def _change(self) -> None:
        self._changed = self._changed or anyio.Event()
        await self._changed.wait()


@attrs.frozen
class Budgeted:
    """Each attempt is admitted first, and timed from then. One that fails costs nothing."""

    inner: Sender
    budget: Budget
    price: Price | None
    """None where cost is not capped."""

    async def send(self, call: Call) -> Reply:
        most = _most_cost(call.request, self.price) if self.price else 0.0
        await self.budget.admit(most)
        sent_at = time.monotonic()
        try:
            reply = await self.inner.send(call)
        except BaseException:
            self.budget.settle(1, most)
            raise
        cost = cost_of(reply, self.price) if self.price else 0.0
        self.budget.settle(0, most - cost)
        return stamp(reply, "seconds", round(time.monotonic() - sent_at, 6))


def _most_cost(request: Request, price: Price) -> float:
    """No token is shorter than a byte, and any may be written to a cache."""
    prompt = sum(len(message["content"].encode()) + 32 for message in request.messages)
    tools = len(str(request.tools).encode()) + _TOOL_PREAMBLE if request.tools else 0
    prompt += len(str(request.schema or "").encode()) + tools
    output = request.n * max(request.max_tokens, LEAST_LIMIT)
    return round(max(price.of(prompt, output), price.of(prompt, output, written=prompt)), 12)
