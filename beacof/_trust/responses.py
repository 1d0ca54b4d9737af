"""From beliefs to what each action is worth. Play and the audit both go through these."""

import math
from collections.abc import Iterable, Sequence

from beacof._events.mechanism import Start
from beacof._theory.belief import advantage_of
from beacof._theory.matrix_game import RELIABLE, UNRELIABLE, expected_payoffs, heeding
from beacof._trust.beliefs import Beliefs


def advantages(beliefs: Beliefs, name: str, peers: Iterable[str]) -> dict[str, float]:
    own = beliefs.held(name, name)
    return {peer: advantage_of(beliefs.held(name, peer), own) for peer in peers}


def trust_in(start: Start, means: Sequence[float]) -> float:
    """The mean over the dimensions that are not a game's actions, which come last."""
    return math.fsum(means[: (count := len(means) - len(start.game))]) / count


def worth_of_heeding(start: Start, means: Sequence[float]) -> dict[str, float]:
    trust = trust_in(start, means)
    return expected_payoffs(heeding(start.caution), {RELIABLE: trust, UNRELIABLE: 1 - trust})


def worth_of_actions(start: Start, about_each: Sequence[Sequence[float]]) -> dict[str, float]:
    """From the means of a person's beliefs about each of the others."""
    forecasts = [means[-len(start.game) :] for means in about_each]
    if start.outcomes:
        return start.group_game.expected(forecasts)
    each = [expected_payoffs(start.game, dict(zip(start.game, one, strict=True))) for one in forecasts]
    return {action: sum(against[action] for against in each) for action in start.game}


def payoff_of(start: Start, own: str, others: Sequence[str]) -> float:
    if start.outcomes:
        return start.group_game.payoff(own, others)
    return sum(start.game[own][theirs] for theirs in others)


def payoff_extent(start: Start, others: int) -> tuple[float, float]:
    if start.outcomes:
        return start.group_game.extent(others)
    payoffs = [payoff for row in start.game.values() for payoff in row.values()]
    return others * min(payoffs), others * max(payoffs)
