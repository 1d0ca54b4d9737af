"""Having a provider bill less for the beginning of a prompt that it has read before.

A provider caches what a request holds up to some point, its tools and its schema first. It forgets that after
some minutes, and serves it only once the request that wrote it has been answered. Some cache every prompt
by themselves. Others cache up to a breakpoint alone, and charge extra for writing it.
"""

import contextlib
import itertools
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Mapping
from typing import Any, NamedTuple

import anyio
import attrs

from beacof._json import to_json
from beacof._models.interface import Call, Reply, Route, rough_tokens
from beacof._models.wire import Body

ANTHROPIC = {"cache_control": {"type": "ephemeral"}}
OPENAI = {"prompt_cache_breakpoint": {"mode": "explicit"}}
_LIFETIME = 280.0  # seconds from a request's start, within the five minutes of the shortest-lived
_LONGEST_WAIT = 60.0
_DENSEST = (
    1.5  # real tokens for each of our estimate. A breakpoint that comes too early is ignored, for free.
)
_WORTH_WAITING = 500  # tokens


class Use(NamedTuple):
    """How one request uses the cache. Its lengths are in characters of the prompt."""

    schema: Mapping[str, Any] | None
    ends: tuple[int, ...] = ()
    read: int = 0
    writes: tuple[int, ...] = ()


class PromptCache:
    """What one model's provider is thought to hold."""

    def __init__(self, breakpoint: Body | None, least: int) -> None:
        """`least` is the shortest prefix that it caches, in tokens."""
        self.breakpoint, self._least = breakpoint, least
        self._held = OrderedDict[int, float]()
        self._writing: dict[int, anyio.Event] = {}

    @contextlib.asynccontextmanager
    async def used(self, call: Call) -> AsyncIterator[Use]:
        """Around a request. It first waits for any other that is writing much of what it could read."""
        prompt, layout = call.request.messages[-1]["content"], call.layout()
        ends = [end for end in layout.ends if _DENSEST * rough_tokens(prompt[:end]) >= self._least]
        if not ends:
            yield Use(call.request.schema)
            return
        schema = call.request.schema if call.again or not call.request.schema else steady(call.request.schema)
        keys, key = {}, hash(to_json([schema, call.request.tools, call.request.logprobs]))
        for start, end in itertools.pairwise((0, *ends)):
            keys[end] = key = hash((key, prompt[start:end]))
        with anyio.move_on_after(_LONGEST_WAIT):
            while writer := self._worth_waiting_for(prompt, keys):
                await writer.wait()
        read, now = self._longest_held(keys), time.monotonic()
        wanted = ends[-1:] + ends[:1] if self.breakpoint is None else layout.recurs
        writes = tuple(
            sorted({end for end in wanted if end > read and end in keys and keys[end] not in self._writing})
        )
        self._writing |= dict.fromkeys((keys[end] for end in writes), done := anyio.Event())
        try:
            yield Use(schema, layout.ends, read, writes)
            for end in filter(None, (read, *writes)):
                self._held[keys[end]] = now
                self._held.move_to_end(keys[end])
        finally:
            for end in writes:
                del self._writing[keys[end]]
            done.set()

    def _longest_held(self, keys: Mapping[int, int]) -> int:
        fresh = time.monotonic() - _LIFETIME
        while self._held and next(iter(self._held.values())) < fresh:
            self._held.popitem(last=False)
        return max((end for end, key in keys.items() if self._held.get(key, fresh) > fresh), default=0)

    def _worth_waiting_for(self, prompt: str, keys: Mapping[int, int]) -> anyio.Event | None:
        read = self._longest_held(keys)
        pending = [end for end, key in keys.items() if key in self._writing and end > read]
        worth = pending and rough_tokens(prompt[read : pending[-1]]) >= _WORTH_WAITING
        return self._writing[keys[pending[-1]]] if worth else None

    def applied(self, body: Body, use: Use) -> Body:
        """The prompt is cut at the same places every time, since a provider compares whole blocks."""
        if "response_format" in body:
            form = body["response_format"]["json_schema"] | {"schema": use.schema}
            body = body | {"response_format": {"type": "json_schema", "json_schema": form}}
        if not (self.breakpoint and (marked := {use.read, *use.writes} - {0})):
            return body
        first, *rest = body["messages"]
        prompt = first["content"]
        cuts = itertools.pairwise((0, *(end for end in use.ends if end <= max(marked)), len(prompt)))
        blocks = [
            {"type": "text", "text": prompt[start:end], **(self.breakpoint if end in marked else {})}
            for start, end in cuts
            if end > start
        ]
        return body | {"messages": [{**first, "content": blocks}, *rest]}

    def estimated(self, reply: Reply, prompt: str, use: Use) -> Reply:
        """With the tokens that a provider would say that it had read and written."""
        read, held = (rough_tokens(prompt[:end]) for end in (use.read, max((use.read, *use.writes))))
        read, held = (tokens * (tokens >= self._least) for tokens in (read, held))
        return attrs.evolve(reply, cached_tokens=read, written_tokens=(held - read) * bool(self.breakpoint))


def steady(schema: Mapping[str, Any]) -> Mapping[str, Any]:
    """With a list for each object of like values under the keys 1, 2, 3 and so on.

    An evaluation has such a key for each sentence, and a schema that changed with their number would leave
    the cache unread. A reply with too few or too many is asked for again, under the exact schema.
    """
    parts = schema.get("properties")
    return (
        {**schema, "properties": {name: _as_list(part) for name, part in parts.items()}} if parts else schema
    )


def _as_list(schema: Mapping[str, Any]) -> Mapping[str, Any]:
    first, *others = (parts := schema.get("properties") or {"": None}).values()
    if [*parts] == [str(number + 1) for number in range(len(parts))] and all(one == first for one in others):
        return {"type": "array", "items": first}
    return steady(schema)


class Rehearsed(Route):
    """A stand-in that is billed as a provider with a cache would bill."""

    def __init__(self, stand_in: Route, cache: PromptCache) -> None:
        self._stand_in, self._cache, self.one_sample = stand_in, cache, stand_in.one_sample

    async def send(self, call: Call) -> Reply:
        async with self._cache.used(call) as use:
            reply = await self._stand_in.send(call)
        return self._cache.estimated(reply, call.request.messages[-1]["content"], use)
