"""Paired permutation tests, corrected for being several."""

from collections.abc import Sequence

import numpy as np

_FLIPS = 2**14
_MANY = 300


def sign_flip_p(differences: Sequence[float], design_effect: float = 1) -> float:
    """Two-sided p-value for "the mean difference is zero": exact up to 14 non-zero pairs, else sampled.

    `design_effect` is how many times more the sum varies than that of independent differences.
    """
    moved = np.array([value for value in differences if abs(value) > 1e-12])
    observed = abs(moved.sum()) / design_effect**0.5 - 1e-9
    if 2 ** len(moved) <= _FLIPS:
        signs = (np.arange(2 ** len(moved))[:, None] >> np.arange(len(moved)) & 1) * 2 - 1
        return float(np.mean(np.abs(signs @ moved) >= observed))
    rng = np.random.default_rng(0)
    sizes, counts = np.unique(np.abs(moved).round(12), return_counts=True)
    if len(moved) > max(_MANY, 20 * len(sizes)):  # of each size, only how many are flipped matters
        sums = sum(
            size * (2 * rng.binomial(n, 0.5, _FLIPS) - n) for size, n in zip(sizes, counts, strict=True)
        )
        return (int(np.sum(np.abs(sums) >= observed - 1e-12 * len(moved))) + 1) / (_FLIPS + 1)
    batches = (rng.integers(0, 2, (256, len(moved)), dtype=np.int8) * 2 - 1 for _ in range(_FLIPS // 256))
    extreme = sum(int(np.sum(np.abs(batch @ moved) >= observed)) for batch in batches)
    return (extreme + 1) / (_FLIPS + 1)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment, in the order given."""
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = floor = min(1.0, max(floor, (len(p_values) - rank) * p_values[index]))
    return adjusted
