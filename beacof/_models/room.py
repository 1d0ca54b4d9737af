"""How many tokens a reply may take: what its step needs, and spare room in which to reason."""

import itertools
import re

import anyio
import attrs

from beacof._models.interface import (
    Call,
    OverCap,
    OverRate,
    Rejected,
    Reply,
    Request,
    Sender,
    TooLong,
    request_with,
    rough_prompt_tokens,
    stamp,
    thought,
)
from beacof._models.spec import ModelSpec

SPARE = 1024
_GROWTH = 8
AMPLE = _GROWTH * SPARE
_MOST = 32_768
_ABOUT_LENGTH = re.compile(r"token|too long|length", re.IGNORECASE)
_CONTEXT = re.compile(
    r"(?:context length (?:is|of)(?: only)? |must be <= |max_model_len=(?:max_total_tokens=)?)(\d+)"
)
_PROMPT = re.compile(
    r"(at least )?\b(\d+) "
    r"(?:in the messages|in your prompt|input tokens|`inputs` tokens|tokens from the input)"
)
_RATE = re.compile(r"Limit (\d+), Requested (\d+)")
_TEMPLATE = 100  # tokens that a chat template may add
_MOST_REFUSALS = 4  # of one call, before it asks for no spare room at all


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
    _context: int | None = None
    _density: float = 1.2
    """Real tokens of a prompt for each of our estimate: a guess until a reply has shown it."""
    _measured: bool = False
    _trying: tuple[Call, anyio.Event] | None = None
    _outgrown: dict[int, int] = attrs.field(factory=dict)
    """By its seed, the real length of each prompt whose reply was cut off."""

    @property
    def reasons(self) -> bool:
        return bool(self._reasons) or self._needs > 0

    def planned(self, needed: int, stretch: int) -> int:
        """The limit under which a reply is stored. It depends on nothing learnt, so that replay finds it."""
        return self._first_limit or stretch * (needed if self._spec.small else needed + SPARE)

    def limit(self, call: Call) -> int:
        """The limit to send."""
        if not self._context:
            return self._wanted(call)
        estimate = int(rough_prompt_tokens(call.request) * self._density) + _TEMPLATE
        prompt = self._outgrown.get(call.request.seed, estimate) if call.outgrown else estimate
        return min(self._wanted(call), max(self._context - prompt, call.needed))

    async def turn_to_try(self, call: Call) -> bool:
        """Where the context is tight, one call finds out how long prompts really are while the rest wait.

        Says whether this one waited.
        """
        waited = False
        while self._context and not self._measured and self.limit(call) < self._wanted(call):
            if not self._trying:
                self._trying = call, anyio.Event()
            if self._trying[0] is call:
                break
            await self._trying[1].wait()
            waited = True
        return waited

    def tried(self, call: Call) -> None:
        if self._trying and self._trying[0] is call:
            self._trying[1].set()
            self._trying = None

    def fits_in(self, context: int | None) -> None:
        self._context = min(filter(None, (context, self._context)), default=None)

    def _wanted(self, call: Call) -> int:
        if self._spec.max_tokens or self._spec.small:
            return self._spec.max_tokens or call.request.max_tokens
        spare = max(self._needs, 0 if self._reasons is False else AMPLE)
        wanted = max(call.request.max_tokens, call.needed + spare, _GROWTH * call.outgrown)
        return min(wanted, max(self._cap, call.needed))

    def can_exceed(self, limit: int, prompt_tokens: int) -> bool:
        if self._context and limit + prompt_tokens >= self._context:
            return False
        return limit < (self._spec.max_tokens or (0 if self._spec.small else _MOST))

    def learn(self, request: Request, reply: Reply) -> None:
        if self._context:
            density = 1.02 * (reply.prompt_tokens - _TEMPLATE) / rough_prompt_tokens(request)
            self._density, self._measured = max(density, self._density if self._measured else 1.0), True
            self._outgrown.pop(request.seed, None)
            self._outgrown |= {request.seed: reply.prompt_tokens} if reply.cut else {}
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
        self.fits_in(int(context[1]) if context else None)
        if context and prompt and not prompt[1] and (left := int(context[1]) - int(prompt[2])) < refused:
            return left if left >= call.needed else None
        if context and prompt and prompt[1]:  # vLLM stops counting at the first token that does not fit
            shown = (int(prompt[2]) - _TEMPLATE) / rough_prompt_tokens(call.request)
            self._density = max(self._density, 1.5 * shown) if shown > 0.99 * self._density else self._density
        if context and (fitting := self.limit(call)) < refused:
            return fitting
        if rate := isinstance(error, OverRate) and _RATE.search(str(error)):
            self._cap = max(refused - (int(rate[2]) - int(rate[1])) * 5 // 4 - SPARE, call.needed)
            return self._cap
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
        await self.room.turn_to_try(call)
        try:
            return await self._fitted(call)
        finally:
            self.room.tried(call)

    async def _fitted(self, call: Call) -> Reply:
        planned, limit, guessed = call.request.max_tokens, self.room.limit(call), self.room.guessed(call)
        for refusals in itertools.count(1):
            asked, sent = call.request, call
            if limit != planned:
                sent = call._replace(request=request_with(asked, limit, asked.messages, asked.seed, asked.n))
            try:
                reply = await self.inner.send(sent)
            except (TooLong, Rejected) as error:
                lower = self.room.narrowed(call, limit, error) if isinstance(error, TooLong) else None
                said = str(error)
                sized = isinstance(error, TooLong) and (_PROMPT.search(said) or _CONTEXT.search(said))
                if guessed and limit > planned and _ABOUT_LENGTH.search(said) and not sized:
                    self.room.stop_guessing()
                    lower = planned
                if not lower:
                    # An account's limit is no reason to leave turns out of a prompt, as a context is.
                    raise Rejected(said) if isinstance(error, OverRate) else error from None
                waited = await self.room.turn_to_try(call)
                limit = min(self.room.limit(call), limit - 1) if waited else lower
                limit = max(limit, call.needed) if refusals < _MOST_REFUSALS else call.needed
            else:
                self.room.learn(asked, reply)
                break
        return reply if limit == planned else stamp(reply, "limit", limit)
