"""Baselines without a discussion: one answer, a vote of independent answers, and no model at all."""

import json
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from beacof._calls.asking import NoReading
from beacof._calls.fields import Field
from beacof._debate.discussion import Discussion
from beacof._debate.protocols.interface import BELIEF_SETTINGS, Outcome, Protocol, Shape, needs_decision
from beacof._debate.speech import speaking
from beacof._errors import InputError
from beacof._scenario.case import Case
from beacof._scenario.study import Study
from beacof._theory.voting import plurality


async def _alone(discussion: Discussion, count: int) -> list[dict[str, Any]]:
    """The usable ones of `count` independent decisions, by the judge or else by the models in turn."""
    episode, debate = discussion.episode, discussion._debate
    if fields := debate.ruling(episode):
        instruction, models = debate.judge, [episode.judge_model]
    else:
        instruction, models = "Answer the question.", list(episode.models)
        # Reasons come first, as in a speech, so that the baseline is not denied its thinking.
        fields = {"reason": Field.text("a few sentences", 600), "answer": Field.choice(episode.case.options)}

    async def decide(index: int) -> dict[str, Any] | NoReading:
        model = models[index % len(models)]
        heat = speaking(episode, model) if count > 1 else 0.0
        try:
            prompt = discussion.prompt(instruction)
            return await episode.ask(prompt, fields, model=model, seat=f"voter_{index + 1}", temperature=heat)
        except NoReading as error:
            episode.note(str(error))
            return error

    decisions = await episode.gather(*map(decide, range(count)))
    usable = [decision for decision in decisions if isinstance(decision, dict)]
    if not usable and debate.ruling(episode) and isinstance(decisions[0], NoReading):
        raise decisions[0]
    return usable


async def _single(discussion: Discussion) -> Outcome:
    return next(iter(await _alone(discussion, 1)), {"answer": None})


async def _vote(discussion: Discussion) -> Outcome:
    episode = discussion.episode
    decisions = await _alone(discussion, episode.settings.votes)
    outcome: dict[str, Any] = {}
    for name in discussion._debate.ruling(episode) or ["answer"]:
        values = [decision[name] for decision in decisions]
        if values and isinstance(values[0], list):
            outcome[name] = _commonest_items(
                Counter(_key(item) for value in values for item in value), values
            )
        else:
            winner = plurality(((_key(value), 1) for value in values), episode.rng("vote", name))
            outcome[name] = json.loads(winner) if winner else None
    return outcome


def _key(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def _commonest_items(tally: Counter[str], lists: Sequence[list[Any]]) -> list[Any]:
    """The most frequent items, as many as a list usually has."""
    size = statistics.median_low(map(len, lists))
    return [json.loads(item) for item in sorted(tally, key=lambda item: (-tally[item], item))[:size]]


def constant_for(study: Study[Any], case: Case) -> dict[str, Any]:
    """Field by field, the most common gold value among the other cases."""

    def fields(gold: Any) -> Mapping[str, Any]:
        return gold if isinstance(gold, Mapping) else {} if gold is None else {"answer": gold}

    def tally(value: Any) -> Counter[str]:
        return Counter(map(_key, value if isinstance(value, list) else [value]))

    if "constant" not in study._scratch:
        counted = study._scratch.setdefault("constant", {})
        for other in study.all_cases:
            for name, value in fields(other.gold).items():
                counts, lists = counted.setdefault(name, (Counter(), []))
                counts.update(tally(value))
                lists += [value] if isinstance(value, list) else []
    own, outcome = fields(case.gold), {}
    for name, (counts, lists) in study._scratch["constant"].items():
        others, lists = counts - tally(own[name]) if name in own else counts, list(lists)
        if own.get(name) in lists:
            lists.remove(own[name])
        commonest = _commonest_items(others, lists or [[None]])
        outcome[name] = commonest if lists else next(iter(commonest), None)
    return outcome


async def _constant(discussion: Discussion) -> Outcome:
    episode = discussion.episode
    outcome, fields = dict(episode.setup["constant"]), list(discussion._debate.ruling(episode))
    if len(fields) == 1 and list(outcome) == ["answer"]:  # a bare gold value is the verdict's one field
        return {fields[0]: outcome["answer"]}
    if not outcome.keys() >= set(fields):
        raise InputError(f"The protocol constant needs gold values for {', '.join(fields)}, by name.")
    return outcome


def _needs_golds(shape: Shape) -> str | None:
    return needs_decision(shape) or (
        None if shape.golds > 1 else "it needs two or more cases with gold answers"
    )


_UNUSED = (*BELIEF_SETTINGS, "rounds", "topology", "words", "sentences", "decide")
SINGLE = Protocol(_single, needs_decision, ignores=(*_UNUSED, "votes", "temperature"), seatless=True)
VOTE = Protocol(_vote, needs_decision, ignores=_UNUSED, seatless=True)
CONSTANT = Protocol(_constant, _needs_golds, ignores=SINGLE.ignores, seatless=True)
