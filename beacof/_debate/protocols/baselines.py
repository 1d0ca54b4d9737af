"""Protocols without a discussion: one answer, a plain or weighted vote, and no model at all."""

import functools
import json
from collections import Counter
from collections.abc import Collection
from typing import Any

import attrs

from beacof._agents.agent import Agent, is_informed, note_unseated
from beacof._agents.alone import INSTRUCTION, answer_alone
from beacof._calls.asker import CallOptions
from beacof._calls.question import UNUSABLE, NoReading, Recurs
from beacof._debate.discussion import Discussion, Outcome
from beacof._debate.protocols.interface import BELIEF_SETTINGS, Protocol, Shape, needs_answers, needs_decision
from beacof._errors import InputError, ModelError
from beacof._models.human import dealt
from beacof._scenario.golds import canonical, commonest_items
from beacof._theory.voting import plurality


async def _alone(discussion: Discussion, count: int) -> list[tuple[Agent, dict[str, Any] | None]]:
    """Independent decisions, by the judge or else by the models in turn. An unusable one is None."""
    episode, debate, asker = discussion.episode, discussion.debate, discussion.episode.runtime.asker
    judged = debate.ruling(episode)
    models = [episode.judge_model] if judged else episode.models
    voters = [
        Agent(f"voter_{index + 1}", model=model)
        for index, model in zip(range(count), dealt(models), strict=False)
    ]

    async def decide(seat: str, model: str) -> dict[str, Any] | ModelError:
        temperature = asker.temperature(model, episode.settings.temperature) if count > 1 else 0.0
        how = CallOptions(model=model, seat=seat, temperature=temperature)
        recurs: Recurs = "context" if sum(voter.model == model for voter in voters) > 1 else ""
        try:
            if judged:
                return await discussion.rule(recurs, **how)
            prompt = attrs.evolve(discussion.prompt(INSTRUCTION), recurs=recurs)
            return await answer_alone(asker, episode.case, prompt, how)
        except UNUSABLE as error:
            if judged or type(error) is not NoReading:
                return error
            episode.note(str(error))
            return {"answer": None}  # it spoke, and chose nothing

    if not judged:
        note_unseated(episode, [voter.model for voter in voters])
    decisions = await episode.gather(*(decide(voter.name, voter.model or "") for voter in voters))
    if len(failures := [one for one in decisions if isinstance(one, ModelError)]) == count:
        raise failures[0]
    for failure in failures:
        asker.recorder.went_without("answers", failure)
    usable = [decision if isinstance(decision, dict) else None for decision in decisions]
    return list(zip(voters, usable, strict=True))


async def _voters(discussion: Discussion, many: bool, shown: bool = True) -> list[dict[str, Any]]:
    """The usable decisions. If they are `shown`, each voter also gets a turn."""
    judged, agents = discussion.debate.ruling(discussion.episode), discussion.agents
    if shown and not judged and any(map(is_informed, agents)):  # each answers from what it alone knows
        speeches = (discussion.speak(agent, 1, may_fail=many) for agent in (agents if many else agents[:1]))
        return [{"answer": turn.answer} for turn in await discussion.episode.gather(*speeches)]
    decisions = await _alone(discussion, discussion.episode.settings.votes if many else 1)
    for voter, decision in decisions if shown else ():
        said = decision or {}
        verdict = "; ".join(f"{name}: {_words(value)}" for name, value in said.items())
        text, answer = (verdict, None) if judged else (said.get("reason", ""), said.get("answer"))
        discussion.enter(voter, 1, text, answer, voter.model or "")
    return [decision for _, decision in decisions if decision]


def _words(value: Any) -> str:
    return ", ".join(map(_words, value)) or "none" if isinstance(value, list) else str(value)


async def _single(discussion: Discussion, shown: bool = True) -> Outcome:
    (decision,) = await _voters(discussion, False, shown)
    return decision


async def _vote(discussion: Discussion, shown: bool = True) -> Outcome:
    episode = discussion.episode
    decisions = await _voters(discussion, True, shown)
    outcome: dict[str, Any] = {}
    for name in discussion.debate.ruling(episode) or ["answer"]:
        values = [decision[name] for decision in decisions if decision[name] is not None]
        if values and isinstance(values[0], list):
            tally = Counter(canonical(item) for value in values for item in value)
            outcome[name] = commonest_items(tally, values)
        else:
            winner = plurality(
                ((canonical(value), 1) for value in values), episode.rng("vote", name), episode.note
            )
            outcome[name] = json.loads(winner) if winner else None
    return outcome


async def _ballots(discussion: Discussion) -> None:
    await _voters(discussion, True)


async def _constant(discussion: Discussion) -> Outcome:
    episode = discussion.episode
    usual = episode.setup.get("constant") or episode.runtime.usual_gold()
    fields = list(discussion.debate.ruling(episode))
    if reason := _lacking(usual, fields):
        raise InputError(f"The protocol constant has no meaning here: {reason}.")
    if episode.case.open_answer and isinstance(usual.get("answer"), list):  # some golds have aliases
        return {"answer": usual["answer"][0]}
    return {fields[0]: usual["answer"]} if fields and fields[0] not in usual else dict(usual)


def _lacking(golds: Collection[str], fields: Collection[str]) -> str | None:
    if not golds:
        return "it needs two or more cases with gold answers"
    bare = len(fields) == 1 and list(golds) == ["answer"]  # a bare gold value is the verdict's one field
    return None if bare or {*golds} >= {*fields} else f"it needs gold values for {', '.join(fields)}, by name"


def _needs_golds(shape: Shape) -> str | None:
    return needs_decision(shape) or _lacking(shape.golds, shape.verdict)


def _needs_feedback(shape: Shape) -> str | None:
    if shape.judged:
        return needs_answers(shape) or "it weighs the agents' answers, and here a judge decides"
    return needs_answers(shape) or _lacking(shape.golds, ())


_UNUSED = (*BELIEF_SETTINGS, "rounds", "topology", "words", "sentences", "decide")
SINGLE = Protocol(
    _single,
    needs_decision,
    ignores=(*_UNUSED, "votes", "temperature"),
    seatless=True,
    as_part=functools.partial(_single, shown=False),
)
VOTE = Protocol(
    _vote, needs_decision, ignores=_UNUSED, seatless=True, as_part=functools.partial(_vote, shown=False)
)
REPUTATION = Protocol(_ballots, _needs_feedback, ignores=_UNUSED, seatless=True, weighed=True)
CONSTANT = Protocol(_constant, _needs_golds, ignores=SINGLE.ignores, seatless=True)
