"""One model behind its replicas, with the one retry policy that every route shares."""

import random
import time
from collections.abc import Callable, Sequence
from typing import Any

import anyio
import attrs

from beacof._errors import ModelError, StopRun
from beacof._models.interface import Call, NoTools, Rejected, Reply, Sender, Transient, Unreachable
from beacof._models.limits import ConcurrencyLimit

_LONGEST_BACKOFF = 30.0
_LONGEST_RETRY_AFTER = 600.0
_ABSENT_FOR = 4.0  # seconds without a connection before a server counts as not there
_RESTARTS_IN = 180.0  # the same for one that has answered before
_SHUNNED_FOR = 10.0
_ERRORS_TO_SHUN = 5
_FAILURES_TO_STOP = 20


@attrs.frozen(kw_only=True)
class RetryPolicy:
    timeout: float
    attempts: int
    backoff: float
    awaits_restarts: bool = True


@attrs.define
class Replica:
    address: str
    inner: Sender
    limit: ConcurrencyLimit
    absent_since: float | None = None
    shunned_until: float = 0.0
    errors: int = 0


class Retrying:
    def __init__(
        self, name: str, replicas: Sequence[Replica], policy: RetryPolicy, log: Callable[..., Any]
    ) -> None:
        self._name, self._replicas, self._policy, self._log = name, replicas, policy, log
        self._jitter = random.Random()  # affects timing alone
        self._failures, self._answered = 0, False

    async def send(self, call: Call) -> Reply:
        attempt = 0
        while True:
            replica = self._replica(call.affinity + attempt // 3)
            try:
                async with replica.limit:
                    sent_at = time.monotonic()
                    if replica.absent_since and replica.shunned_until > sent_at and self._healthy():
                        raise Unreachable("it went away while this call was waiting")
                    reply = await replica.inner.send(call)
            except Unreachable as error:
                await anyio.sleep(self._after_absence(replica, error))
            except Transient as error:
                attempt += 1
                if error.throttled:
                    replica.limit.throttled(sent_at)
                await anyio.sleep(self._after_error(replica, error, attempt, call.suspect))
            except Rejected as error:
                raise self._give_up(
                    error, weight=0 if call.suspect or isinstance(error, NoTools) else 1
                ) from None
            else:
                self._failures, replica.errors, replica.absent_since = 0, 0, None
                self._answered = True
                # After a slow reply, one more request in the server's queue would time out.
                if time.monotonic() - sent_at < self._policy.timeout / 2:
                    replica.limit.succeeded()
                return reply

    def _replica(self, affinity: int) -> Replica:
        own = self._replicas[affinity % len(self._replicas)]
        if own.shunned_until <= time.monotonic():
            return own
        if healthy := self._healthy():
            return healthy[affinity // len(self._replicas) % len(healthy)]
        return min(self._replicas, key=lambda replica: replica.shunned_until)

    def _healthy(self) -> list[Replica]:
        return [replica for replica in self._replicas if replica.shunned_until <= time.monotonic()]

    def _after_absence(self, replica: Replica, error: Unreachable) -> float:
        now = time.monotonic()
        if replica.absent_since is None:
            replica.absent_since = now
            self._log("server_unreachable", model=self._name, server=replica.address, cause=str(error))
        replica.shunned_until = now + _SHUNNED_FOR
        since = [other.absent_since for other in self._replicas if other.absent_since]
        patience = _RESTARTS_IN if self._answered and self._policy.awaits_restarts else _ABSENT_FOR
        if len(since) == len(self._replicas) and now - max(since) >= patience:
            where = ", ".join(other.address for other in self._replicas)
            raise StopRun(
                f"Cannot reach {self._name} at {where} ({error}). Start the server, or fix --api-base."
            )
        return 0.0 if self._healthy() else 0.5

    def _after_error(self, replica: Replica, error: Transient, attempt: int, suspect: bool) -> float:
        replica.errors, replica.absent_since = replica.errors + 1, None
        if replica.errors >= _ERRORS_TO_SHUN:
            replica.shunned_until = time.monotonic() + _SHUNNED_FOR
        if attempt >= self._policy.attempts:
            cause = f"{self._name} failed {attempt} times in a row ({error})."
            raise self._give_up(ModelError(cause), weight=0 if suspect else 7)
        asked = error.retry_after or 0.0
        if asked > _LONGEST_RETRY_AFTER:
            raise StopRun(
                f"The server for {self._name} asks for a wait of {asked / 60:.0f} minutes ({error}). "
                "Resume the run then."
            )
        ceiling = min(_LONGEST_BACKOFF, self._policy.backoff * 2 ** min(attempt - 1, 20))
        delay = asked + self._jitter.uniform(ceiling / 2, ceiling)
        self._log("retry", model=self._name, attempt=attempt, cause=str(error), wait=round(delay, 2))
        return delay

    def _give_up(self, cause: ModelError, weight: int) -> Exception:
        """One lost call fails its episode. Many with no success between them are the server's fault."""
        self._failures += weight
        if self._failures >= _FAILURES_TO_STOP:
            return StopRun(f"Every recent call has failed. The last: {cause}")
        return cause
