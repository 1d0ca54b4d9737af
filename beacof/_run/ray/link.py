"""A worker's messages to the driver. A driver cannot be called, so it fetches them, many at a time."""

import asyncio
import itertools
import secrets
from typing import Any, Literal, NamedTuple

Verb = Literal[
    "kit", "recall", "open", "outcome", "drop", "replayed", "halt", "status", "turn", "beliefs", "sync"
]
Message = tuple[int, Verb, tuple[Any, ...]]
"""Its number, what is wanted, and the arguments."""
Answer = tuple[int, Any]
"""A message's number, and a value or an exception."""


class Batch(NamedTuple):
    life: int
    """Changes when Ray restarts the worker."""
    messages: list[Message]

    @property
    def last(self) -> int:
        return self.messages[-1][0]


class Link:
    """The worker's end. Ray may repeat a `fetch` or a `deliver`, and neither minds."""

    def __init__(self) -> None:
        self._life = secrets.randbits(62)
        self._numbers = itertools.count(self._life)  # so an answer to an earlier life matches nothing
        self._outbox: list[Message] = []
        self._filled = asyncio.Event()
        self._fetched: Batch | None = None
        self._waiting: dict[int, asyncio.Future[Any]] = {}

    def tell(self, verb: Verb, *arguments: Any) -> int:
        """Send a message, and return its number."""
        number = next(self._numbers)
        self._outbox.append((number, verb, arguments))
        self._filled.set()
        return number

    async def answer_to(self, number: int) -> Any:
        self._waiting[number] = future = asyncio.get_running_loop().create_future()
        try:
            answer = await future
        finally:
            del self._waiting[number]
        if isinstance(answer, Exception):
            raise answer
        return answer

    async def ask(self, verb: Verb, *arguments: Any) -> Any:
        return await self.answer_to(self.tell(verb, *arguments))

    async def fetch(self, seen: int | None) -> Batch:
        """Wait for messages after the one numbered `seen`."""
        while self._fetched is None or self._fetched.last == seen:
            await self._filled.wait()
            if self._outbox and (self._fetched is None or self._fetched.last == seen):
                self._fetched, self._outbox = Batch(self._life, self._outbox), []
                self._filled.clear()
        return self._fetched

    def deliver(self, answers: list[Answer]) -> None:
        for number, answer in answers:
            if (future := self._waiting.get(number)) and not future.done():
                future.set_result(answer)
