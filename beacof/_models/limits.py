"""How hard a server is pushed: requests in flight, requests or tokens per minute, and time to answer."""

import asyncio
import collections
import time

import anyio
import attrs

from beacof._models.interface import Call, Reply, Sender, Transient, rough_prompt_tokens


class ConcurrencyLimit:
    """Requests in flight on one server. It halves under 429 or a timeout, and grows by one a window."""

    def __init__(self, most: int) -> None:
        self._taken, self._waiting = 0, collections.deque[asyncio.Future[None]]()
        self._most, self._size = most, float(most)
        self._shrunk_at = 0.0

    @property
    def places(self) -> int:
        return int(self._size)

    @property
    def full(self) -> bool:
        return self._taken >= self.places

    # anyio's CapacityLimiter does the same, but took a twentieth of a call's CPU.
    async def __aenter__(self) -> None:
        if not self.full:
            self._taken += 1
            return
        self._waiting.append(turn := asyncio.get_running_loop().create_future())
        try:
            await turn
        except BaseException:
            if turn.done() and not turn.cancelled():  # it was given a place as it was cancelled
                await self.__aexit__()
            raise

    async def __aexit__(self, *_: object) -> None:
        self._taken -= 1
        self._admit()

    def _admit(self) -> None:
        while self._waiting and not self.full:
            if not (turn := self._waiting.popleft()).cancelled():
                self._taken += 1
                turn.set_result(None)

    def lower_to(self, most: int) -> None:
        """Models that share a server share its limit, and the lowest of theirs holds."""
        self._most = min(self._most, most)
        self._resize(min(self._size, self._most))

    def throttled(self, sent_at: float) -> None:
        if sent_at >= self._shrunk_at:  # one burst of refusals counts once
            self._shrunk_at = time.monotonic()
            self._resize(max(1.0, self._size / 2))

    def succeeded(self) -> None:
        if self._size < self._most:
            self._resize(min(self._most, self._size + 1 / int(self._size)))

    def _resize(self, size: float) -> None:
        self._size = size
        self._admit()


class RateLimit:
    """Spreads an allowance evenly over each minute."""

    def __init__(self, per_minute: float) -> None:
        self._seconds_each = 60 / per_minute
        self._free_at = 0.0
        self._queue = anyio.Lock()

    async def wait(self, amount: float) -> None:
        async with self._queue:
            while (delay := self._free_at - time.monotonic()) > 0:  # noqa: ASYNC110
                await anyio.sleep(min(delay, 1.0))  # a correction may shorten the wait
            self._free_at = time.monotonic() + amount * self._seconds_each

    def correct(self, extra: float) -> None:
        """Account for a request that used more, or less, than was set aside."""
        self._free_at += extra * self._seconds_each


@attrs.frozen
class RateLimited:
    inner: Sender
    requests: RateLimit | None
    tokens: RateLimit | None

    async def send(self, call: Call) -> Reply:
        if self.tokens:
            expected = rough_prompt_tokens(call.request) + call.request.n * call.request.max_tokens
            await self.tokens.wait(expected)
        if self.requests:
            await self.requests.wait(1)
        reply = await self.inner.send(call)
        if self.tokens:
            self.tokens.correct(reply.prompt_tokens + reply.completion_tokens - expected)
        return reply


@attrs.frozen
class TimeLimited:
    inner: Sender
    seconds: float

    async def send(self, call: Call) -> Reply:
        try:
            async with asyncio.timeout(self.seconds):  # cheaper than a cancel scope
                return await self.inner.send(call)
        except TimeoutError:
            raise Transient(f"no reply within {self.seconds:g} s", throttled=True) from None
