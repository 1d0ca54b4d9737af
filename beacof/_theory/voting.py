"""Weighted plurality."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

T = TypeVar("T")
TIED = "the vote was tied, and the seed broke the tie"
_TIE = 1e-12


def plurality(
    ballots: Iterable[tuple[T | None, float]], rng: random.Random, note: Callable[[str], object] = str
) -> T | None:
    """The answer with most weight. `rng` breaks a tie, and `note` is told. Blanks (None) do not count."""
    tally: dict[T, float] = defaultdict(float)
    for answer, weight in ballots:
        if answer is not None:
            tally[answer] += weight
    if not tally:
        return None
    top = max(tally.values())
    if len(leading := sorted((answer for answer in tally if tally[answer] >= top - _TIE), key=str)) > 1:
        note(TIED)
    return rng.choice(leading)


def still_needed(weights: Mapping[str, float], votes: Mapping[str, T | None]) -> list[str]:
    """The fewest of the heaviest members yet to vote who could settle it, and none once it is settled."""
    tally: dict[T, float] = defaultdict(float)
    for name, answer in votes.items():
        if answer is not None:
            tally[answer] += weights[name]
    first, second, *_ = *sorted(tally.values(), reverse=True), 0.0, 0.0
    rest = sorted((name for name in weights if name not in votes), key=lambda name: -weights[name])
    lead = first - second - sum(weights[name] for name in rest)
    for count, name in enumerate(rest):
        if lead > _TIE:
            return rest[:count]
        lead += 2 * weights[name]
    return rest
