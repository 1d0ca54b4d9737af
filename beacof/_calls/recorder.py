"""An episode's line to its models: every call is replayed if stored, and stored if not."""

import hashlib
from typing import Any

import attrs

from beacof._calls.budget import Books, Stored
from beacof._calls.pool import ModelPool
from beacof._calls.usage import Usage
from beacof._errors import StopRun
from beacof._json import to_json
from beacof._models.interface import Cue, Reply, Request
from beacof._models.retry import Endpoint
from beacof._seeds import derive
from beacof._store.store import Call, CallKey, EpisodeKey


class Line:
    def __init__(
        self,
        gateway: ModelPool,
        books: Books,
        key: EpisodeKey,
        stored: Stored,
        truth: Any,
        keep_prompts: bool,
    ) -> None:
        self.gateway, self.books, self.key, self.keep_prompts = gateway, books, key, keep_prompts
        self._stored, self._truth = stored, truth
        self._affinity = key.position + derive(key.arm, key.repeat)  # neighbouring cases alternate
        self.usage = Usage()
        self.notes: set[str] = set()

    async def call(
        self,
        endpoint: Endpoint,
        seat: str,
        step: str,
        sample: str,
        request: Request,
        hints: Any,
        suspect: bool,
    ) -> tuple[Reply, bool]:
        """The reply, and whether it came from the store."""
        text = to_json(request)
        fingerprint = hashlib.blake2b(endpoint.name.encode() + text, digest_size=12).hexdigest()
        place = CallKey(seat, step, sample, fingerprint)
        if stored := self._stored.pop(place, None):
            reply, cost = stored
            self.books.replayed()
            self.usage += _usage(reply, cost)
        else:
            cue = Cue(self._truth, hints or {})
            try:
                await self.gateway.start(endpoint)
                entry = _Entry(self, endpoint, place, text)
                reply = await endpoint.call(request, cue, self._affinity, entry, suspect)
            except StopRun as cause:
                self.books.halt(cause)
                raise
        self.notes.update(f"{endpoint.name} {note}" for note in reply.notes)
        return reply, stored is not None


@attrs.define
class _Entry:
    """One call's way through the books."""

    line: Line
    endpoint: Endpoint
    place: CallKey
    request: bytes

    async def admit(self, most: float) -> None:
        await self.line.books.admit(most)

    async def release(self, most: float) -> None:
        await self.line.books.release(most)

    async def commit(self, most: float, reply: Reply) -> None:
        line, price = self.line, self.endpoint.price
        usage = _usage(
            reply, round(price.of(reply.prompt_tokens, reply.completion_tokens), 12) if price else None
        )
        request = self.request.decode() if line.keep_prompts else None
        await line.books.commit(most, Call(line.key, self.place, self.endpoint.name, usage, reply, request))
        line.usage += usage


def _usage(reply: Reply, cost: float | None) -> Usage:
    return Usage(
        calls=1,
        prompt_tokens=reply.prompt_tokens,
        completion_tokens=reply.completion_tokens,
        cached_tokens=reply.cached_tokens,
        cost=cost,
    )
