"""Paired differences whose interval, p-value and verdict say the same thing."""

import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import attrs

from beacof._display import Displayed
from beacof._stats.intervals import ALPHA, Bounds, Sample, widened
from beacof._stats.paired import holm, sign_flip_p

_NOISE = 1e-12  # what rounding leaves of two equal means
_HALVINGS = 40


@attrs.frozen(repr=False)
class Comparison(Displayed):
    """`a` minus `b`, over the `n` cases that both have; in a population, repeats.

    It is `clear` exactly when `p_holm` is under 0.05, and exactly when `ci95` excludes zero.
    """

    metric: str
    a: str
    b: str
    difference: float
    ci95: tuple[float, float] | None
    n: int
    p: float
    p_holm: float
    clear: bool
    verdict: str
    level: float = 1 - ALPHA
    """The interval's own confidence level: 0.95, or more to allow for the rest of its family."""

    def __repr__(self) -> str:
        difference, *ends = self.figures()
        interval = f" [{', '.join(ends)}]" * bool(ends)
        return f"<Comparison of {self.metric}, {self.a} − {self.b}: {difference}{interval}, {self.verdict}>"

    @classmethod
    def among(
        cls,
        metric: str,
        scores: Mapping[str, Mapping[str, float]],
        pairs: Iterable[tuple[str, str]],
        bounds: Bounds | None = None,
    ) -> list["Comparison"]:
        """Test these pairs as one family. `scores` has each side's value for each case."""
        return tested([Contrast.of(metric, a, b, scores[a], scores[b], bounds) for a, b in pairs])

    def reversed(self) -> Self:
        """`b` minus `a`."""
        ci95 = self.ci95 and (0 - self.ci95[1], 0 - self.ci95[0])
        return attrs.evolve(self, a=self.b, b=self.a, difference=0 - self.difference, ci95=ci95)

    def figures(self, decimals: int = 3, scale: float = 1) -> list[str]:
        """The difference and any interval's ends, with more decimals if a clear one would seem to reach 0."""
        values = [scale * value for value in (self.difference, *(self.ci95 or ()))]
        while self.clear and not all(round(value, decimals) for value in values):
            decimals += 1
        return [_signed(value, decimals) for value in values]


class Comparisons(list[Comparison], Displayed):
    """A list that a notebook shows as one table."""


def _signed(value: float, decimals: int) -> str:
    if not round(value, decimals):
        return f"{0:.{decimals}f}"
    return f"{value:+.{decimals}f}" if abs(value) < 1e15 else f"{value:+.3e}"


class Contrast(NamedTuple):
    """A comparison that is yet to be tested."""

    metric: str
    a: str
    b: str
    gaps: Sequence[float]
    bounds: Bounds | None
    """Of a gap."""
    design_effect: float

    @classmethod
    def of(
        cls,
        metric: str,
        a: str,
        b: str,
        first: Mapping[str, float],
        second: Mapping[str, float],
        bounds: Bounds | None,
        design_effect: float = 1,
    ) -> Self:
        if not (gaps := [value - second[case] for case, value in first.items() if case in second]):
            raise ValueError(f"{a} and {b} have no case in common.")
        either_way = bounds and (bounds[0] - bounds[1], bounds[1] - bounds[0])
        return cls(
            metric, a, b, [gap if abs(gap) > _NOISE else 0.0 for gap in gaps], either_way, design_effect
        )


def tested(family: Sequence[Contrast]) -> list[Comparison]:
    """With Holm's correction, which keeps the chance of any false alarm in the family to 5%."""
    p_values = [_p_value(contrast) for contrast in family]
    adjusted = holm(p_values)
    # Where Holm's steps end, every clear p-value is under this and no other is.
    alpha = ALPHA / max(1, sum(p_holm >= ALPHA for p_holm in adjusted))
    rows = []
    for contrast, p, p_holm in zip(family, p_values, adjusted, strict=True):
        metric, a, b, gaps, *_ = contrast
        mean, clear, ci95 = statistics.fmean(gaps), p_holm < ALPHA, None
        if len(gaps) > 1:
            low, high = _interval(Sample.of(gaps, contrast.bounds), alpha, contrast.design_effect)
            # An interval holds every value that its tests accept, and the permutation test has a say on zero.
            ci95 = (low, high) if clear else (min(low, 0.0), max(high, 0.0))
        verdict = f"{a if mean > 0 else b} is higher" if clear else "no clear difference"
        rows.append(Comparison(metric, a, b, mean, ci95, len(gaps), p, p_holm, clear, verdict, 1 - alpha))
    return rows


def _interval(sample: Sample, alpha: float, design_effect: float) -> Bounds:
    return widened(sample.interval(alpha), sample.mean, sample.bounds, design_effect)


def _p_value(contrast: Contrast) -> float:
    """The least level at which both the permutation test and the interval rule out zero."""
    p = sign_flip_p(contrast.gaps, contrast.design_effect)
    if p == 1:
        return p
    sample = Sample.of(contrast.gaps, contrast.bounds)

    def rules_out_zero(alpha: float) -> bool:
        low, high = _interval(sample, alpha, contrast.design_effect)
        return low > 0 or high < 0

    if rules_out_zero(p):
        return p
    too_low, enough = p, 1.0
    for _ in range(_HALVINGS):
        middle = math.sqrt(too_low * enough)
        too_low, enough = (too_low, middle) if rules_out_zero(middle) else (middle, enough)
    return enough
