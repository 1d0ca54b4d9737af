"""Playing encounters as soon as their own participants are free, with the result of playing them in order."""

import heapq
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from typing import Generic, TypeVar

import anyio
import attrs

from beacof._errors import StopRun

T = TypeVar("T")
_AHEAD = 4096
"""How many encounters may be begun past one that has not ended, beyond some for each that can run."""


@attrs.define(eq=False)
class _Event(Generic[T]):
    number: int
    people: tuple[int, ...]
    waits_for: int = 0
    frees: list["_Event[T]"] = attrs.field(factory=list)
    result: T | None = None


class EventScheduler(Generic[T]):
    """`play` gets each group with its number from 1, and `commit` gets the results in that order."""

    def __init__(
        self,
        groups: Iterable[tuple[int, ...]],
        play: Callable[[int, tuple[int, ...]], Awaitable[T]],
        commit: Callable[[T], None],
        at_once: int,
    ) -> None:
        self._groups, self._play, self._commit, self._at_once = (
            enumerate(groups, 1),
            play,
            commit,
            max(1, at_once),
        )
        self._window: deque[_Event[T]] = deque()
        self._latest: dict[int, _Event[T]] = {}  # each person's last encounter that has not ended
        self._ready: list[tuple[int, _Event[T]]] = []
        self._running = 0
        self._failures: dict[int, Exception] = {}

    async def run(self) -> None:
        """After a failure nothing more is begun, and what is running ends, since its calls are paid for."""
        async with anyio.create_task_group() as self._group:
            self._advance()
        if errors := [self._failures[number] for number in sorted(self._failures)]:
            raise next((error for error in errors if isinstance(error, StopRun)), errors[0])

    def _advance(self) -> None:
        while self._window and (result := self._window[0].result) is not None:
            self._window.popleft()
            self._commit(result)
        while len(self._window) < _AHEAD + 8 * self._at_once and (drawn := next(self._groups, None)):
            self._admit(_Event(*drawn))
        while self._ready and self._running < self._at_once and not self._failures:
            self._running += 1
            self._group.start_soon(self._run, heapq.heappop(self._ready)[1])

    def _admit(self, event: _Event[T]) -> None:
        self._window.append(event)
        for person in event.people:
            if earlier := self._latest.get(person):
                earlier.frees.append(event)
                event.waits_for += 1
            self._latest[person] = event
        if not event.waits_for:
            heapq.heappush(self._ready, (event.number, event))

    async def _run(self, event: _Event[T]) -> None:
        try:
            event.result = await self._play(event.number, event.people)
            for person in event.people:
                if self._latest[person] is event:
                    del self._latest[person]
            for later in event.frees:
                later.waits_for -= 1
                if not later.waits_for:
                    heapq.heappush(self._ready, (later.number, later))
            self._running -= 1
            self._advance()
        except Exception as error:
            self._failures[event.number] = error
