"""Policies: how an agent turns its situation into a strategy."""

import random
from collections.abc import Awaitable, Callable, Mapping

import attrs

from beacof._theory.belief import Belief
from beacof._theory.game import STRATEGIES, ByStrategy, Strategy, softmax


@attrs.frozen(kw_only=True)
class Situation:
    """What an agent knows when it chooses. A policy maps this to a `Strategy`, and may be async."""

    agent: str
    round: int
    payoffs: ByStrategy
    """The Meta-Agent's payoff for each strategy, from 0 to 10."""
    expected_utilities: ByStrategy
    beliefs: Mapping[str, Belief]
    """About each peer heard."""
    advantages: Mapping[str, float]
    """Each peer's chance of being the more capable."""
    forecasts: Mapping[str, ByStrategy]
    last_played: Mapping[str, Strategy]
    """What the agent and its peers played in the round before; empty in round 1."""
    rng: random.Random
    choice_temperature: float
    ask_model: Callable[["Situation"], Awaitable[Strategy]]
    """Show a situation to the agent's own model, and let it pick."""


Policy = Callable[[Situation], Strategy | Awaitable[Strategy]]


def best(utilities: ByStrategy, rng: random.Random, temperature: float) -> Strategy:
    top = max(utilities.values())
    return rng.choice([strategy for strategy in STRATEGIES if utilities[strategy] >= top - 1e-12])


def quantal(utilities: ByStrategy, rng: random.Random, temperature: float) -> Strategy:
    return rng.choices(STRATEGIES, list(softmax(utilities, temperature).values()))[0]


Rule = Callable[[ByStrategy, random.Random, float], Strategy]
COMPUTED: Mapping[str, Rule] = {"best-response": best, "quantal": quantal}
"""The policies that an audit can recompute."""


def _following(rule: Rule) -> Policy:
    return lambda situation: rule(situation.expected_utilities, situation.rng, situation.choice_temperature)


POLICIES: Mapping[str, Policy] = {
    **{name: _following(rule) for name, rule in COMPUTED.items()},
    "llm": lambda situation: situation.ask_model(situation),
}
