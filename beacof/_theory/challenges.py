"""Where scarce checks go, given each agent's strategy and its trust in its peers."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence

import attrs

from beacof._theory.belief import Belief
from beacof._theory.game import Strategy

SPOT_CHECKS = 0.2
"""The chance that a check falls on anyone at all, so that no reputation puts its holder beyond checking."""


@attrs.frozen
class Speaker:
    """One agent's part in a round."""

    name: str
    claims: int
    """How many its speech makes."""
    answer: str | None
    strategy: Strategy | None
    trust: Mapping[str, float]
    """In each peer that it hears."""

    def challenges(self, peer: "Speaker") -> bool:
        if peer.name not in self.trust or self.strategy in (None, Strategy.COOPERATE):
            return False
        return self.strategy is Strategy.COMPETE or self.answer is None or self.answer != peer.answer


def trust_of(belief: Belief) -> float:
    """The mean over the dimensions, of which those with more evidence count for more."""
    total = belief.precision.sum()
    return float(belief.mean @ belief.precision / total if total else belief.mean.mean())


def allowance(checks: float, rng: random.Random) -> int:
    """The fraction is the chance of one more."""
    return int(checks) + (rng.random() < checks % 1)


def assign(checks: int, speakers: Sequence[Speaker], rng: random.Random) -> list[tuple[str, str | None]]:
    """For each check that is used, whose claim it falls on and who challenged it. A spot check has None.

    A check saves most where a claim may be false and yet would be believed, which is where trust is nearest
    to a half. No speech has a second check while another that is challenged has had none.
    """
    spent: Counter[str] = Counter()
    assigned: list[tuple[str, str | None]] = []
    for _ in range(min(checks, sum(one.claims for one in speakers))):
        unchecked = [one for one in speakers if spent[one.name] < one.claims]
        wanted = [
            (spent[peer.name], abs(one.trust[peer.name] - 0.5), rng.random(), peer.name, one.name)
            for one in speakers
            for peer in unchecked
            if one.challenges(peer)
        ]
        if rng.random() < SPOT_CHECKS:
            assigned.append((rng.choice(unchecked).name, None))
        elif wanted:
            assigned.append(min(wanted)[3:])
        else:
            continue
        spent[assigned[-1][0]] += 1
    return assigned
