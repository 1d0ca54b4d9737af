"""Textbook dynamics, which call no model. Each plays one round on the opinions, in place."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from beacof._population.network import Network

Dynamic = Callable[[list[float], Sequence[bool], Network, int], None]
"""It takes the opinions, who is committed, the network, and the seed from which the round's pairs come."""
BOTH = 0.5


def voter(opinions: list[float], committed: Sequence[bool], network: Network, seed: int) -> None:
    """The first of a pair takes the second's opinion (Holley and Liggett 1975)."""
    for first, second in zip(*network.round(seed), strict=True):
        if not committed[first]:
            opinions[first] = opinions[second]


def degroot(opinions: list[float], committed: Sequence[bool], network: Network, seed: int) -> None:
    """All at once move halfway to their neighbours' mean (DeGroot 1974), so each counts by its degree."""
    before = np.array(opinions)
    opinions[:] = np.where(committed, before, (before + network.neighbours_mean(before)) / 2).tolist()


def minimal(opinions: list[float], committed: Sequence[bool], network: Network, seed: int) -> None:
    """The minimal naming game (Baronchelli et al. 2006), where an opinion is one of two names or `BOTH`."""
    coins = (np.random.default_rng(seed + 1).random(network.size) < 0.5).tolist()
    for speaker, hearer, coin in zip(*network.round(seed), coins, strict=True):
        known = opinions[speaker]
        name = float(coin if known == BOTH else known > BOTH)
        if opinions[hearer] == BOTH or (opinions[hearer] > BOTH) == name:
            for person in (speaker, hearer):
                if not committed[person]:
                    opinions[person] = name
        elif not committed[hearer]:
            opinions[hearer] = BOTH


RULES: Mapping[str, Dynamic] = {"voter": voter, "degroot": degroot, "minimal": minimal}
