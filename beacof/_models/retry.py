"""One model behind its replicas, with the one retry policy that every route shares."""

import random
import time
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import anyio
import attrs

from beacof._errors import ModelError, StopRun
from beacof._models.interface import (
    Cue,
    Rejected,
    Reply,
    Request,
    Route,
    TooLong,
    Transient,
    Unreachable,
    rough_prompt_tokens,
)
from beacof._models.limits import ConcurrencyLimit, RateLimit
from beacof._models.routes import Kind
from beacof._models.spec import ModelSpec, Price

_LONGEST_BACKOFF = 30.0
_LONGEST_RETRY_AFTER = 600.0
_ABSENT_FOR = 4.0  # seconds without a connection before a server counts as not there
_SHUNNED_FOR = 10.0
_ERRORS_TO_SHUN = 5
_FAILURES_TO_STOP = 20
_REASONING_ROOM = 1024  # tokens; a served model may think before it answers


@attrs.frozen(kw_only=True)
class RetryPolicy:
    timeout: float
    attempts: int
    backoff: float


class Account(Protocol):
    """Where a call is cleared before it is sent, and stored once it is answered."""

    async def admit(self, most: float) -> None: ...
    async def release(self, most: float) -> None: ...
    async def commit(self, most: float, reply: Reply) -> None: ...


@attrs.define
class Replica:
    address: str
    route: Route
    window: ConcurrencyLimit
    absent_since: float | None = None
    shunned_until: float = 0.0
    errors: int = 0


class Endpoint:
    def __init__(
        self,
        name: str,
        kind: Kind,
        spec: ModelSpec,
        price: Price | None,
        replicas: Sequence[Replica],
        patience: RetryPolicy,
        log: Callable[..., Any],
    ) -> None:
        self.name, self.kind, self.spec, self.price, self.replicas = name, kind, spec, price, replicas
        self._patience, self._log = patience, log
        self._requests = RateLimit(spec.requests_per_minute) if spec.requests_per_minute else None
        self._tokens = RateLimit(spec.tokens_per_minute) if spec.tokens_per_minute else None
        self._jitter = random.Random()  # affects timing alone
        self._failures = 0

    def token_limit(self, needed: int, room: int) -> int:
        return self.spec.max_tokens or room * (needed if self.kind == "local" else needed + _REASONING_ROOM)

    async def call(
        self, request: Request, cue: Cue, affinity: int, account: Account, suspect: bool = False
    ) -> Reply:
        """Get one reply and commit it. Calls with the same `affinity` go to the same replica.

        A `suspect` call is from an episode that has failed before, so its refusal says nothing of the server.
        """
        attempt = 0
        while True:
            replica = self._replica(affinity + attempt // 3)
            try:
                reply = await self._attempt(replica, request, cue, account)
            except Unreachable as error:
                await anyio.sleep(self._after_absence(replica, error))
            except Transient as error:
                attempt += 1
                await anyio.sleep(self._after_error(replica, error, attempt, suspect))
            except TooLong:
                raise
            except Rejected as error:
                raise self._give_up(str(error), weight=0 if suspect else 1) from None
            else:
                self._failures, replica.errors, replica.absent_since = 0, 0, None
                replica.window.succeeded()
                await replica.window.give_way()
                return reply

    def _replica(self, affinity: int) -> Replica:
        own, now = self.replicas[affinity % len(self.replicas)], time.monotonic()
        if own.shunned_until <= now:
            return own
        if healthy := [replica for replica in self.replicas if replica.shunned_until <= now]:
            return healthy[affinity // len(self.replicas) % len(healthy)]
        return min(self.replicas, key=lambda replica: replica.shunned_until)

    async def _attempt(self, replica: Replica, request: Request, cue: Cue, account: Account) -> Reply:
        async with replica.window.slots:
            if replica.absent_since and replica.shunned_until > time.monotonic() and self._elsewhere():
                raise Unreachable("it went away while this call was waiting")
            expected = await self._pace(request)
            most = self._most_cost(request)
            await account.admit(most)
            sent_at = time.monotonic()
            try:
                with anyio.fail_after(None if self.kind == "local" else self._patience.timeout):
                    reply = await replica.route.send(request, cue)
            except BaseException as error:
                with anyio.move_on_after(1, shield=True):  # a cancelled call gives its place back too
                    await account.release(most)
                if isinstance(error, TimeoutError):
                    raise Transient(f"no reply within {self._patience.timeout:g} s") from None
                if isinstance(error, Transient) and error.throttled:
                    replica.window.throttled(sent_at)
                raise
            await account.commit(most, reply)
        if self._tokens:
            self._tokens.correct(reply.prompt_tokens + reply.completion_tokens - expected)
        return reply

    def _elsewhere(self) -> bool:
        now = time.monotonic()
        return any(replica.shunned_until <= now for replica in self.replicas)

    async def _pace(self, request: Request) -> int:
        expected = 0
        if self._tokens:
            expected = rough_prompt_tokens(request)
            expected += request.n * request.max_tokens
            await self._tokens.wait(expected)
        if self._requests:
            await self._requests.wait(1)
        return expected

    def _most_cost(self, request: Request) -> float:
        """What a request can cost at most: no token is shorter than a byte."""
        if not self.price:
            return 0.0
        prompt = sum(len(message["content"].encode()) + 32 for message in request.messages)
        return self.price.of(prompt + len(str(request.schema or "")), request.n * request.max_tokens)

    def _after_absence(self, replica: Replica, error: Unreachable) -> float:
        now = time.monotonic()
        if replica.absent_since is None:
            replica.absent_since = now
            self._log("server_unreachable", model=self.name, server=replica.address, cause=str(error))
        replica.shunned_until = now + _SHUNNED_FOR
        since = [other.absent_since for other in self.replicas if other.absent_since]
        if len(since) == len(self.replicas) and now - max(since) >= _ABSENT_FOR:
            where = ", ".join(other.address for other in self.replicas)
            raise StopRun(
                f"Cannot reach {self.name} at {where} ({error}). Start the server, or fix --api-base."
            )
        return 0.0 if self._elsewhere() else 0.5

    def _after_error(self, replica: Replica, error: Transient, attempt: int, suspect: bool) -> float:
        replica.errors, replica.absent_since = replica.errors + 1, None
        if replica.errors >= _ERRORS_TO_SHUN:
            replica.shunned_until = time.monotonic() + _SHUNNED_FOR
        if attempt >= self._patience.attempts:
            cause = f"{self.name} failed {attempt} times in a row ({error})."
            raise self._give_up(cause, weight=0 if suspect else 7)
        asked = error.retry_after or 0.0
        if asked > _LONGEST_RETRY_AFTER:
            raise StopRun(
                f"The server for {self.name} asks for a wait of {asked / 60:.0f} minutes ({error}). "
                "Resume the run then."
            )
        ceiling = min(_LONGEST_BACKOFF, self._patience.backoff * 2 ** min(attempt - 1, 20))
        delay = asked + self._jitter.uniform(ceiling / 2, ceiling)
        self._log("retry", model=self.name, attempt=attempt, cause=str(error), wait=round(delay, 2))
        return delay

    def _give_up(self, cause: str, weight: int) -> Exception:
        """One lost call fails its episode. Many with no success between them are the server's fault."""
        self._failures += weight
        if self._failures >= _FAILURES_TO_STOP:
            return StopRun(f"Every recent call has failed. The last: {cause}")
        return ModelError(cause)
