"""A two-player game with its own actions, and the best response to a belief about the other player."""

import math
import random
from collections.abc import Mapping

Payoffs = Mapping[str, Mapping[str, float]]
"""What a player earns, by its own action and then the other's."""
HEED, IGNORE = "heed", "ignore"
RELIABLE, UNRELIABLE = "reliable", "unreliable"


def check_payoffs(payoffs: Payoffs) -> None:
    rows = payoffs.values() if isinstance(payoffs, Mapping) else [None]
    whole = all(isinstance(row, Mapping) and row.keys() == payoffs.keys() for row in rows)
    values = [value for row in payoffs.values() for value in row.values()] if whole else []
    numbers = all(isinstance(value, int | float) and math.isfinite(value) for value in values)
    if not whole or not numbers or len(payoffs) == 1 or not all(isinstance(key, str) for key in payoffs):
        raise ValueError(
            "a game gives each of two or more actions its payoff against every one of them, as in "
            '{"stag": {"stag": 4, "hare": 0}, "hare": {"stag": 3, "hare": 3}}'
        )


def heeding(caution: float) -> Payoffs:
    """Heeding a reliable speaker gains 1, heeding another loses `caution`, and ignoring costs nothing."""
    return {HEED: {RELIABLE: 1.0, UNRELIABLE: -caution}, IGNORE: {RELIABLE: 0.0, UNRELIABLE: 0.0}}


def expected_payoffs(payoffs: Payoffs, chances: Mapping[str, float]) -> dict[str, float]:
    """`chances` weigh the other's actions, and need not sum to one."""
    if not (total := sum(chances.values())):
        chances, total = dict.fromkeys(chances, 1.0), len(chances)
    return {own: sum(row[key] * chances[key] for key in row) / total for own, row in payoffs.items()}


def best_action(expected: Mapping[str, float], rng: random.Random | None = None) -> str:
    """`rng` breaks a tie. Without one, the first action wins it."""
    best = [action for action, value in expected.items() if value >= max(expected.values()) - 1e-12]
    return rng.choice(best) if rng else best[0]
