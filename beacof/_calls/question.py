"""Asking until the reply can be read: at most three times, saying what was wrong."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import attrs

from beacof._calls.recorder import CallRecorder
from beacof._calls.text import Unreadable
from beacof._errors import ModelError
from beacof._models.interface import Call, Reply, TooLong
from beacof._models.routes import Model
from beacof._seeds import derive
from beacof._tasks import gather

T = TypeVar("T")
ASKS = 3


class NoReading(ModelError):
    """The model replied, but never readably."""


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

    def render(self, forget: int) -> str:
        kept = ["(Earlier turns are left out.)", *self.history[forget:]] if forget else self.history
        parts = (self.context, "\n".join(["Transcript:", *kept]) if kept else "", self.instruction)
        return "\n\n".join(part for part in parts if part)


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
        """`n` samples, from as few requests as the server allows; None for each that stays unreadable."""
        batch = await self._call("all", "", 1, n)

        async def settle(index: int) -> T | None:
            try:
                return await self._settle(index, batch if index < len(batch.texts) else None)
            except NoReading as error:
                self.recorder.notes.add(str(error))
                return None

        try:
            if len(batch.texts) >= n:
                return [self.read(batch, index) for index in range(n)]
        except Unreadable:
            pass
        return await gather(*map(settle, range(n)))

    async def _settle(self, index: int, given: Reply | None) -> T:
        complaint, room, attempt = "", 1, 0
        flawed: Flawed | None = None
        while True:
            sample = f"{index}.{attempt}"
            reply, at = (given, index) if given else (await self._call(sample, complaint, room), 0)
            try:
                return self.read(reply, at)
            except Unreadable as error:
                problem, flawed = error, error if isinstance(error, Flawed) else flawed
            given, attempt = None, attempt + 1
            complaint = f"\nYour last reply could not be used: {problem}. Try again."
            room = min(4, room * 2) if at in reply.cut else room
            if attempt % ASKS == 0:
                if flawed:
                    self.recorder.notes.add(f"{self._place}: {flawed}")
                    return flawed.value  # type: ignore[no-any-return]
                # When a failed episode is retried, its stored bad replies earn three new tries.
                replayed = (self.call.seat, self.call.step, sample) in self.recorder.replayed
                if not replayed or attempt > ASKS * self.failures:
                    raise NoReading(f"{self.model.name} gave no usable reply as {self._place}: {problem}.")

    async def _call(self, sample: str, complaint: str, room: int, n: int = 1) -> Reply:
        base = self.call.request
        limit = base.max_tokens if base.logprobs else self.model.token_limit(base.max_tokens, room)
        while True:
            request = attrs.evolve(
                base,
                messages=({"role": "user", "content": self.prompt.render(self._forget) + complaint},),
                seed=derive(self.seed, self.call.seat, self.call.step, sample) % 2**31,
                n=n,
                max_tokens=limit,
            )
            try:
                answered = await self.recorder.send(self.call._replace(request=request, sample=sample))
            except TooLong:
                if self._forget >= len(self.prompt.history):
                    raise
                self._forget = min(len(self.prompt.history), self._forget + 1 + self._forget // 2)
                continue
            if self._forget:
                self.recorder.notes.add(f"{self._place}: the oldest {self._forget} turns did not fit")
            return answered
