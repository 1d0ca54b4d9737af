"""A run's models, each in its wrappers: retrying, the token limit, rate limits, budget and timeout."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any, Self

import anyio
import attrs

from beacof._calls.budget import Budget, Budgeted
from beacof._errors import StopRun
from beacof._models.human import HUMAN
from beacof._models.interface import Call, Reply, Sender
from beacof._models.limits import ConcurrencyLimit, RateLimit, RateLimited, TimeLimited
from beacof._models.retry import Replica, Retrying, RetryPolicy
from beacof._models.room import TokenLimit
from beacof._models.routes import Model


@attrs.frozen
class Share:
    """One process's part of the limits that all of a run's processes keep together."""

    index: int = 0
    senders: int = 1
    """How many processes may have requests in flight at once."""
    processes: int = 1

    def concurrency(self, most: int) -> int:
        each, spare = divmod(most, self.senders)
        return max(1, each + (self.senders == self.processes and self.index < spare))

    def rate(self, per_minute: float | None) -> RateLimit | None:
        return RateLimit(per_minute / self.processes) if per_minute else None


def _wake(sleeper: asyncio.Future[None]) -> None:
    if not sleeper.done():
        sleeper.set_result(None)


@attrs.define(kw_only=True, eq=False)
class ModelPool:
    """A model is wrapped when it is first named, and started when it is first called."""

    model: Callable[[str], Model]
    _budget: Budget
    _cost_capped: bool
    _policy: RetryPolicy
    _log: Callable[..., Any]
    _share: Share = Share()
    _wrapped: dict[str, Retrying] = attrs.field(factory=dict, init=False)
    _limits: dict[str, ConcurrencyLimit] = attrs.field(factory=dict, init=False)
    _started: set[str] = attrs.field(factory=set, init=False)
    _starting: anyio.Lock = attrs.field(factory=anyio.Lock, init=False)
    _asking: anyio.Lock = attrs.field(factory=lambda: anyio.Lock(fast_acquire=True), init=False)
    _with_person: object = attrs.field(default=None, init=False)
    _person_left: anyio.Event = attrs.field(factory=anyio.Event, init=False)
    _closers: contextlib.AsyncExitStack = attrs.field(factory=contextlib.AsyncExitStack, init=False)

    def wrap(self, name: str) -> Retrying:
        if name in self._wrapped:
            return self._wrapped[name]
        model, share, replicas = self.model(name), self._share, []
        requests = share.rate(model.spec.requests_per_minute)
        tokens = share.rate(model.spec.tokens_per_minute)
        for server, route in model.routes:
            sender: Sender = (
                route if model.kind in ("local", "human") else TimeLimited(route, self._policy.timeout)
            )
            sender = Budgeted(sender, self._budget, model.price if self._cost_capped else None)
            sender = RateLimited(sender, requests, tokens) if requests or tokens else sender
            sender = TokenLimit(sender, model.room)
            most = share.concurrency(model.concurrency)
            limit = self._limits.setdefault(server.rstrip("/"), ConcurrencyLimit(most))
            limit.lower_to(most)
            replicas.append(Replica(server, sender, limit))
        return self._wrapped.setdefault(name, Retrying(name, replicas, self._policy, self._log))

    async def send(self, call: Call) -> Reply:
        try:
            if call.model not in self._started:
                await self._start(call.model)
            return await self.wrap(call.model).send(call)
        except StopRun as cause:
            self._budget.halt(cause)
            raise

    async def seat_person(self, episode: object) -> None:
        """A person plays one episode at a time. The first to ask has them until it calls `ended`."""
        while self._with_person not in (None, episode):
            await self._person_left.wait()
        self._with_person = episode

    def ended(self, episode: object) -> None:
        if self._with_person == episode:
            self._person_left.set()
            self._with_person, self._person_left = None, anyio.Event()

    async def would_give(self, call: Call, reply: Reply) -> bool:
        """Whether a reply to the same request can stand for its own. `synthetic` also heeds the cue."""
        model = self.model(call.model)
        return model.kind != "synthetic" or await model.routes[0][1].send(call) == reply

    async def self_hosted(self, name: str) -> bool:
        """Whether any replica says so. Replicas hold the same model, and one may be down."""
        if name not in self._started:
            await self._start(name)
        async with self._asking:
            for _, route in self.model(name).routes:
                if await route.self_hosted():
                    return True
        return False

    async def _start(self, name: str) -> None:
        async with self._starting:
            if name not in self._started:
                for _, route in self.model(name).routes:
                    await route.start()
                    self._closers.push_async_callback(route.close)
                    if not self.model(name).spec.small:
                        self.model(name).room.fits_in(await route.context())
                self._started.add(name)

    async def give_way(self) -> None:
        """Let a call that took over a place be sent, before the reply that freed it is worked on."""
        if any(limit.full for limit in self._limits.values()):
            # In one turn of the loop that call wakes and in the next it writes, while this one sleeps on.
            loop = asyncio.get_running_loop()
            loop.call_soon(_wake, woken := loop.create_future())
            await woken

    def calls_at_once(self) -> int:
        return sum(limit.places for limit in self._limits.values())

    def episodes_at_once(self) -> int:
        """Enough to keep every server busy; one for a person, or so that an embedded model's cache holds."""
        return 1 if self._limits.keys() == {"local"} or HUMAN in self._limits else 4 * self.calls_at_once()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        with anyio.move_on_after(2, shield=True):
            await self._closers.aclose()
