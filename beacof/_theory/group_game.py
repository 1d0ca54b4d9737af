"""A game in which a payoff depends on one's own action and on how many of the others play each."""

import itertools
import math
import numbers
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import attrs

Counts = tuple[int, ...]
"""How many of the others play each action."""
Outcomes = list[tuple[list[int], list[float]]]
"""Each possible `Counts`, with the payoff of each own action."""
PayoffFunctions = Mapping[str, Callable[[list[str]], float]]
"""By a player's own action, its payoff given the others' actions."""
MOST_OUTCOMES = 100_000


def tabulated(functions: PayoffFunctions, size: int) -> Outcomes:
    """For groups of up to `size`, since some come out smaller. A table can be stored, and so audited."""
    actions = [*functions]
    if len(actions) < 2 or not all(map(callable, functions.values())):
        raise ValueError("a game gives each of two or more actions a function of the others' actions")
    if math.comb(size - 1 + len(actions), len(actions)) > MOST_OUTCOMES:
        raise ValueError(f"{len(actions)} actions in groups of {size} make over {MOST_OUTCOMES:,} outcomes")
    outcomes = []
    for others in (
        one for n in range(1, size) for one in itertools.combinations_with_replacement(actions, n)
    ):
        payoffs = [function([*others]) for function in functions.values()]
        if not all(isinstance(one, numbers.Real) and math.isfinite(one) for one in payoffs):
            raise ValueError(
                f"against {[*others]} the payoffs are {payoffs!r:.80}, which are not all numbers"
            )
        outcomes.append(([others.count(action) for action in actions], [*map(float, payoffs)]))
    return outcomes


@attrs.frozen(eq=False)
class GroupGame:
    actions: tuple[str, ...]
    _payoffs: Mapping[Counts, Sequence[float]]
    _extents: dict[int, tuple[float, float]] = attrs.field(factory=dict, init=False)

    def payoff(self, own: str, others: Sequence[str]) -> float:
        return self._payoffs[tuple(map(others.count, self.actions))][self.actions.index(own)]

    def extent(self, others: int) -> tuple[float, float]:
        """The least and the most that can be earned against so many."""
        if others not in self._extents:
            paid = [
                one for counts, payoffs in self._payoffs.items() if sum(counts) == others for one in payoffs
            ]
            self._extents[others] = min(paid), max(paid)
        return self._extents[others]

    def expected(self, forecasts: Sequence[Sequence[float]]) -> dict[str, float]:
        """Each of the others acts by itself. Its forecast weighs the actions, and need not sum to one."""
        chances: Mapping[Counts, float] = {(0,) * len(self.actions): 1.0}
        for weights in forecasts:
            total, after = sum(weights), defaultdict[Counts, float](float)
            for (counts, chance), (n, weight) in itertools.product(chances.items(), enumerate(weights)):
                share = weight / total if total else 1 / len(weights)
                after[(*counts[:n], counts[n] + 1, *counts[n + 1 :])] += chance * share
            chances = after
        return {
            action: math.fsum(chance * self._payoffs[counts][n] for counts, chance in chances.items())
            for n, action in enumerate(self.actions)
        }
