"""Evaluators, which turn a speech into evidence. Each is a function of the turn and the discussion."""

import inspect
from collections.abc import Awaitable, Callable, Mapping

from beacof._debate.conversation import Conversation
from beacof._debate.evaluators import json, nli, probe
from beacof._debate.meta import SEAT, reader
from beacof._debate.settings import later_setting
from beacof._json import from_plain
from beacof._scenario.records import Turn
from beacof._theory.network import Evaluation

EVALUATORS: Mapping[str, Callable[[Turn, Conversation], Awaitable[Evaluation]]] = {
    "json": json.evaluate,
    "probe": probe.evaluate,
    "nli": nli.evaluate,
}


async def evaluate(turn: Turn, discussion: Conversation) -> Evaluation:
    """By the run's evaluator. What a function of the user's gives is recorded, and replayed."""
    episode = discussion.episode
    evaluator = later_setting(episode.settings, "evaluator", EVALUATORS)
    if not callable(evaluator):
        return await EVALUATORS[reader(episode) if evaluator == "auto" else evaluator](turn, discussion)

    async def compute() -> Evaluation:
        given = evaluator(turn, discussion)
        return checked(await given if inspect.isawaitable(given) else given, discussion)

    step = f"evaluate {turn.round} {turn.speaker}"
    result = await episode.runtime.asker.remember(evaluator, SEAT, step, turn.text, compute)
    return from_plain(result, Evaluation)


def checked(given: object, discussion: Conversation) -> Evaluation:
    if not isinstance(given, Evaluation):
        raise TypeError(f"evidence must be a beacof.Evaluation, not {given!r:.60}")
    return given.checked(discussion.debate.dimensions)
