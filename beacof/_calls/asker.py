"""Turning what an episode asks into questions, each named so that its reply can be found again."""

import functools
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, TypedDict, TypeVar

import attrs
import orjson

from beacof._calls.fields import Field
from beacof._calls.keys import RESULT, CallKey, fingerprint, part_prefix
from beacof._calls.parse import read_fields
from beacof._calls.question import Prompt, Question
from beacof._calls.recorder import CallRecorder
from beacof._calls.text import Unreadable
from beacof._json import to_json
from beacof._models.failures import no_logprobs
from beacof._models.interface import JSON_WANTED, Call, Cue, Reply, Request
from beacof._models.spec import ModelSpec
from beacof._tasks import gather

T = TypeVar("T")
Fields = Mapping[str, Field] | Field
_NO_CUE = Cue()
_LEAST_MASS = 0.01  # below it the model was about to say something else, such as its reasoning
# Which arm of which `gather` is running. Unnamed calls are numbered within it, not in order of arrival.
_BRANCH = ContextVar("branch", default="")
_QUESTIONS: ContextVar[list[str] | None] = ContextVar("questions", default=None)  # asked within `remember`


async def on_branch(branch: str, work: Awaitable[T]) -> T:
    token = _BRANCH.set(branch)
    try:
        return await work
    finally:
        _BRANCH.reset(token)


class CallOptions(TypedDict, total=False):
    """The keywords that every way of asking takes."""

    model: str
    """By default that of the `seat`, if it is an agent's, `meta` or `judge`; else the first `--model`."""
    seat: str
    step: str
    """`seat` and `step` name the call in the record, and seed it. Give concurrent chains different steps."""
    temperature: float
    """By default 0."""
    max_tokens: int
    cue: Cue


@attrs.define(kw_only=True, eq=False)
class Asker:
    """For one episode."""

    recorder: CallRecorder
    seed: int
    _default_model: str
    _failures: int
    _affinity: int
    _truth: Any
    """The gold answer, which only `synthetic` is told."""
    seats: dict[str, str] = attrs.field(factory=dict)
    """The model in each seat that has one of its own, by the seat's name in lower case."""
    _part_number: int | None = None
    _reseed: Callable[[int | None, str, str], int] | None = None
    """In a branch, a call's seed, from its part, its seat and its step."""
    _asked: Counter[tuple[str, str]] = attrs.field(factory=Counter, init=False)

    def part(self, number: int, recorder: CallRecorder) -> "Asker":
        """For one part of the episode. Parts are dealt among the replicas, as episodes are."""
        return attrs.evolve(self, recorder=recorder, part_number=number, affinity=self._affinity + number)

    @property
    def _prefix(self) -> str:
        return "" if self._part_number is None else part_prefix(self._part_number)

    def model_of(self, seat: str) -> str:
        return self.seats.get(seat.casefold(), self._default_model)

    def spec(self, model: str) -> ModelSpec:
        return self.recorder.pool.model(model).spec

    def temperature(self, model: str, usual: float) -> float:
        """That at which a model speaks."""
        own = self.spec(model).temperature
        return usual if own is None else own

    def has_stored(self, step: str) -> bool:
        return self.recorder.has(self._prefix + step)

    async def gather(self, *works: Awaitable[T]) -> list[T]:
        fork = self.fork("/")
        return await gather(*(on_branch(f"{fork}.{index}", work) for index, work in enumerate(works)))

    def fork(self, mark: str) -> str:
        """A new name for a set of branches, within the one that is running."""
        self._asked[place := ("", _BRANCH.get() + mark)] += 1
        return f"{place[1]}{self._asked[place]}"

    def _numbered(self, seat: str, step: str) -> str:
        self._asked[seat, step] += 1
        return self._prefix + (step if (times := self._asked[seat, step]) == 1 else f"{step} #{times}")

    def calls_tools(self, name: str) -> bool:
        """Whether a model's provider has its own way to call tools. A small model is given a grammar."""
        model = self.recorder.pool.model(name)
        return model.calls_tools and not model.spec.small

    def result_key(self, source: str, seat: str, step: str, given: object) -> CallKey:
        return CallKey(seat, self._numbered(seat, step), RESULT, fingerprint(source, to_json(given)))

    def branch(self) -> str:
        """What tells an unnamed call from those that run beside it."""
        return _BRANCH.get()

    async def remember(
        self, source: str, seat: str, step: str, given: object, compute: Callable[[], Awaitable[Any]]
    ) -> Any:
        """What `compute` first gave for this input. If it asks models, it is replayed through them."""
        key = self.result_key(source, seat, step, given)
        if (result := self.recorder.recall(key)) is None:
            token = _QUESTIONS.set(questions := list[str]())
            try:
                result = to_json(await on_branch(f" in {key.step}", compute())).decode()
            finally:
                _QUESTIONS.reset(token)
            if not questions:
                self.recorder.keep(key, str(source), result)
        return orjson.loads(result)

    def probe(
        self, prompt: str | Prompt, labels: Sequence[str], how: CallOptions, prefill: str = ""
    ) -> Question[dict[str, float]]:
        how = {**how, "max_tokens": 1, "cue": attrs.evolve(how.get("cue", _NO_CUE), labels=labels)}
        read = functools.partial(_label_odds, labels)
        return self.question(prompt, read, how, logprobs=True, prefill=prefill)

    def structured(
        self,
        prompt: str | Prompt,
        fields: Fields,
        how: CallOptions,
        read: Callable[[Reply, int], Any] | None = None,
    ) -> Question[Any]:
        form = fields if isinstance(fields, Field) else Field.group(fields)
        if not form.parts:
            raise ValueError("Give the field a name, as in {'answer': field}.")
        prompt = Prompt(prompt) if isinstance(prompt, str) else prompt
        prompt = prompt.followed_by(f"\n{JSON_WANTED}{form.hint}")
        read = read or (lambda reply, i: read_fields(reply.texts[i], form, i in reply.cut))
        return self.question(prompt, read, how, schema=form.schema)

    def question(
        self, prompt: str | Prompt, read: Callable[[Reply, int], T], how: CallOptions, **more: Any
    ) -> Question[T]:
        for name in how.keys() - CallOptions.__annotations__.keys():
            raise TypeError(
                f"unexpected keyword '{name}'; the keywords are {', '.join(CallOptions.__annotations__)}"
            )
        seat, step = how.get("seat", "model"), how.get("step") or f"ask{_BRANCH.get()}"
        step = self._numbered(seat, step)
        if (questions := _QUESTIONS.get()) is not None:
            questions.append(step)
        model = self.recorder.pool.model(how.get("model") or self.model_of(seat))
        temperature, max_tokens = float(how.get("temperature", 0)), how.get("max_tokens", 256)
        request = Request(messages=(), temperature=temperature, max_tokens=max_tokens, **more)
        if not isinstance(cue := how.get("cue") or _NO_CUE, Cue):
            raise TypeError(f"cue must be a beacof.Cue, not {cue!r:.60}")
        call = Call(
            model.name, request, cue, seat, step, "", self._affinity, self._failures > 0, truth=self._truth
        )
        prompt = Prompt(prompt) if isinstance(prompt, str) else prompt
        seed = self._reseed(self._part_number, seat, step) if self._reseed else self.seed
        return Question(self.recorder, model, call, prompt, read, seed, self._failures)


def _label_odds(labels: Sequence[str], reply: Reply, _: int) -> dict[str, float]:
    if reply.first_token is None:
        if not reply.texts[0] and not reply.cut:
            raise Unreadable("it was empty")
        raise no_logprobs()
    odds = dict.fromkeys(labels, 0.0)
    for token, probability in reply.first_token.items():
        word = token.strip(' \n"*(').casefold()
        # A long label may start with a piece of a word; that counts only if it starts no other label.
        meant = [label for label in labels if label.casefold() == word]
        if not meant and word not in ("", "a", "i"):  # those two are words, not pieces
            meant = [label for label in labels if label.casefold().startswith(word)]
        if len(meant) == 1:
            odds[meant[0]] += probability
    if not any(odds.values()):
        raise Unreadable(f"it must start with one of {', '.join(labels)}")
    if (mass := sum(odds.values())) < _LEAST_MASS:
        raise Unreadable(
            f"it must start with one of {', '.join(labels)}, which held a probability of {mass:.0e}"
        )
    return odds
