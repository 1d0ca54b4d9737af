"""What a scenario's code holds while it plays one case."""

import functools
import random
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, Generic, TypedDict, TypeVar, Unpack

import attrs

from beacof._calls.asking import Prompt, Question
from beacof._calls.fields import Field
from beacof._calls.parse import read_fields
from beacof._calls.recorder import Line
from beacof._calls.text import Unreadable, read_speech
from beacof._models.interface import Reply, Request
from beacof._models.spec import ModelSpec
from beacof._models.wire import no_logprobs
from beacof._plan.plan import Design
from beacof._scenario.case import CaseView
from beacof._scenario.records import BeliefState, Mechanism, Turn
from beacof._scenario.scenario import S
from beacof._scenario.watcher import Watcher
from beacof._seeds import generator
from beacof._tasks import gather

T = TypeVar("T")
Fields = Mapping[str, Field] | Field
# Which arm of which `gather` is running. Unnamed calls are numbered within it, not in order of arrival.
_BRANCH = ContextVar("branch", default="")


async def _on_branch(branch: str, work: Awaitable[T]) -> T:
    token = _BRANCH.set(branch)
    try:
        return await work
    finally:
        _BRANCH.reset(token)


class How(TypedDict, total=False):
    """The keywords that every way of asking takes."""

    model: str
    """By default the first `--model`."""
    seat: str
    step: str
    """`seat` and `step` name the call in the record, and seed it. Give concurrent chains different steps."""
    temperature: float
    """By default 0."""
    max_tokens: int
    cue: Mapping[str, Any]
    """For `synthetic` alone: `own` and `peers` give weights by label, for its view and the pull on it."""


@attrs.define(kw_only=True, eq=False)
class Episode(Generic[S]):
    """One case under one arm. Every model call goes through it, so that it is recorded and replayed."""

    case: CaseView
    arm: str
    repeat: int
    settings: S
    setup: Mapping[str, Any]
    _design: Design
    _line: Line
    _seed: int
    _failures: int
    _functions: Mapping[str, Callable[..., Any]]
    _watcher: Watcher
    _turns: list[Turn | None] = attrs.field(factory=list, init=False)
    _beliefs: list[BeliefState] = attrs.field(factory=list, init=False)
    _mechanism: Mechanism | None = attrs.field(default=None, init=False)
    _asked: Counter[tuple[str, str]] = attrs.field(factory=Counter, init=False)

    @property
    def models(self) -> Sequence[str]:
        return self._design.model

    @property
    def meta_model(self) -> str:
        return self._design.meta_model or self.models[0]

    @property
    def judge_model(self) -> str:
        return self._design.judge_model or self.models[0]

    def spec(self, model: str) -> ModelSpec:
        """A model's table in `--config`: its `temperature`, `family`, `size` and so on."""
        return self._line.gateway.endpoint(model).spec

    def embedded(self, model: str) -> bool:
        """Whether a model runs inside this process, where it is small and every token is slow."""
        return self._line.gateway.endpoint(model).kind == "local"

    def rng(self, *purpose: object) -> random.Random:
        """A new generator that depends on the seed, the case, the repeat and `purpose`, but not the arm."""
        return generator(self._seed, *purpose)

    def note(self, text: str) -> None:
        """Keep a remark with the episode's record."""
        self._line.notes.add(text)

    async def gather(self, *works: Awaitable[T]) -> list[T]:
        """Await all at once. If one fails the others still finish, so that no paid reply is lost."""
        self._asked[place := ("gather", _BRANCH.get())] += 1
        fork = f"{place[1]}/{self._asked[place]}"
        return await gather(*(_on_branch(f"{fork}.{index}", work) for index, work in enumerate(works)))

    def say(self, prompt: str | Prompt, **how: Unpack[How]) -> Awaitable[str]:
        """Ask for free text. Like `ask` and `probe`, it raises `ModelError` after three unusable replies."""
        seat = how.get("seat", "model")
        return self._question(
            prompt, lambda reply, i: read_speech(reply.texts[i], seat, (), i in reply.cut), how
        ).one()

    def ask(self, prompt: str | Prompt, fields: Fields, **how: Unpack[How]) -> Awaitable[dict[str, Any]]:
        """Ask for these fields, as JSON."""
        return self._structured(prompt, fields, how).one()

    def sample(
        self, prompt: str | Prompt, fields: Fields, n: int, **how: Unpack[How]
    ) -> Awaitable[list[dict[str, Any] | None]]:
        """Ask `n` times, in one request where the server allows. An unusable sample is None."""
        return self._structured(prompt, fields, how).many(n)

    def probe(
        self, prompt: str | Prompt, labels: Sequence[str], **how: Unpack[How]
    ) -> Awaitable[dict[str, float]]:
        """The probability that the reply starts with each label. What is left went to other words."""
        return self._probe(prompt, labels, how).one()

    def _probe(
        self, prompt: str | Prompt, labels: Sequence[str], how: How, prefill: str = ""
    ) -> Question[dict[str, float]]:
        how = {**how, "max_tokens": 1, "cue": {**how.get("cue", {}), "labels": list(labels)}}
        return self._question(
            prompt, functools.partial(_label_odds, labels), how, logprobs=True, prefill=prefill
        )

    def _structured(
        self, prompt: str | Prompt, fields: Fields, how: How, read: Callable[[Reply, int], Any] | None = None
    ) -> Question[Any]:
        form = fields if isinstance(fields, Field) else Field.group(fields)
        if not form._parts:
            raise ValueError("Give the field a name, as in {'answer': field}.")
        prompt = Prompt(prompt) if isinstance(prompt, str) else prompt
        prompt = Prompt(f"{prompt.instruction}\nReply in JSON: {form._hint}", prompt.context, prompt.history)
        read = read or (lambda reply, i: read_fields(reply.texts[i], form, i in reply.cut))
        return self._question(prompt, read, how, schema=form.schema)

    def _question(
        self, prompt: str | Prompt, read: Callable[[Reply, int], T], how: How, **request: Any
    ) -> Question[T]:
        for name in how.keys() - How.__annotations__.keys():
            raise TypeError(f"unexpected keyword '{name}'; the keywords are {', '.join(How.__annotations__)}")
        seat, step = how.get("seat", "model"), how.get("step") or f"ask{_BRANCH.get()}"
        self._asked[seat, step] += 1
        times = self._asked[seat, step]
        sampling = {"temperature": float(how.get("temperature", 0)), "max_tokens": how.get("max_tokens", 256)}
        return Question(
            line=self._line,
            endpoint=self._line.gateway.endpoint(how.get("model") or self.models[0]),
            seat=seat,
            step=step if times == 1 else f"{step} #{times}",
            prompt=Prompt(prompt) if isinstance(prompt, str) else prompt,
            request=Request(messages=(), **sampling, **request),  # type: ignore[arg-type]
            read=read,
            seed=self._seed,
            failures=self._failures,
            hints=how.get("cue"),
        )


def _label_odds(labels: Sequence[str], reply: Reply, _: int) -> dict[str, float]:
    if reply.first_token is None:
        if not reply.texts[0]:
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
    return odds
