"""A review inside someone else's loop."""

import functools
import itertools
import os
import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import anyio
import anyio.to_thread
import attrs
import orjson

from beacof._calls.usage import Usage
from beacof._data.decoding import read_blocks, read_text
from beacof._data.logs.fields import text_of
from beacof._errors import InputError, ModelError, StopRun
from beacof._events.kinds import Message
from beacof._evidence.evaluator import Evaluator, check_evaluator
from beacof._evidence.losses import Losses
from beacof._evidence.meta import MetaAgent
from beacof._json import to_json
from beacof._plan.models import Models
from beacof._plan.options import prepare
from beacof._plan.plan import RunOptions
from beacof._review.settings import ReviewSettings
from beacof._review.thread import DIMENSIONS, Check, Thread
from beacof._run.service import Service, ignore
from beacof._scenario.case import Case
from beacof._scenario.scenario import Scenario
from beacof._seeds import derive
from beacof._store.files import write_whole
from beacof._theory.belief import Belief

_FORMAT = 1
_CONVERSATIONS = 1000  # those whose words are kept. The one that has been silent longest is forgotten.
_SAVED = ("forgetting", "prior_mean", "prior_precision")


@attrs.frozen(kw_only=True)
class Verdict:
    """What a monitor made of one message."""

    unsupported: tuple[str, ...] = ()
    """Its sentences that report what neither the task nor its speaker's sources bear out."""
    scores: Mapping[str, float] = attrs.field(factory=dict)
    """`truth`, from 0 to 1. A message with nothing to check has none."""
    passed_on: Mapping[str, str] = attrs.field(factory=dict)
    """The sentences that it has only a peer's word for, each with that peer. They cost it no trust."""
    error: str = ""
    """Why it could not be checked. It is then no evidence, for or against."""
    usage: Usage = attrs.field(factory=Usage)


def _is_monitor(file: Path) -> bool:
    """An empty file, such as a temporary one, holds nothing to lose."""
    return file.is_file() and next(read_blocks(file, 12), b"")[:11] in (b"", b'{"monitor":')


class _Watching(Scenario[ReviewSettings]):
    """What reads a monitor's options."""

    name, Settings, cases = "Monitor", ReviewSettings, (Case(""),)


class Monitor(Service):
    """Checks what agents say as they say it, and keeps a belief about each by its name.

    Under `async with`, call `observe`. Under a plain `with`, call `observe_blocking`, from any thread.
    """

    _noun, _made = "monitor", "beacof.Monitor(...)"

    def __init__(self, model: Any = None, *, task: str = "", **options: Any) -> None:
        """`task` is what every speaker may draw on. The options are those of `review`, such as `api_base`."""
        super().__init__()
        self._prepared = prepared = prepare(_Watching(), None, {"model": model, **options})
        plan, self._task = prepared.plan, text_of(task)
        arm, *others = plan.arms(ReviewSettings, lambda _: (), prepared.functions).values()
        if others or len(plan.design.model) > 1:
            raise InputError("A monitor takes one model, and one value for each setting.")
        self._settings: ReviewSettings = arm.settings
        self._model = plan.design.meta_model or plan.design.model[0]
        self._evaluator = Evaluator(self._settings.evaluator, Losses())
        self._beliefs: dict[str, Belief] = {}
        self._threads = OrderedDict[Hashable, Thread]()
        self._numbers, self._in_order, self._saving = itertools.count(1), anyio.Lock(), threading.Lock()

    def _needs(self) -> tuple[Models, Iterable[str], RunOptions]:
        check_evaluator(self._settings.evaluator, None)
        models = Models(self._prepared.plan, self._prepared.functions, ignore, None)
        models.check([self._model])
        return models, [self._model], self._prepared.plan.operation

    async def observe(
        self, speaker: str, text: str, sources: Any = (), *, task: str = "", conversation: Hashable = None
    ) -> Verdict:
        """Check a message against the task, and the `sources` that its speaker has had in this conversation.

        A source is a text, or anything that a tool returns. `task` adds to the conversation's task.
        """
        if not isinstance(speaker, str) or not speaker.strip() or not isinstance(text, str):
            raise InputError(
                f"observe takes a speaker's name and a text, not {speaker!r:.40} and {text!r:.40}."
            )
        asker = self._asker(derive(self._prepared.plan.design.seed, number := next(self._numbers)))
        meta = MetaAgent(asker, self._model, self._settings.reader)
        message = Message(round=1, author=text_of(speaker), number=number, text=text_of(text))
        found = [*sources] if isinstance(sources, list | tuple) else [sources]
        async with self._in_order:  # in a thread, since indexing a long result takes a while
            check = await anyio.to_thread.run_sync(
                self._heard, conversation, message, found, task, meta.small
            )
        try:
            evaluation = await check.run(self._evaluator, meta)
        except (ModelError, StopRun) as error:
            return Verdict(error=str(error), usage=asker.recorder.usage)
        if evaluation is None:
            return Verdict(error=" ".join(sorted(asker.recorder.notes)), usage=asker.recorder.usage)
        if (score := evaluation.scores.get("truth")) is not None:
            weight, forgetting = evaluation.confidence["truth"], self._settings.forgetting
            self._beliefs[message.author] = self._belief(speaker).update([score], [weight], forgetting)
        return Verdict(
            unsupported=evaluation.unsupported,
            scores=evaluation.scores,
            passed_on=evaluation.passed_on,
            usage=asker.recorder.usage,
        )

    def _heard(
        self, conversation: Hashable, message: Message, found: list[Any], task: str, small: bool
    ) -> Check:
        self._threads[conversation] = thread = self._threads.pop(conversation, None) or Thread(small)
        if len(self._threads) > _CONVERSATIONS:
            self._threads.popitem(last=False)
        for part in (self._task, task):
            thread.add(text_of(part))
        for source in found:
            thread.add(text_of(source), message.author)
        return thread.say(message)

    def observe_blocking(
        self, speaker: str, text: str, sources: Any = (), *, task: str = "", conversation: Hashable = None
    ) -> Verdict:
        """`observe`, for code that is not async."""
        return self._blocking(
            functools.partial(self.observe, speaker, text, sources, task=task, conversation=conversation)
        )

    def _belief(self, speaker: str) -> Belief:
        prior = Belief.prior(DIMENSIONS, self._settings.prior_mean, self._settings.prior_precision)
        return self._beliefs.get(text_of(speaker), prior)

    def trust(self, speaker: str) -> float:
        """From 0 to 1. One who has not been checked has the prior, 0.5."""
        return float(self._belief(speaker).mean[0])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Keep the beliefs in a file, for `load`. It holds no words, and nothing about the model."""
        with self._saving:
            held = {name: [one.mean[0], one.precision[0]] for name, one in dict(self._beliefs).items()}
            settings = {name: getattr(self._settings, name) for name in _SAVED}
            saved = to_json({"monitor": _FORMAT, "settings": settings, "beliefs": held})
            write_whole(Path(path), saved, "monitor", _is_monitor)

    @classmethod
    def load(cls, path: str | os.PathLike[str], model: Any = None, **options: Any) -> Self:
        """A monitor with the beliefs that `save` kept. Give the model and its options again."""
        try:
            saved = orjson.loads(read_text(Path(path)))
            if saved["monitor"] > _FORMAT:
                raise InputError(f"{path} was saved by a later version of beacof. Upgrade to read it.")
            settings = {name: saved["settings"][name] for name in _SAVED}
            beliefs = {name: Belief([*DIMENSIONS], [m], [p]) for name, (m, p) in saved["beliefs"].items()}
        except InputError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError):
            raise InputError(f"{path} is not a file that Monitor.save wrote.") from None
        monitor = cls(model, **settings | options)
        monitor._beliefs = beliefs
        return monitor
