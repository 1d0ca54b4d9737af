"""The stage game, and what each strategy is worth in it."""

import enum
import math
from collections.abc import Iterable, Mapping, Sequence

import attrs


class Strategy(enum.StrEnum):
    """How an agent treats the others in a round. Tables follow this order."""

    COOPERATE = "cooperate"
    COOPETE = "coopete"
    COMPETE = "compete"


STRATEGIES = tuple(Strategy)
ByStrategy = Mapping[Strategy, float]
Matrix = tuple[tuple[float, ...], ...]


def _table(rows: Iterable[Iterable[float]]) -> Matrix:
    table = tuple(tuple(map(float, row)) for row in rows)
    if [len(row) for row in table] != [3, 3, 3] or not all(math.isfinite(x) for row in table for x in row):
        raise ValueError("A stage game's table needs 3 rows of 3 finite numbers.")
    return table


@attrs.frozen
class StageGame:
    """What each strategy (row) earns against a peer's (column), when the peer is stronger or weaker."""

    strong: Matrix = attrs.field(default=((2, 2, 2), (1, 1, 1), (-1, -1.5, -3)), converter=_table)
    weak: Matrix = attrs.field(default=((-3, -2, -2), (0, 0, 0.5), (2, 1.5, 0)), converter=_table)


def expected_utilities(
    game: StageGame, payoffs: ByStrategy, peers: Sequence[tuple[float, ByStrategy]]
) -> dict[Strategy, float]:
    """Each strategy's worth, given for every peer heard its advantage and its forecast play."""
    utilities = {}
    for own, strong, weak in zip(STRATEGIES, game.strong, game.weak, strict=True):
        earned = sum(
            forecast[theirs] * (p * strong[column] + (1 - p) * weak[column])
            for p, forecast in peers
            for column, theirs in enumerate(STRATEGIES)
        )
        utilities[own] = payoffs[own] + (earned / len(peers) if peers else 0.0)
    return utilities


def softmax(utilities: ByStrategy, temperature: float) -> dict[Strategy, float]:
    best = max(utilities.values())
    weights = {strategy: math.exp((utilities[strategy] - best) / temperature) for strategy in STRATEGIES}
    total = sum(weights.values())
    return {strategy: weight / total for strategy, weight in weights.items()}
