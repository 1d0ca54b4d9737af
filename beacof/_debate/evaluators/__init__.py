"""Evaluators, which turn a speech into evidence. Each is a function of the turn and the discussion."""

import inspect
from collections.abc import Awaitable, Callable, Mapping

import anyio

from beacof._debate.conversation import Conversation
from beacof._debate.evaluators import classifier, json, nli, probe
from beacof._debate.meta import SEAT, reader
from beacof._debate.settings import later_setting
from beacof._errors import unknown
from beacof._functions import Named, names_in
from beacof._json import from_plain
from beacof._scenario.records import Turn
from beacof._theory.network import Evaluation

EVALUATORS: Mapping[str, Callable[[Turn, Conversation], Awaitable[Evaluation]]] = {
    "json": json.evaluate,
    "probe": probe.evaluate,
    "nli": nli.evaluate,
}


def check_evaluator(chosen: str | Named, default: object) -> None:
    """Before any call is paid for: its name must be known, and its classifier must load."""
    if callable(chosen):
        return
    if chosen not in (known := ["auto", *EVALUATORS]):
        raise unknown("evaluator", chosen, [*known, *names_in(default)])
    if chosen == "nli":
        classifier.load()


class DefaultEvaluator:
    """It follows the reader. Where that is left open, a self-hosted model is probed if it can be."""

    def __init__(self) -> None:
        self._probing: bool | None = None
        self._deciding = anyio.Lock(fast_acquire=True)

    async def __call__(self, turn: Turn, discussion: Conversation) -> Evaluation:
        episode = discussion.episode
        if episode.settings.reader == "auto" and reader(episode) == "json":
            if self._probing is None:
                async with self._deciding:
                    if self._probing is None:
                        self._probing = await probe.suits(episode)
            if self._probing:
                return await probe.evaluate(turn, discussion, at_once=True)
        return await EVALUATORS[reader(episode)](turn, discussion)


async def evaluate(turn: Turn, discussion: Conversation, default: DefaultEvaluator) -> Evaluation:
    """By the run's evaluator. What a function of the user's gives is recorded, and replayed."""
    episode = discussion.episode
    evaluator = later_setting(episode.settings, "evaluator", EVALUATORS)
    if not isinstance(evaluator, Named):
        return await (default if evaluator == "auto" else EVALUATORS[evaluator])(turn, discussion)

    async def compute() -> Evaluation:
        given = evaluator(turn, discussion)
        return checked(await given if inspect.isawaitable(given) else given, discussion)

    step = f"evaluate {turn.round} {turn.speaker}"
    given = [turn.text, evaluator.code, *filter(None, [evaluator.values])]
    result = await episode.runtime.asker.remember(evaluator, SEAT, step, given, compute)
    return from_plain(result, Evaluation)


def checked(given: object, discussion: Conversation) -> Evaluation:
    if not isinstance(given, Evaluation):
        raise TypeError(f"evidence must be a beacof.Evaluation, not {given!r:.60}")
    return given.checked(discussion.debate.dimensions)
