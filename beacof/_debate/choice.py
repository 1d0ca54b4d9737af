"""Choosing strategies: each agent's situation is put to the run's policy."""

import functools
import inspect
from collections.abc import Mapping
from typing import Any

from beacof._agents.agent import Agent
from beacof._calls.fields import Field
from beacof._calls.text import title
from beacof._debate.conversation import Conversation
from beacof._debate.coordinators import Stakes
from beacof._events.kinds import StrategyChoice
from beacof._tasks import gather
from beacof._theory.game import STRATEGIES, Strategy
from beacof._theory.policies import POLICIES, Situation
from beacof._theory.utilities import RoundUtilities
from beacof._trust.network import BeliefNetwork

_STRATEGY = Field.group({"strategy": Field.choice(STRATEGIES)})


async def choose(
    discussion: Conversation, network: BeliefNetwork, stakes: Stakes, round: int
) -> list[StrategyChoice]:
    episode, settings = discussion.episode, discussion.episode.settings
    temperature = settings.choice_temperature if settings.forecast == "equilibrium" else None
    advantages = {
        name: {peer: chance for peer, chance in network.advantages(name).items() if peer in stakes.payoffs}
        for name in stakes.payoffs
    }
    utilities = RoundUtilities.of(
        discussion.debate.game, advantages, stakes.payoffs, stakes.forecasts, temperature
    )
    policy = settings.policy if callable(settings.policy) else POLICIES[settings.policy]
    situations = [
        Situation(
            agent=(name := agent.name),
            round=round,
            payoffs=utilities.payoffs[name],
            expected_utilities=utilities.utilities(name),
            beliefs=network.about_peers(name),
            advantages=utilities.advantages[name],
            forecasts={peer: utilities.forecasts[peer] for peer in utilities.advantages[name]},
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
    return [
        StrategyChoice(
            round=round,
            author=(name := situation.agent),
            strategy=played[name],
            payoffs=utilities.payoffs[name],
            forecast=utilities.forecasts[name],
            advantages=utilities.advantages[name],
            expected_utilities=dict(situation.expected_utilities),
            residual=utilities.residual,
            **utilities.hindsight(name, played)._asdict(),
        )
        for situation in situations
    ]


async def _ask_model(discussion: Conversation, agent: Agent, situation: Situation) -> Strategy:
    """The paper's way to choose: the agent's model is shown the numbers."""

    def listed(values: Mapping[Any, float]) -> str:
        return ", ".join(f"{name} {value:.2f}" for name, value in values.items())

    agent = discussion.as_cast(agent, situation.round)
    lines = [f"You are {title(agent.name)}. {agent.role} {agent.private} {agent.orders}".strip()]
    lines += filter(None, [discussion.known_to(agent)])
    lines.append(f"Your payoffs, from 0 to 10: {listed(situation.payoffs)}.")
    for peer, belief in ((peer, situation.beliefs[peer]) for peer in situation.forecasts):
        means = listed(dict(zip(belief.dimensions, belief.mean.tolist(), strict=True)))
        lines.append(f"You rate {title(peer)}: {means}. They may play: {listed(situation.forecasts[peer])}.")
    lines.append("Choose how to treat the others this round: cooperate, coopete (some of both) or compete.")
    prompt = discussion.prompt("\n".join(lines), discussion.heard_by(agent), agent.name)
    step = f"choose {situation.round}"
    said = await discussion.episode.ask(
        prompt, _STRATEGY, model=agent.model or "", seat=agent.name, step=step
    )
    return Strategy(said["strategy"])
