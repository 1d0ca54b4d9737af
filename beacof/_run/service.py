"""Models that stay open inside someone else's program, with no run folder."""

import contextlib
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, Self, TypeVar

import anyio.from_thread
import anyio.to_thread

from beacof._calls.asker import Asker
from beacof._calls.budget import Budget, CapReached
from beacof._calls.keys import EpisodeKey
from beacof._calls.pool import ModelPool, Share
from beacof._calls.recorder import CallRecorder, Unkept
from beacof._errors import InputError, StopRun
from beacof._plan.models import Models
from beacof._plan.plan import RunOptions
from beacof._run.inline import model_pool

T = TypeVar("T")


class Service:
    """It is opened with `async with`, or with a plain `with` for the blocking methods."""

    _noun: str
    _made: str
    """How a program gets one, for messages."""

    def __init__(self) -> None:
        self._pool: ModelPool | None = None
        self._portal: anyio.from_thread.BlockingPortal | None = None
        self._stack = contextlib.ExitStack()

    def _needs(self) -> tuple[Models, Iterable[str], RunOptions]:
        """Its models, the names of those that it calls, and their limits. It is called in a thread."""
        raise NotImplementedError

    def _asker(self, seed: int) -> Asker:
        """For one request."""
        if not self._pool:
            raise InputError(f"Open the {self._noun} first: `async with {self._made} as {self._noun}`.")
        recorder = CallRecorder(self._pool, EpisodeKey(0, self._noun, 0), {}, Unkept(), False)
        return Asker(recorder=recorder, seed=seed, default_model="", failures=0, affinity=seed, truth=None)

    def _blocking(self, work: Callable[[], Awaitable[T]]) -> T:
        if not self._portal:
            raise InputError(
                f"Open the {self._noun} first, with a plain `with {self._made} as {self._noun}`."
            )
        return self._portal.call(work)

    async def __aenter__(self) -> Self:
        if self._pool:
            raise InputError(f"The {self._noun} is open already. Share it within one block.")
        models, names, options = await anyio.to_thread.run_sync(self._needs)
        for name in names:
            await anyio.to_thread.run_sync(models.get, name)  # its route's libraries are imported
        budget = _Caps(options.max_calls, options.max_cost)
        self._pool = model_pool(options, models, budget, ignore, Share(), awaits_restarts=False)
        return self

    async def __aexit__(self, *_: object) -> None:
        pool, self._pool = self._pool, None
        if pool:
            await pool.__aexit__()

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            portal = stack.enter_context(anyio.from_thread.start_blocking_portal())
            stack.enter_context(portal.wrap_async_context_manager(self))
            self._portal, self._stack = portal, stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._portal = None
        self._stack.close()


class _Caps(Budget):
    """What would stop a run only fails one request here."""

    def halt(self, cause: StopRun) -> None:
        if isinstance(cause, CapReached):
            super().halt(CapReached("What max_calls or max_cost allows has been used. Open it again."))


def ignore(*_: Any, **__: Any) -> None:
    pass
