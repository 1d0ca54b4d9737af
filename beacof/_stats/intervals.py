"""Means with 95% intervals. Repeats of one case are averaged first, so they cannot narrow an interval."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import attrs

from beacof._stats.gaffke import gaffke

Observation = tuple[str, int, float]
"""A case's id, the repeat, and the value."""
Bounds = tuple[float, float]
ALPHA = 0.05
_NO_SPREAD = 1e-12
_LASTING_LUCK = 0.5  # benchmarks/calibration.py shows that it is enough


@attrs.frozen
class Estimate:
    """A mean over `n` cases. One case gives no interval, and one repeat no `sd`."""

    mean: float
    ci95: tuple[float, float] | None
    n: int
    sd: float | None = None
    """The standard deviation of the mean from one repeat to the next."""

    @classmethod
    def of(
        cls, observations: Iterable[Observation], bounds: Bounds | None = None, *, design_effect: float = 1
    ) -> Self:
        """Estimate from (case, repeat, value) triples. Give `bounds` for a rate or another bounded score.

        `design_effect` multiplies the variance, where the cases are not independent.
        """
        rows = list(observations)
        values = list(means_by((case, value) for case, _, value in rows).values())
        if not values:
            raise ValueError("An estimate needs at least one observation.")
        repeats = list(means_by((str(repeat), value) for _, repeat, value in rows).values())
        sd = _deviation(repeats) if len(repeats) > 1 else None
        # Scores that pile up at a bound hide the rare case at the other.
        skewed = 2 * sum(value in (bounds or ()) for _, _, value in rows) >= len(rows)
        mean, ci95 = statistics.fmean(values), _interval(values, bounds, skewed)
        return cls(mean, ci95 and widened(ci95, mean, bounds, design_effect), len(values), sd)

    def __str__(self) -> str:
        interval = f" [{self.ci95[0]:.2f}, {self.ci95[1]:.2f}]" if self.ci95 else ""
        return f"{self.mean:.2f}{interval}"


def design_effect_of(revealed: Sequence[bool]) -> float:
    """Of an arm with a memory, given whether it was told the gold of each episode.

    Luck in what it learns lasts, so its mean varies more than its cases show. The fewer golds it is told,
    the more cases each one bears on.
    """
    return 1 + _LASTING_LUCK * (len(revealed) / sum(revealed) if any(revealed) else 1)


def widened(interval: Bounds, mean: float, bounds: Bounds | None, design_effect: float) -> Bounds:
    if design_effect == 1:
        return interval
    low, high = (mean + (end - mean) * math.sqrt(design_effect) for end in interval)
    least, most = bounds or (low, high)
    return max(low, least), min(high, most)


def means_by(pairs: Iterable[tuple[str, float]]) -> Mapping[str, float]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return {key: math.fsum(group) / len(group) for key, group in groups.items()}


def _deviation(values: Sequence[float]) -> float:
    """`statistics.stdev` works in fractions, which is many times slower, and squares can overflow."""
    mean = statistics.fmean(values)
    return math.hypot(*(value - mean for value in values)) / math.sqrt(len(values) - 1)


class Sample(NamedTuple):
    """What an interval needs to know of two or more values."""

    n: int
    mean: float
    deviation: float
    bounds: Bounds | None

    @classmethod
    def of(cls, values: Sequence[float], bounds: Bounds | None) -> Self:
        return cls(len(values), statistics.fmean(values), _deviation(values), bounds)

    def interval(self, alpha: float = ALPHA) -> Bounds:
        """It misses the true mean with chance `alpha`."""
        from scipy.special import stdtrit

        n, mean, deviation, bounds = self
        t = float(stdtrit(n - 1, 1 - alpha / 2))
        if bounds is None:
            return mean - t * deviation / math.sqrt(n), mean + t * deviation / math.sqrt(n)
        low, span = bounds[0], bounds[1] - bounds[0]
        rate = min(max((mean - low) / span, 0.0), 1.0)
        if deviation < _NO_SPREAD:
            # Cases that all agree show no spread, but a share of unseen cases could lie at either bound.
            unseen = 1 - (alpha / 2) ** (1 / n)
            return low + span * rate * (1 - unseen), low + span * (rate + unseen * (1 - rate))
        # Wilson's interval, at the number of yes/no trials that would give the variance observed.
        stretch = t**2 * (deviation / span) ** 2 / (n * max(rate * (1 - rate), 1e-12))
        centre = (rate + stretch / 2) / (1 + stretch)
        half = math.sqrt(stretch * rate * (1 - rate) + stretch**2 / 4) / (1 + stretch)
        return low + span * max(centre - half, 0.0), low + span * min(centre + half, 1.0)


def _interval(values: list[float], bounds: Bounds | None, skewed: bool) -> Bounds | None:
    if len(values) < 2:
        return None
    sample = Sample.of(values, bounds)
    if bounds and skewed and bounds[0] >= 0 and sample.deviation >= _NO_SPREAD:
        low, span = bounds[0], bounds[1] - bounds[0]
        shares = [min(max((value - low) / span, 0.0), 1.0) for value in values]
        if any(0 < share < 1 for share in shares):
            start, end = _between_trials(shares)
            return low + span * start, low + span * end
    return sample.interval()


def _between_trials(shares: list[float]) -> tuple[float, float]:
    """Gaffke's interval, held between those of the shares rounded down and up, so that the two kinds join."""
    down, up = (
        _interval([float(rounded(share)) for share in shares], (0, 1), False) or (0, 1)
        for rounded in (math.floor, math.ceil)
    )
    start, end = (
        min(max(own, least), most) for own, least, most in zip(gaffke(shares), down, up, strict=True)
    )
    return start, end
