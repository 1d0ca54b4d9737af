"""Concurrency inside an episode. A failure cancels no sibling, because its call is already paid for."""

import contextlib
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, TypeVar

import anyio

from beacof._errors import StopRun

T = TypeVar("T")


@contextlib.asynccontextmanager
async def finish_all() -> AsyncIterator[Callable[[Awaitable[Any]], None]]:
    """Yield a function that starts work. On exit, wait for all of it, then raise the earliest failure."""
    errors: dict[int, Exception] = {}
    started: list[Awaitable[Any]] = []

    async def guarded(index: int) -> None:
        try:
            await started[index]
        except Exception as error:
            errors[index] = error

    def start(work: Awaitable[Any]) -> None:
        started.append(work)
        group.start_soon(guarded, len(started) - 1)

    async with anyio.create_task_group() as group:
        try:
            yield start
        except Exception as error:
            errors[len(started)] = error
    if errors:
        ordered = [errors[index] for index in sorted(errors)]
        raise next((error for error in ordered if isinstance(error, StopRun)), ordered[0])


async def awaited(result: Awaitable[T]) -> T:
    """What a user's function gave, whether or not they wrote it as async."""
    return await result if inspect.isawaitable(result) else result


async def gather(*works: Awaitable[T]) -> list[T]:
    if len(works) == 1:
        return [await works[0]]
    results: dict[int, T] = {}

    async def keep(index: int) -> None:
        results[index] = await works[index]

    async with finish_all() as start:
        for index in range(len(works)):
            start(keep(index))
    return [results[index] for index in range(len(works))]


class WeightedLimit:
    """Work takes a part of a limit, in the order that it asks. What is larger than the limit runs alone."""

    def __init__(self, most: int) -> None:
        self._most, self._used = most, 0
        self._queue, self._freed = anyio.Lock(fast_acquire=True), anyio.Event()

    @contextlib.asynccontextmanager
    async def taken(self, weight: int) -> AsyncIterator[None]:
        async with self._queue:
            while self._used and self._used + weight > self._most:
                self._freed = anyio.Event()
                await self._freed.wait()
            self._used += weight
        try:
            yield
        finally:
            self._used -= weight
            self._freed.set()
