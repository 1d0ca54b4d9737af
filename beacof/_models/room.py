"""How many tokens a reply may take: what its step needs, and spare room in which to reason."""

import re

import attrs

from beacof._models.interface import (
    Call,
    OverCap,
    Rejected,
    Reply,
    Sender,
    TooLong,
    request_with,
    stamp,
    thought,
)
from beacof._models.spec import ModelSpec

SPARE = 1024
_GROWTH = 8
AMPLE = _GROWTH * SPARE
_MOST = 32_768
_ABOUT_LENGTH = re.compile(r"token|too long|length", re.IGNORECASE)
_CONTEXT = re.compile(r"(?:context length (?:is|of)(?: only)?|must be <=) (\d+)")
_PROMPT = re.compile(
    r"(\d+) (?:in the messages|in your prompt|input tokens|`inputs` tokens|tokens from the input)"
)


@attrs.define(eq=False)
class Room:
    """One model's limits. What it is seen to need is remembered, so that later calls are paid for once."""

    _spec: ModelSpec
    _first_limit: int | None
    """Its `max_tokens` when the run began."""
    _reasons: bool | None
    """Whether it is known to. With None it is given room to, unless its server refuses that."""
    _needs: int = 0
    _cap: int = _MOST

    @property
    def reasons(self) -> bool:
        return bool(self._reasons) or self._needs > 0

    def planned(self, needed: int, stretch: int) -> int:
        """The limit under which a reply is stored. It depends on nothing learnt, so that replay finds it."""
        return self._first_limit or stretch * (needed if self._spec.small else needed + SPARE)

    def limit(self, call: Call) -> int:
        """The limit to send."""
        if self._spec.max_tokens or self._spec.small:
            return self._spec.max_tokens or call.request.max_tokens
        spare = max(self._needs, 0 if self._reasons is False else AMPLE)
        wanted = max(call.request.max_tokens, call.needed + spare, _GROWTH * call.outgrown)
        return min(wanted, max(self._cap, call.needed))

    def can_exceed(self, limit: int) -> bool:
        return limit < (self._spec.max_tokens or (0 if self._spec.small else _MOST))

    def learn(self, reply: Reply) -> None:
        for index in range(len(reply.texts)):
            used = thought(reply, index)
            self._needs = max(self._needs, used * (_GROWTH if index in reply.cut else 2))

    def guessed(self, call: Call) -> bool:
        return self._reasons is None and not (call.outgrown or self._spec.max_tokens or self._spec.small)

    def stop_guessing(self) -> None:
        self._reasons = bool(self._reasons)

    def narrowed(self, call: Call, refused: int, error: TooLong) -> int | None:
        """A lower limit to try, or None if the prompt itself must be shortened."""
        if refused <= call.needed:
            return None
        context, prompt = (pattern.search(str(error)) for pattern in (_CONTEXT, _PROMPT))
        if context and prompt and (left := int(context[1]) - int(prompt[1])) < refused:
            return left if left >= call.needed else None
        if isinstance(error, OverCap):
            named = [int(number) for number in re.findall(r"\d{4,}", str(error)) if int(number) < refused]
            self._cap = max(named[-1] if named else refused // 2, call.needed)
            return self._cap
        spare = refused - call.needed
        return call.needed + (spare * 3 // 4 if (self.reasons or call.outgrown) and spare > 128 else 0)


@attrs.frozen
class TokenLimit:
    """Sets the limit at the moment of sending, and gives up spare room where the context is short of it."""

    inner: Sender
    room: Room

    async def send(self, call: Call) -> Reply:
        if call.request.logprobs or not call.needed:
            return await self.inner.send(call)
        planned, limit, guessed = call.request.max_tokens, self.room.limit(call), self.room.guessed(call)
        while True:
            asked, sent = call.request, call
            if limit != planned:
                sent = call._replace(request=request_with(asked, limit, asked.messages, asked.seed, asked.n))
            try:
                reply = await self.inner.send(sent)
            except (TooLong, Rejected) as error:
                lower = self.room.narrowed(call, limit, error) if isinstance(error, TooLong) else None
                if guessed and limit > planned and _ABOUT_LENGTH.search(str(error)):
                    self.room.stop_guessing()
                    lower = lower if isinstance(error, TooLong) and _PROMPT.search(str(error)) else planned
                if not lower:
                    raise
                limit = lower
            else:
                self.room.learn(reply)
                return reply if limit == planned else stamp(reply, "limit", limit)
