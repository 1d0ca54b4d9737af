"""A run's models: made when first named, started when first called."""

import contextlib
import difflib
from collections.abc import Callable, Mapping
from typing import Any, Self

import anyio

from beacof._errors import InputError
from beacof._models.interface import Route
from beacof._models.limits import ConcurrencyLimit
from beacof._models.retry import Endpoint, Replica, RetryPolicy
from beacof._models.routes import kind_of, make_route, price_of
from beacof._models.synthetic import Synthetic
from beacof._plan.plan import Plan


class ModelPool:
    def __init__(
        self,
        plan: Plan,
        functions: Mapping[str, Any],
        status: Callable[[str], None],
        log: Callable[..., Any],
        rehearsal: bool = False,
    ) -> None:
        """In a `rehearsal` a stand-in answers for every model."""
        self._plan, self._functions, self._status, self._log = plan, functions, status, log
        self._rehearsal = rehearsal
        self.endpoints: dict[str, Endpoint] = {}
        self._windows: dict[str, ConcurrencyLimit] = {}
        self._started: set[str] = set()
        self._starting = anyio.Lock()
        self._closers = contextlib.AsyncExitStack()

    def endpoint(self, name: str) -> Endpoint:
        if name not in self.endpoints:
            self.endpoints[name] = self._make(name)
        return self.endpoints[name]

    def _make(self, name: str) -> Endpoint:
        spec, operation = self._plan.spec(name), self._plan.operation
        kind = kind_of(name, spec, self._functions)
        self._mention_near_table(name)
        replicas = []
        for address in spec.api_base or [None]:
            route: Route = make_route(name, spec, address, self._functions, self._status)
            if self._rehearsal:
                route = Synthetic(name, wordy=True, one_sample=getattr(route, "one_sample", False))
            server = address or name.partition("?")[0].partition("/")[0]
            # The embedded models share the cores, so they take turns.
            most = 1 if kind == "local" else spec.concurrency or 1
            window = self._windows.setdefault(server.rstrip("/"), ConcurrencyLimit(most))
            window.limit(most)
            replicas.append(Replica(server, route, window))
        price = price_of(name, spec, kind)
        if operation.max_cost is not None and price is None:
            raise InputError(
                f"--max-cost needs the price of {name}, which is not known. In --config, under "
                f'[models."{name}"], give price = {{input = X, output = Y}} per million tokens; '
                "a run that has started without one can only be capped with --max-calls."
            )
        patience = RetryPolicy(
            timeout=operation.timeout, attempts=operation.attempts, backoff=operation.backoff
        )
        return Endpoint(name, kind, spec, price, replicas, patience, self._log)

    def _mention_near_table(self, name: str) -> None:
        """A configuration may describe models that a run leaves out, so a misspelt one cannot be refused."""
        design = self._plan.design
        spare = self._plan.models.keys() - {*design.model, design.meta_model, design.judge_model}
        tables = {table.lower(): table for table in sorted(spare)}
        if name not in self._plan.models:
            for near in difflib.get_close_matches(name.lower(), tables, n=1, cutoff=0.8):
                self._status(f'{name} has no table of its own; [models."{tables[near]}"] does not apply.')

    async def start(self, endpoint: Endpoint) -> None:
        if endpoint.name not in self._started:
            async with self._starting:
                if endpoint.name not in self._started:
                    for replica in endpoint.replicas:
                        await replica.route.start()
                        self._closers.push_async_callback(replica.route.close)
                    self._started.add(endpoint.name)

    def episodes_at_once(self) -> int:
        """Enough to keep every server busy; one for embedded models, so that their prefix cache holds."""
        if self._windows.keys() == {"local"}:
            return 1
        return 4 * sum(int(window.slots.total_tokens) for window in self._windows.values())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        with anyio.move_on_after(2, shield=True):
            await self._closers.aclose()
