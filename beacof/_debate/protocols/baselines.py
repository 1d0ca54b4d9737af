"""Baselines without a discussion: one answer, a vote of independent answers, and no model at all."""

import json
from collections import Counter
from collections.abc import Collection
from typing import Any

from beacof._calls.asker import How
from beacof._calls.fields import Field
from beacof._calls.question import NoReading
from beacof._debate.discussion import Discussion, Outcome
from beacof._debate.protocols.interface import BELIEF_SETTINGS, Protocol, Shape, needs_decision
from beacof._debate.speech import speaking
from beacof._errors import InputError
from beacof._scenario.golds import canonical, commonest_items
from beacof._theory.voting import plurality


async def _answer(discussion: Discussion, how: How) -> dict[str, Any]:
    # Reasons come first, as in a speech, so that the baseline is not denied its thinking.
    options = discussion.episode.case.options
    fields = {"reason": Field.text("a few sentences", 600), "answer": Field.choice(options)}
    return await discussion.episode.ask(discussion.prompt("Answer the question."), fields, **how)


async def _alone(discussion: Discussion, count: int) -> list[dict[str, Any]]:
    """The usable ones of `count` independent decisions, by the judge or else by the models in turn."""
    episode, debate = discussion.episode, discussion.debate
    judged = debate.ruling(episode)
    models = [episode.judge_model] if judged else episode.models

    async def decide(index: int) -> dict[str, Any] | NoReading:
        model, seat = models[index % len(models)], f"voter_{index + 1}"
        temperature = speaking(episode, model) if count > 1 else 0.0
        try:
            how = How(model=model, seat=seat, temperature=temperature)
            return await (discussion.rule(**how) if judged else _answer(discussion, how))
        except NoReading as error:
            episode.note(str(error))
            return error

    decisions = await episode.gather(*map(decide, range(count)))
    usable = [decision for decision in decisions if isinstance(decision, dict)]
    if not usable and judged and isinstance(decisions[0], NoReading):
        raise decisions[0]
    return usable


async def _single(discussion: Discussion) -> Outcome:
    return next(iter(await _alone(discussion, 1)), {"answer": None})


async def _vote(discussion: Discussion) -> Outcome:
    episode = discussion.episode
    decisions = await _alone(discussion, episode.settings.votes)
    outcome: dict[str, Any] = {}
    for name in discussion.debate.ruling(episode) or ["answer"]:
        values = [decision[name] for decision in decisions]
        if values and isinstance(values[0], list):
            tally = Counter(canonical(item) for value in values for item in value)
            outcome[name] = commonest_items(tally, values)
        else:
            winner = plurality(((canonical(value), 1) for value in values), episode.rng("vote", name))
            outcome[name] = json.loads(winner) if winner else None
    return outcome


async def _constant(discussion: Discussion) -> Outcome:
    episode = discussion.episode
    usual = episode.setup.get("constant") or episode.runtime.usual_gold()
    fields = list(discussion.debate.ruling(episode))
    if reason := _lacking(usual, fields):
        raise InputError(f"The protocol constant has no meaning here: {reason}.")
    return {fields[0]: usual["answer"]} if fields and fields[0] not in usual else dict(usual)


def _lacking(golds: Collection[str], fields: Collection[str]) -> str | None:
    if not golds:
        return "it needs two or more cases with gold answers"
    bare = len(fields) == 1 and list(golds) == ["answer"]  # a bare gold value is the verdict's one field
    return None if bare or {*golds} >= {*fields} else f"it needs gold values for {', '.join(fields)}, by name"


def _needs_golds(shape: Shape) -> str | None:
    return needs_decision(shape) or _lacking(shape.golds, shape.verdict)


_UNUSED = (*BELIEF_SETTINGS, "rounds", "topology", "words", "sentences", "decide")
SINGLE = Protocol(_single, needs_decision, ignores=(*_UNUSED, "votes", "temperature"), seatless=True)
VOTE = Protocol(_vote, needs_decision, ignores=_UNUSED, seatless=True)
CONSTANT = Protocol(_constant, _needs_golds, ignores=SINGLE.ignores, seatless=True)
