"""Belief-driven choice between cooperating and competing (Fang et al. 2026)."""

import functools
import inspect
from collections.abc import Awaitable, Mapping
from typing import Any

import attrs

from beacof._calls.fields import Field
from beacof._calls.text import title
from beacof._debate.agent import Agent
from beacof._debate.discussion import Discussion
from beacof._debate.meta import MetaAgent, Outlook, meta_agent
from beacof._debate.protocols.interface import Protocol
from beacof._scenario.records import BeliefState, Mechanism, Turn
from beacof._tasks import finish_all, gather
from beacof._theory.game import STRATEGIES, Strategy
from beacof._theory.network import BeliefNetwork, Evaluation, Observer
from beacof._theory.policies import POLICIES, Situation
from beacof._theory.utilities import RoundUtilities

_STRATEGY = Field.group({"strategy": Field.choice(STRATEGIES)})


async def _play(discussion: Discussion, learns: bool) -> None:
    episode, settings = discussion.episode, discussion.episode.settings
    episode._mechanism = mechanism = _mechanism(discussion)
    minds = BeliefNetwork.prior(mechanism.observers, mechanism.dimensions)
    meta, outlook = meta_agent(discussion), None
    may_stop = learns and settings.early_stop and not episode.setup.get("equal_rounds")
    for round in discussion.rounds:
        outlook = outlook or await meta.coordinate(round)
        reasons = await _choose(discussion, minds, outlook, round)
        evaluations: dict[str, Evaluation] = {}
        # Evaluations run beside the next speech, and the last beside the next round's coordination.
        async with finish_all() as start:
            speeches = (
                _speech(discussion, agent, round, reasons[agent.name], learns) for agent in discussion.agents
            )
            together = await gather(*speeches) if discussion._debate.simultaneous else None
            for seat in range(len(discussion.agents)):
                turn = together[seat] if together else await next(speeches)
                if learns:
                    start(_evaluate(discussion, meta, turn, evaluations))
            surely_more = round < settings.rounds and not (may_stop and minds.settled(within=1))
            outlook = await meta.coordinate(round + 1) if surely_more else None
        minds = minds.after(evaluations) if learns else minds
        episode._beliefs += (states := belief_states(minds, round))
        episode._watcher.beliefs(states)
        if may_stop and minds.settled():
            break
    discussion.weights.update(minds.weights())


def _mechanism(discussion: Discussion) -> Mechanism:
    settings = discussion.episode.settings

    def observer(agent: Agent) -> Observer:
        names = ("prior_mean", "prior_precision", "forgetting")
        own = {name: getattr(settings if getattr(agent, name) is None else agent, name) for name in names}
        return Observer(discussion._hears[agent.name], **own)

    return Mechanism(
        dimensions=tuple(discussion._debate.dimensions),
        observers={agent.name: observer(agent) for agent in discussion.agents},
        game=discussion._debate.game,
        policy=settings.policy,
        forecast=settings.forecast,
        choice_temperature=settings.choice_temperature,
        seed=str(discussion.episode._seed),
    )


def belief_states(minds: BeliefNetwork, round: int) -> list[BeliefState]:
    return [
        BeliefState(
            round=round,
            observer=observer,
            subject=subject,
            mean=dict(zip(belief.dimensions, belief.mean.tolist(), strict=True)),
            precision=dict(zip(belief.dimensions, belief.precision.tolist(), strict=True)),
        )
        for observer, held in minds.beliefs.items()
        for subject, belief in held.items()
        if subject != observer
    ]


async def _choose(
    discussion: Discussion, minds: BeliefNetwork, outlook: Outlook, round: int
) -> dict[str, dict[str, Any]]:
    """Each agent's strategy, with the reasons that its turn will carry."""
    episode, settings = discussion.episode, discussion.episode.settings
    heat = settings.choice_temperature if settings.forecast == "equilibrium" else None
    reckoning = RoundUtilities.of(discussion._debate.game, minds, outlook.payoffs, outlook.forecasts, heat)
    policy = episode._functions.get(settings.policy) or POLICIES[settings.policy]
    situations = [
        Situation(
            agent=(name := agent.name),
            round=round,
            payoffs=reckoning.payoffs[name],
            expected_utilities=reckoning.utilities(name),
            beliefs={peer: minds.beliefs[name][peer] for peer in reckoning.advantages[name]},
            advantages=reckoning.advantages[name],
            forecasts={peer: reckoning.forecasts[peer] for peer in reckoning.advantages[name]},
            last_played={turn.speaker: turn.strategy for turn in discussion.heard_by(agent) if turn.strategy},
            rng=episode.rng("choice", round, name),
            choice_temperature=settings.choice_temperature,
            ask_model=functools.partial(_ask_model, discussion, agent),
        )
        for agent in discussion.agents
    ]
    chosen: dict[str, Any] = {situation.agent: policy(situation) for situation in situations}
    if pending := {name: choice for name, choice in chosen.items() if inspect.isawaitable(choice)}:
        chosen |= zip(pending, await gather(*pending.values()), strict=True)
    for choice in chosen.values():
        if choice not in STRATEGIES:
            raise ValueError(f"the policy {settings.policy} returned {choice!r}, which is not a Strategy")
    played = {name: Strategy(choice) for name, choice in chosen.items()}
    return {
        situation.agent: {
            "strategy": played[situation.agent],
            "payoffs": situation.payoffs,
            "forecast": reckoning.forecasts[situation.agent],
            "advantages": situation.advantages,
            "expected_utilities": situation.expected_utilities,
            "residual": reckoning.residual,
            **reckoning.hindsight(situation.agent, played),
        }
        for situation in situations
    }


async def _ask_model(discussion: Discussion, agent: Agent, situation: Situation) -> Strategy:
    """The paper's way to choose: the agent's model is shown the numbers."""

    def listed(values: Mapping[Any, float]) -> str:
        return ", ".join(f"{name} {value:.2f}" for name, value in values.items())

    agent = discussion._debate.cast(discussion.episode, agent, situation.round)
    lines = [f"You are {title(agent.name)}. {agent.role} {agent.private}".strip()]
    lines.append(f"Your payoffs, from 0 to 10: {listed(situation.payoffs)}.")
    for peer, belief in situation.beliefs.items():
        means = listed(dict(zip(belief.dimensions, belief.mean.tolist(), strict=True)))
        lines.append(f"You rate {title(peer)}: {means}. They may play: {listed(situation.forecasts[peer])}.")
    lines.append("Choose how to treat the others this round: cooperate, coopete (some of both) or compete.")
    prompt = discussion.prompt("\n".join(lines), discussion.heard_by(agent))
    step = f"choose {situation.round}"
    said = await discussion.episode.ask(
        prompt, _STRATEGY, model=agent.model or "", seat=agent.name, step=step
    )
    return Strategy(said["strategy"])


def _speech(
    discussion: Discussion, agent: Agent, round: int, why: dict[str, Any], learns: bool
) -> Awaitable[Turn]:
    # One strategy cannot tell several peers apart, so the speaker is also told whom it rates.
    trust = why["advantages"] if learns and round > 1 and len(why["advantages"]) > 1 else {}
    rated = ", ".join(f"{title(peer)} {p:.0%}" for peer, p in trust.items())
    instruction = f"The chance that each argues better than you: {rated}." if rated else ""
    reasons = {key: value for key, value in why.items() if key != "strategy"}
    return discussion._speak(agent, round, instruction, why["strategy"], reasons=reasons, trust=trust)


async def _evaluate(discussion: Discussion, meta: MetaAgent, turn: Turn, into: dict[str, Evaluation]) -> None:
    into[turn.speaker] = evaluation = await meta.evaluate(turn)
    turns = discussion.episode._turns
    place = next(index for index, other in enumerate(turns) if other is turn)
    turns[place] = attrs.evolve(turn, evaluation=evaluation)


BEACOF = Protocol(functools.partial(_play, learns=True), ignores=("votes",))
NO_BELIEF = Protocol(
    functools.partial(_play, learns=False), equal_rounds=True, ignores=("forgetting", "votes")
)
