"""The outermost wrapper: a call is replayed if its reply is stored, and its reply is stored if not."""

import hashlib
from collections import Counter
from typing import NamedTuple, Protocol

import attrs

from beacof._calls.pool import ModelPool
from beacof._calls.usage import Usage
from beacof._json import to_json
from beacof._models.interface import Call, Reply

RESULT = "result"
"""The `sample` of what an evaluator computed. It is stored with the calls, and is not counted as one."""


class EpisodeKey(NamedTuple):
    """An episode: its case's position, its arm and its repeat."""

    position: int
    arm: str
    repeat: int


class CallKey(NamedTuple):
    """A call within its episode."""

    seat: str
    step: str
    sample: str
    fingerprint: str


class StoredCall(NamedTuple):
    episode: EpisodeKey
    key: CallKey
    model: str
    usage: Usage
    reply: str
    request: str | None


Replies = dict[CallKey, tuple[Reply, float | None]]
"""An episode's stored replies, each with what it cost."""


class CallStore(Protocol):
    def add(self, *calls: StoredCall) -> None: ...
    def replayed(self) -> None: ...


@attrs.define(eq=False)
class CallRecorder:
    """For one episode."""

    pool: ModelPool
    _episode: EpisodeKey
    _replies: Replies
    _store: CallStore
    _keep_prompts: bool
    usage: Usage = attrs.field(default=Usage(), init=False)
    notes: set[str] = attrs.field(factory=set, init=False)
    missing: Counter[str] = attrs.field(factory=Counter, init=False)
    replayed: set[tuple[str, str, str]] = attrs.field(factory=set, init=False)
    """The seat, step and sample of each call that was."""

    def recall(self, key: CallKey) -> str | None:
        """A result that `keep` stored."""
        stored = self._replies.pop(key, None)
        return stored[0].texts[0] if stored else None

    def keep(self, key: CallKey, source: str, result: str) -> None:
        self._store.add(
            StoredCall(self._episode, key, source, Usage(), to_json(Reply(result)).decode(), None)
        )

    async def send(self, call: Call) -> Reply:
        text = to_json(call.request)
        key = CallKey(call.seat, call.step, call.sample, fingerprint(call.model, text))
        if stored := self._replies.pop(key, None):
            reply, usage = stored[0], _usage(*stored)
            self.replayed.add(key[:3])
            self._store.replayed()
        else:
            # No wrapper yields between the reply's arrival and here, so a cancellation cannot lose it.
            reply = await self.pool.send(call)
            usage = _usage(reply, self.pool.model(call.model).cost(reply))
            body, request = to_json(reply).decode(), text.decode() if self._keep_prompts else None
            self._store.add(StoredCall(self._episode, key, call.model, usage, body, request))
        self.usage += usage
        for note in reply.notes:
            self.notes.add(f"{call.model} {note}")
        if not stored:
            await self.pool.give_way()
        return reply


def fingerprint(source: str, request: bytes) -> str:
    return hashlib.blake2b(source.encode() + request, digest_size=12).hexdigest()


def _usage(reply: Reply, cost: float | None) -> Usage:
    return Usage(
        calls=1,
        prompt_tokens=reply.prompt_tokens,
        completion_tokens=reply.completion_tokens,
        cached_tokens=reply.cached_tokens,
        cost=cost,
    )
