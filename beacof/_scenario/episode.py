"""What a scenario's code holds while it plays one case."""

import contextlib
import itertools
import random
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from typing import Any, Generic, Unpack

import attrs
from typing_extensions import TypeVar

from beacof._calls.asker import Asker, CallOptions, Fields, on_branch
from beacof._calls.outside import name_of, plain, run_once
from beacof._calls.parts import Parts
from beacof._calls.question import Prompt
from beacof._calls.text import read_speech
from beacof._events.kinds import Message, ToolCall
from beacof._events.log import EventLog
from beacof._events.mechanism import Inheritance
from beacof._evidence.losses import Losses
from beacof._models.spec import ModelSpec
from beacof._scenario.attachments import Attachments
from beacof._scenario.case import CaseView
from beacof._scenario.watcher import Watcher
from beacof._seeds import generator
from beacof._tasks import WeightedLimit, finish_all

S = TypeVar("S", default=Any)
T = TypeVar("T")


@attrs.define(eq=False)
class Runtime:
    """What the engine gives an episode."""

    asker: Asker
    watcher: Watcher
    usual_gold: Callable[[], dict[str, Any]]
    """Field by field, the most common gold value among the other cases."""
    inherited: Inheritance | None = None
    parts: Parts | None = None
    attached: Attachments = attrs.field(factory=Attachments)
    agents_at_once: WeightedLimit | None = None
    losses: Losses = attrs.field(factory=Losses)
    log: EventLog = attrs.field(factory=EventLog)
    edit: Callable[[Message], Message] | None = None
    """In a branch, what every speech passes through before anyone hears it."""


@attrs.define(kw_only=True, eq=False)
class Episode(Generic[S]):
    """One case under one arm. Every model call goes through it, so that it is recorded and replayed."""

    case: CaseView
    arm: str
    repeat: int
    settings: S
    setup: Mapping[str, Any]
    models: Sequence[str]
    meta_model: str
    judge_model: str
    runtime: Runtime
    """Internal."""

    def spec(self, model: str) -> ModelSpec:
        """A model's table in `--config`: its `temperature`, `family`, `size` and so on."""
        return self.runtime.asker.spec(model)

    def embedded(self, model: str) -> bool:
        """Whether a model runs inside this process. To ask whether it is small, see `spec(model).small`."""
        return self.runtime.asker.recorder.pool.model(model).kind == "local"

    def rng(self, *purpose: object) -> random.Random:
        """A new generator that depends on the seed, the case, the repeat and `purpose`, but not the arm."""
        return generator(self.runtime.asker.seed, *purpose)

    def note(self, text: str) -> None:
        """Keep a remark with the episode's record."""
        self.runtime.asker.recorder.note(text)

    async def gather(self, *works: Awaitable[T]) -> list[T]:
        """Await all at once. If one fails the others still finish, so that no paid reply is lost."""
        return await self.runtime.asker.gather(*works)

    @contextlib.asynccontextmanager
    async def background(self) -> AsyncIterator[Callable[[Awaitable[Any]], None]]:
        """Under `async with ... as start`, what `start` is given runs beside the block, which awaits it."""
        fork, numbers = self.runtime.asker.fork("&"), itertools.count()
        async with finish_all() as start:
            yield lambda work: start(on_branch(f"{fork}.{next(numbers)}", work))

    def call(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Awaitable[Any]:
        """Do work outside any model, such as a search. Its result is stored, so `resume` never repeats it.

        The arguments and the result must be what JSON can hold. An error is raised, and is not stored.
        """
        asker, log, name = self.runtime.asker, self.runtime.log, name_of(function)
        arguments = plain({**{str(n): one for n, one in enumerate(args, 1)}, **kwargs})
        work = run_once(asker, "scenario", f"call{asker.branch()}", name, function, arguments, args, kwargs)
        number = log.hold()

        async def logged() -> Any:
            result = (await work).result
            log.put(
                number, ToolCall(round=0, author="", tool=name, arguments=arguments, result=plain(result))
            )
            return result

        return logged()

    def say(self, prompt: str | Prompt, **how: Unpack[CallOptions]) -> Awaitable[str]:
        """Ask for free text. Like `ask` and `probe`, it raises `ModelError` after three unusable replies."""
        seat = how.get("seat", "model")
        return self.runtime.asker.question(
            prompt, lambda reply, i: read_speech(reply.texts[i], seat, (), i in reply.cut), how
        ).one()

    def ask(
        self, prompt: str | Prompt, fields: Fields, **how: Unpack[CallOptions]
    ) -> Awaitable[dict[str, Any]]:
        """Ask for these fields, as JSON."""
        return self.runtime.asker.structured(prompt, fields, how).one()

    def sample(
        self, prompt: str | Prompt, fields: Fields, n: int, **how: Unpack[CallOptions]
    ) -> Awaitable[list[dict[str, Any] | None]]:
        """Ask `n` times, in one request where the server allows. An unusable sample is None."""
        return self.runtime.asker.structured(prompt, fields, how).many(n)

    def probe(
        self, prompt: str | Prompt, labels: Sequence[str], **how: Unpack[CallOptions]
    ) -> Awaitable[dict[str, float]]:
        """The probability that the reply starts with each label. What is left went to other words."""
        return self.runtime.asker.probe(prompt, labels, how).one()
