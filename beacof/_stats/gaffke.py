"""Gaffke's interval for a bounded mean (Gaffke 2005; Learned-Miller and Thomas 2019).

Each end is a quantile of the mean under uniformly random weights, with one more value at that end's bound.
It is Clopper and Pearson's interval where values are 0 or 1, and lowering a value never raises an end.
"""

import functools
from collections import Counter
from collections.abc import Sequence

import numpy as np

_STEP = 0.1
_MOST_LEVELS = 1000


def gaffke(shares: Sequence[float]) -> tuple[float, float]:
    """The 95% interval for the mean of values from 0 to 1."""
    if len(counts := Counter(shares)) > _MOST_LEVELS:
        counts = Counter(round(share, 3) for share in shares)
    mirrored = ((1 - share, count) for share, count in counts.items())
    return _lower(tuple(sorted(counts.items()))), 1 - _lower(tuple(sorted(mirrored)))


@functools.lru_cache(maxsize=4096)
def _lower(tally: tuple[tuple[float, int], ...]) -> float:
    from scipy.optimize import brentq

    values, counts = np.array([*tally, (0, 1)], dtype=np.float64).T
    mean, size = float(np.average(values, weights=counts)), counts.sum()
    if (deviation := float(np.sqrt(counts @ (values - mean) ** 2 / (size * (size + 1))))) < 1e-12:
        return 0.0
    frequencies = np.exp(np.arange(-22, 16, _STEP)) / (deviation * size)

    def excess(bound: float) -> float:
        """The chance that the weighted mean is under `bound`, less 2.5%, by Imhof's (1961) integral."""
        terms = np.outer(frequencies, values - bound)
        waves = np.sin(np.arctan(terms) @ counts) * np.exp(-np.log1p(terms**2) @ counts / 2)
        return float(0.475 - waves.sum() * _STEP / np.pi)

    return float(brentq(excess, max(mean - 6.3 * deviation, 0.0), mean, xtol=1e-12))
