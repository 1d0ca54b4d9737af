"""Weighted plurality."""

import random
from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def plurality(ballots: Iterable[tuple[T | None, float]], rng: random.Random) -> T | None:
    """The answer with most weight; `rng` breaks ties. Blank ballots (None) do not count."""
    tally: dict[T, float] = defaultdict(float)
    for answer, weight in ballots:
        if answer is not None:
            tally[answer] += weight
    if not tally:
        return None
    top = max(tally.values())
    return rng.choice(sorted((answer for answer in tally if tally[answer] >= top - 1e-12), key=str))
