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


def worth_of_actions(start: Start, means: Sequence[float]) -> dict[str, float]:
    return expected_payoffs(start.game, dict(zip(start.game, means[-len(start.game) :], strict=True)))
