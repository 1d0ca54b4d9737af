"""Asking until the reply can be read: at most three times, saying what was wrong."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, Generic, Literal, TypeVar

import attrs

from beacof._calls.recorder import CallRecorder
from beacof._calls.text import Unreadable
from beacof._errors import ModelError
from beacof._models.human import HUMAN
from beacof._models.interface import (
    Call,
    Layout,
    Refused,
    Rejected,
    Reply,
    TooLong,
    request_with,
    rough_tokens,
    thought,
)
from beacof._models.reasoning import spoken
from beacof._models.room import AMPLE
from beacof._models.routes import Model
from beacof._seeds import derive
from beacof._tasks import gather

T = TypeVar("T")
E = TypeVar("E", bound=ModelError)
ASKS = 3
Recurs = Literal["", "context", "own", "history"]


class NoReading(ModelError):
    """The model replied, but never readably."""


class NoWords(NoReading):
    """It said nothing whole, which is not the same as giving no answer."""


UNUSABLE = (NoReading, Rejected)
"""Failures that asking later would not mend. Where the work can go on without the reply, it does."""


class Flawed(Unreadable):
    """A reading worth asking again for, but better than none."""

    def __init__(self, problem: str, value: Any) -> None:
        super().__init__(problem)
        self.value = value


@attrs.frozen
class Prompt:
    """The case first, the history next and the instruction last, so that prefix caches hold."""

    instruction: str
    context: str = ""
    history: Sequence[str] = ()
    keep: int = 0
    """How many of the latest turns are being judged or answered, and so are never left out."""
    own: str = ""
    """What follows the case for one speaker, and changes seldom."""
    recurs: Recurs = ""
    """The last of its parts that a later request of its kind will have too."""

    def followed_by(self, words: str) -> "Prompt":
        return Prompt(self.instruction + words, self.context, self.history, self.keep, self.own, self.recurs)

    def render(self, forget: int) -> str:
        kept = ["(Earlier turns are left out.)", *self.history[forget:]] if forget else self.history
        parts = (self.context, self.own, "\n".join(["Transcript:", *kept]) if kept else "", self.instruction)
        return "\n\n".join(part for part in parts if part)

    def layout(self, forget: int) -> Layout:
        lengths = (len(part) + 2 for part in (self.context, self.own) if part)
        stable = [end - 2 for end in itertools.accumulate(lengths)]
        lines = () if forget else self.history
        start = (stable[-1] + 2 if stable else 0) + len("Transcript:")
        spoken = [*itertools.accumulate((len(line) + 1 for line in lines), initial=start)][1:]
        recurring = {"": [], "context": stable[:1], "own": stable, "history": [*stable, *spoken[-1:]]}
        return Layout((*stable, *spoken), tuple(recurring[self.recurs]))


@attrs.define
class Question(Generic[T]):
    recorder: CallRecorder
    model: Model
    call: Call
    """What its calls have in common. The messages, the seed and the sample are filled in for each."""
    prompt: Prompt
    read: Callable[[Reply, int], T]
    seed: int
    failures: int
    """How often this episode has failed before."""
    _forget: int = 0

    @property
    def _place(self) -> str:
        return f"{self.call.seat} at {self.call.step}"

    async def one(self) -> T:
        return await self._settle(0, None)

    async def many(self, n: int) -> list[T | None]:
        """`n` samples, from as few requests as the server allows; None for each that stays unusable."""
        if n > 1 and not self.prompt.recurs and self.model.routes[0][1].one_sample:
            self.prompt = attrs.evolve(self.prompt, recurs="history")
        batch, rejected = await self._whole("all", "", 1, n), []

        async def settle(index: int) -> T | None:
            given = index < len(batch.texts) and not self._still_reasoning(batch, index)
            try:
                return await self._settle(index, batch if given else None)
            except UNUSABLE as error:
                self.recorder.note(str(error), error.general)
                rejected.extend([error] if isinstance(error, Rejected) else [])
                return None

        try:
            if len(batch.texts) >= n and not batch.cut and not batch.refusals:
                return [self.read(batch, index) for index in range(n)]
        except Unreadable:
            pass
        samples = await gather(*map(settle, range(n)))
        if len(rejected) == n:
            raise rejected[0]
        return samples

    async def _settle(self, index: int, given: Reply | None) -> T:
        complaint, stretch, attempt = "", 1, 0
        flawed: Flawed | None = None
        while True:
            sample = f"{index}.{attempt}"
            reply, at = (given, index) if given else (await self._whole(sample, complaint, stretch), 0)
            given, attempt = None, attempt + 1
            if why := reply.refusals and reply.refusals[at]:
                if attempt <= self.failures:  # each resume earns one new try
                    continue
                self.recorder.missing["refusals"] += 1
                raise self._failure(Refused, "refused to answer", f": {why.rstrip('.')}.")
            try:
                if self._may_be_reasoning(reply, at) and self._overlong(reply, at):
                    raise Unreadable("it ran on until max_tokens cut it off; be briefer")
                return self.read(reply, at)
            except Unreadable as error:
                problem, flawed = error, error if isinstance(error, Flawed) else flawed
            complaint = f"\nYour last reply could not be used: {problem}. Try again."
            stretch = min(4, stretch * 2) if at in reply.cut else stretch
            if attempt % ASKS == 0 and self.model.name != HUMAN:  # a person is asked until it is right
                if flawed:
                    self._note(str(flawed))
                    return flawed.value  # type: ignore[no-any-return]
                # When a failed episode is retried, its stored bad replies earn three new tries.
                if not self._replayed(sample) or attempt > ASKS * self.failures:
                    raise self._unread(reply, at, problem)

    def _unread(self, reply: Reply, index: int, problem: Unreadable) -> NoReading:
        silent = not self.call.request.logprobs and not spoken(reply.texts[index]).strip()
        cause = "all of it came as reasoning" if silent and thought(reply, index) else problem
        kind = NoWords if silent or (index in reply.cut and not self.call.request.logprobs) else NoReading
        return self._failure(kind, "gave no usable reply", f": {cause}.")

    def _failure(self, kind: type[E], what: str, rest: str) -> E:
        error = kind(f"{self.model.name} {what} as {self._place}{rest}")
        error.general = f"{self.model.name} {what}{rest}"
        return error

    def _note(self, text: str) -> None:
        self.recorder.note(f"{self._place}: {text}", text)

    def _replayed(self, sample: str) -> bool:
        return (self.call.seat, self.call.step, sample) in self.recorder.replayed

    def _may_be_reasoning(self, reply: Reply, index: int) -> bool:
        """Some templates open the block of reasoning themselves, so one that is cut off has no tag at all."""
        if index not in reply.cut or self.call.request.logprobs or thought(reply, index):
            return False
        spec, text = self.model.spec, reply.texts[index].lstrip()
        return not spec.small and spec.thinking is not False and not text.startswith(("{", "```"))

    def _overlong(self, reply: Reply, index: int) -> bool:
        return rough_tokens(reply.texts[index]) > 2 * self.call.request.max_tokens

    def _still_reasoning(self, reply: Reply, index: int) -> bool:
        """Whether it was cut off while it reasoned, or because it had."""
        if index not in reply.cut or self.call.request.logprobs:
            return False
        if not spoken(reply.texts[index]).strip():
            return True
        spent = thought(reply, index) > reply.completion_tokens / len(reply.texts) / 2
        return spent or (self.model.room.reasons and self._may_be_reasoning(reply, index))

    async def _whole(self, sample: str, complaint: str, stretch: int, n: int = 1) -> Reply:
        """The same request is made again with more room, until the model has got through its reasoning."""
        outgrown = 0
        for more in itertools.count():
            name = f"{sample}+{more}" if more else sample
            reply, limit = await self._call(sample, name, complaint, stretch, n, outgrown)
            if reply.texts and not reply.cut:
                break
            samples = range(len(reply.texts))
            reasoning = all(self._still_reasoning(reply, index) for index in samples)
            doubtful = limit < AMPLE and all(self._may_be_reasoning(reply, index) for index in samples)
            grows = limit > outgrown and self.model.room.can_exceed(limit, reply.prompt_tokens)
            if not reasoning and not (doubtful and grows):
                break
            if not grows and not (self.failures and self._replayed(name)):
                raise self._failure(
                    ModelError,
                    f"spent its {limit:,} tokens on reasoning",
                    ". In its table, raise max_tokens and resume, if its context has room; or start a run "
                    "with thinking = false.",
                )
            outgrown = limit
        return reply

    async def _call(
        self, sample: str, name: str, complaint: str, stretch: int, n: int, outgrown: int
    ) -> tuple[Reply, int]:
        """The reply, and the limit that it had."""
        base, most = self.call.request, len(self.prompt.history) - self.prompt.keep
        limit = base.max_tokens if base.logprobs else self.model.room.planned(base.max_tokens, stretch)
        seed, needed = (
            derive(self.seed, self.call.seat, self.call.step, sample) % 2**31,
            base.max_tokens * stretch,
        )
        while True:
            messages = ({"role": "user", "content": self.prompt.render(self._forget) + complaint},)
            request = request_with(base, limit, messages, seed, n)
            try:
                layout = functools.partial(self.prompt.layout, self._forget)
                call = self.call._replace(
                    request=request,
                    sample=name,
                    needed=needed,
                    outgrown=outgrown,
                    layout=layout,
                    again=bool(complaint),
                )
                reply = await self.recorder.send(call)
            except Refused:
                self.recorder.missing["refusals"] += 1
                raise
            except TooLong:
                if self._forget >= most:
                    raise
                self._forget = min(most, self._forget + 1 + self._forget // 2)
                continue
            if self._forget:
                self._note(f"the oldest {self._forget} turns did not fit")
            return reply, reply.limit or limit
