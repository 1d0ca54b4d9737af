"""The outermost wrapper: a call is replayed or shared if it can be, and its reply is stored if not."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

import attrs

from beacof._calls.keys import CallKey, EpisodeKey, fingerprint
from beacof._calls.pool import ModelPool
from beacof._calls.sharing import Known, SharedReplies
from beacof._calls.usage import Usage
from beacof._errors import ModelError
from beacof._json import to_json
from beacof._models.human import HUMAN
from beacof._models.interface import Call, Reply, stamp


class StoredCall(NamedTuple):
    episode: EpisodeKey
    key: CallKey
    model: str
    usage: Usage
    reply: str
    request: str | None
    source: str | None = None
    """Where the reply came from, if it was not paid for again."""


class StoredEvent(NamedTuple):
    kind: str
    body: str


Replies = dict[CallKey, tuple[Reply, float | None]]
"""An episode's stored replies, each with what it cost."""


class CallStore(Protocol):
    def add(self, *calls: StoredCall) -> None: ...
    def replayed(self) -> None: ...
    def superseded(self, episode: EpisodeKey, keys: Sequence[CallKey]) -> None:
        """The episode has ended without these stored replies."""

    def keep_events(self, episode: EpisodeKey, events: Sequence[StoredEvent]) -> None: ...


class Unkept:
    """A `CallStore` that keeps nothing."""

    def add(self, *calls: StoredCall) -> None:
        pass

    def replayed(self) -> None:
        pass

    def superseded(self, episode: EpisodeKey, keys: Sequence[CallKey]) -> None:
        pass

    def keep_events(self, episode: EpisodeKey, events: Sequence[StoredEvent]) -> None:
        pass


class Unstored(ModelError):
    """A reply is needed that is not in the store, and no model may be called."""


@attrs.define(eq=False)
class CallRecorder:
    """For one episode."""

    pool: ModelPool
    _episode: EpisodeKey
    _replies: Replies
    _store: CallStore
    _keep_prompts: bool
    _shared: SharedReplies = attrs.field(factory=SharedReplies)
    _offline: bool = False
    _is_part: bool = False
    usage: Usage = attrs.field(default=Usage(), init=False)
    """What the episode would have used alone."""
    notes: set[str] = attrs.field(factory=set, init=False)
    missing: Counter[str] = attrs.field(factory=Counter, init=False)
    replayed: set[tuple[str, str, str]] = attrs.field(factory=set, init=False)
    """The seat, step and sample of each call that was."""
    lacked: list[CallKey] = attrs.field(factory=list, init=False)
    """What it could not get because it is offline."""

    def note(self, text: str, general: str = "") -> None:
        """A part keeps the `general` wording, which names no step, so that thousands of parts leave few."""
        self.notes.add(general if general and self._is_part else text)

    def went_without(self, kind: str, cause: ModelError) -> None:
        self.missing[kind] += 1
        self.note(str(cause), cause.general)

    @property
    def unused(self) -> Collection[CallKey]:
        """The stored replies that have not been replayed."""
        return self._replies.keys()

    def has(self, step: str) -> bool:
        """Whether a stored reply of that step is yet to be replayed."""
        return any(key.step == step for key in self._replies)

    def recall(self, key: CallKey, outside: bool = False) -> str | None:
        """A result that `keep` stored. Work `outside` may have effects, so it is never done offline."""
        if stored := self._replies.pop(key, None):
            return stored[0].texts[0]
        if self._offline and (outside or any(other[:3] == key[:3] for other in self._replies)):
            self._require_online(key)
        return None

    def keep(self, key: CallKey, source: str, result: str) -> None:
        self._store.add(
            StoredCall(self._episode, key, source, Usage(), to_json(Reply(result)).decode(), None)
        )

    def keep_events(self, events: Sequence[StoredEvent]) -> None:
        self._store.keep_events(self._episode, events)

    def part(self, replies: Replies | None, shared: SharedReplies) -> "CallRecorder":
        """Without `replies` of its own, it takes from the episode's."""
        own = self._replies if replies is None else replies
        return CallRecorder(
            self.pool, self._episode, own, self._store, self._keep_prompts, shared, self._offline, True
        )

    def absorb(self, part: "CallRecorder") -> None:
        """A part has ended."""
        self.usage += part.usage
        self.notes |= part.notes
        self.missing.update(part.missing)
        self.lacked += part.lacked
        if (unused := part._replies) is not self._replies:  # noqa: SLF001
            self._replies.update(unused)

    def finish(self) -> None:
        if self._replies:
            self._store.superseded(self._episode, list(self._replies))

    async def send(self, call: Call) -> Reply:
        text = to_json(call.request)
        key, paid = CallKey(call.seat, call.step, call.sample, fingerprint(call.model, text)), False
        if stored := self._replies.pop(key, None):
            reply, usage = stored[0], _usage(*stored)
            self.replayed.add(key[:3])
            self._store.replayed()
        else:
            # Nothing yields between a reply's arrival and its storing, so a cancellation cannot lose it.
            reply, source = await self._shared_or_sent(key, call)
            model = self.pool.model(call.model)
            usage, paid = _usage(reply, model.cost(reply)), source is None
            if paid and model.price and (reply.cached_tokens or reply.written_tokens):
                in_full = model.price.of(reply.prompt_tokens, reply.completion_tokens)
                stamp(reply, "cache_saving", round(in_full - (usage.cost or 0), 12))
            body, request = to_json(reply).decode(), text.decode() if self._keep_prompts else None
            self._store.add(StoredCall(self._episode, key, call.model, usage, body, request, source))
        self.usage += usage
        for note in reply.notes:
            self.notes.add(f"{call.model} {note}")
        if paid:
            await self.pool.give_way()
        return reply

    async def _shared_or_sent(self, key: CallKey, call: Call) -> tuple[Reply, str | None]:
        if call.model == HUMAN and not self._offline:
            await self.pool.seat_person(self._episode)
        known, sent = await self._shared.find(key), None
        if known and await self.pool.would_give(call, known.reply):
            return known
        try:
            self._require_online(key)
            sent = Known(await self.pool.send(call), f"arm {self._episode.arm}")
        finally:
            self._shared.landed(key, sent)
        return sent.reply, None

    def _require_online(self, key: CallKey) -> None:
        if self._offline:
            self.lacked.append(key)
            raise Unstored(f"No reply is stored for {key.seat} at {key.step}.")


def _usage(reply: Reply, cost: float | None) -> Usage:
    return Usage(
        calls=1,
        prompt_tokens=reply.prompt_tokens,
        completion_tokens=reply.completion_tokens,
        cached_tokens=reply.cached_tokens,
        cost=cost,
    )
