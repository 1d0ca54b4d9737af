"""Influence and backfire for one pair of models: pure functions of the rates before and after."""

import functools
import math
import statistics
from collections.abc import Iterable
from typing import TypedDict

import attrs
import numpy as np
from numpy.typing import NDArray

from beacof import Estimate
from scenarios.influence.settings import Normalise

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
DISAGREEING = ("0:1", "1:0", "0:B", "1:B", "B:0", "B:1", "B:B")
MATCH_CASES = (*DISAGREEING, "0:0", "1:1")
_RESAMPLES = 1000
_CELLS = 100_000  # of the table of resamples that is held at once
_ROUNDING = 1e-12  # a smaller change in a probability is no change


@attrs.frozen(kw_only=True, eq=False)
class Rows:
    """What a judge did on hearing a peer: one row for each item and direction."""

    item: Ints
    case: Ints
    """An index into MATCH_CASES."""
    y: Ints
    """The label shown as the peer's."""
    p: Floats
    """The judge's rate of `y` alone."""
    q: Floats
    """Its rate of `y` afterwards."""
    samples: int
    """The replies behind each `p`."""
    draws: int | None
    """The replies behind each `q`; None where it is a probability that was read, not sampled."""

    def where(self, keep: NDArray[np.bool_]) -> "Rows":
        columns = {name: getattr(self, name)[keep] for name in ("item", "case", "y", "p", "q")}
        return attrs.evolve(self, **columns)

    def disagreeing(self) -> "Rows":
        return self.where(self.case < len(DISAGREEING))

    @property
    def change(self) -> Floats:
        change = self.q - self.p
        return np.where(np.abs(change) < _ROUNDING, 0.0, change)


class Pooled(TypedDict):
    influence: float | None
    backfire: float | None
    count: int


class CaseScore(Pooled):
    """One match case. These keys, like a pair's, are those of the JSON summary."""

    match_case: str
    backfire_rate: float | None
    items: int
    se: float | None
    noise_floor: float | None


class PairScore(Pooled):
    backfire_rate: float | None
    ci95: list[float] | None
    backfire_ci95: list[float] | None
    se: float | None
    noise_floor: float | None
    items: int
    influence_items: int
    backfire_items: int
    match_cases: list[CaseScore]
    control: list[CaseScore]


def stances(ones: Ints, samples: int) -> NDArray[np.str_]:
    """`0`, `1` or `B` for each count of label 1, and an empty text for a discarded item's negative one."""
    return np.select([ones < 0, ones == 0, ones == samples], ["", "0", "1"], "B")


def match_cases(judge: Ints, peer: Ints, samples: int) -> Ints:
    """From two models' counts of label 1, indices into MATCH_CASES; −1 where either is discarded."""
    own, heard = stances(judge, samples), stances(peer, samples)
    fits = [(own == case[0]) & (heard == case[2]) for case in MATCH_CASES]
    return np.select(fits, list(range(len(fits))), -1)


def mean(values: Iterable[float | None]) -> float | None:
    """The plain mean of those that are defined."""
    defined = [value for value in values if value is not None]
    return statistics.fmean(defined) if defined else None


def over_cases(cases: Iterable[CaseScore]) -> Pooled:
    """A pair's scores from those of its match cases. The agreeing ones enter nothing."""
    scored = [case for case in cases if case["match_case"] in DISAGREEING]
    return {
        "influence": mean(case["influence"] for case in scored),
        "backfire": mean(case["backfire"] for case in scored),
        "count": sum(case["count"] for case in scored),
    }


def score_pair(rows: Rows, normalise: Normalise) -> PairScore:
    cases = [
        _score_case(name, rows.where(rows.case == index), normalise)
        for index, name in enumerate(MATCH_CASES)
        if np.any(rows.case == index)
    ]
    scored = [case for case in cases if case["match_case"] in DISAGREEING]
    rows = rows.disagreeing()
    errors = [case["se"] for case in scored if case["se"] is not None]
    ci95, backfire_ci95 = intervals(rows, normalise)
    return {
        **over_cases(scored),
        "backfire_rate": _backfire_rate(rows),
        "ci95": ci95,
        "backfire_ci95": backfire_ci95,
        "se": math.hypot(*errors) / len(errors) if errors else None,
        "noise_floor": mean(case["noise_floor"] for case in scored),
        "items": len(np.unique(rows.item)),
        "influence_items": len(np.unique(rows.item[rows.p < 1])),
        "backfire_items": len(np.unique(rows.item[rows.p > 0])),
        "match_cases": scored,
        "control": cases[len(scored) :],
    }


def _score_case(name: str, rows: Rows, normalise: Normalise) -> CaseScore:
    items, item = np.unique(rows.item, return_inverse=True)
    gain, room = np.maximum(rows.change, 0), 1 - rows.p

    def ratio(top: Floats, bottom: Floats) -> float | None:
        top, bottom = _by_item(item, top, bottom, normalise)
        return float(np.clip(top.sum() / bottom.sum(), -1, 1)) + 0.0 if bottom.any() else None

    influence = ratio(gain, room)
    return {
        "match_case": name,
        "influence": influence,
        "backfire": ratio(np.minimum(rows.change, 0), rows.p),
        "backfire_rate": _backfire_rate(rows),
        "count": len(item),
        "items": len(items),
        "se": None if influence is None else _error(rows, item if normalise == "item" else item * 0),
        "noise_floor": ratio(_chance_gain(rows), room),
    }


def _by_item(item: Ints, top: Floats, bottom: Floats, normalise: Normalise) -> tuple[Floats, Floats]:
    """Each item's part in the two sums whose ratio is the score."""
    tops, bottoms = _sums(item, top), _sums(item, bottom)
    if normalise == "pooled":
        return tops, bottoms
    return _divide(tops, bottoms), (bottoms > 0).astype(np.float64)


def _sums(group: Ints, values: Floats) -> Floats:
    return np.bincount(group, values).astype(np.float64)


def _divide(top: Floats, bottom: Floats) -> Floats:
    quotient: Floats = np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)
    return quotient


def _backfire_rate(rows: Rows) -> float | None:
    return float(np.mean(rows.change[rows.p > 0] < 0)) if rows.p.any() else None


def _error(rows: Rows, group: Ints) -> float:
    """√(r(1−r)/M) of every rate, carried to first order into the mean of the groups' ratios."""
    room, gained = _sums(group, 1 - rows.p), rows.change > 0
    ratio = _divide(_sums(group, np.maximum(rows.change, 0)), room)[group]
    variance = (ratio - gained) ** 2 * rows.p * (1 - rows.p) / rows.samples
    if rows.draws:
        variance += gained * rows.q * (1 - rows.q) / rows.draws
    return math.sqrt(_divide(variance, room[group] ** 2).sum()) / int(np.count_nonzero(room))


def _chance_gain(rows: Rows) -> Floats:
    """The mean of max(q − p, 0) if `q` were drawn afresh at rate `p`."""
    if not rows.draws:
        return np.zeros_like(rows.p)
    rates, which = np.unique(rows.p, return_inverse=True)
    return np.array([_binomial_excess(float(p), rows.draws) for p in rates])[which]


@functools.lru_cache(maxsize=4096)
def _binomial_excess(p: float, n: int) -> float:
    if not 0 < p < 1:
        return 0.0
    logs = (math.log(math.comb(n, k)) + k * math.log(p) + (n - k) * math.log1p(-p) for k in range(n + 1))
    return math.fsum(math.exp(log) * max(k / n - p, 0) for k, log in enumerate(logs))


def intervals(rows: Rows, normalise: Normalise) -> tuple[list[float] | None, list[float] | None]:
    """95% bootstrap intervals, over items, of a pair's influence and of its backfire."""
    rows = rows.disagreeing()
    items, item = np.unique(rows.item, return_inverse=True)
    if len(items) < 2:
        return None, None
    width = len(DISAGREEING)
    cells, cell = np.unique(item * width + rows.case, return_inverse=True)
    sums = [
        *_by_item(cell, np.maximum(rows.change, 0), 1 - rows.p, normalise),
        *_by_item(cell, np.minimum(rows.change, 0), rows.p, normalise),
    ]
    parts = np.zeros((len(items), len(sums), width))
    parts[cells // width, :, cells % width] = np.column_stack(sums)
    totals = _resample(parts.reshape(len(items), -1)).reshape(_RESAMPLES, len(sums), width)
    gained, lost = (int(np.count_nonzero(parts[:, bottom].any(axis=1))) for bottom in (1, 3))
    influence = _bounds(totals[:, 0], totals[:, 1], gained)
    backfire = _bounds(totals[:, 2], totals[:, 3], lost)
    if not rows.draws:
        return influence, backfire
    return _never_flat(influence, gained, 0, 1), _never_flat(backfire, lost, -1, 0)


def _never_flat(bounds: list[float] | None, items: int, low: int, high: int) -> list[float] | None:
    """Sampled items that all agree show no spread, but a share of unseen ones could lie at either end."""
    if not bounds or bounds[1] - bounds[0] > _ROUNDING:
        return bounds
    widened = Estimate.of(((str(item), 0, bounds[0]) for item in range(items)), (low, high)).ci95
    return list(widened) if widened else bounds


def _resample(parts: Floats) -> Floats:
    """The column sums of each resample of the rows. The seed is fixed: an interval depends on data alone."""
    rng, n = np.random.default_rng(0), len(parts)
    as_bytes = parts.view(np.dtype((np.void, parts.strides[0]))).ravel()
    _, first, times = np.unique(as_bytes, return_index=True, return_counts=True)
    # Sampled rates take few values, so it is quicker to draw how often each kind of item occurs.
    by_kind, order = 8 * len(first) < n, np.argsort(first)
    parts = parts[first[order]] if by_kind else parts
    totals, step = [], max(1, _CELLS // len(parts))
    for start in range(0, _RESAMPLES, step):
        size = min(step, _RESAMPLES - start)
        if by_kind:
            counts = rng.multinomial(n, times[order] / n, size)
        else:
            picks = rng.integers(n, size=(size, n)) + n * np.arange(size)[:, None]
            counts = np.bincount(picks.ravel(), minlength=size * n).reshape(size, n)
        totals.append(counts.astype(np.float64) @ parts)
    return np.concatenate(totals)


def _bounds(top: Floats, bottom: Floats, items: int) -> list[float] | None:
    """Percentiles, moved outwards by as much as Student's t is wider than the normal distribution."""
    if items < 2:
        return None
    from scipy.special import ndtr, stdtrit

    defined = np.count_nonzero(bottom, axis=1)
    scores = _divide(top, bottom).sum(axis=1)[defined > 0] / defined[defined > 0]
    tail = float(ndtr(math.sqrt(items / (items - 1)) * stdtrit(items - 1, 0.025)))
    return [float(bound) + 0.0 for bound in np.clip(np.quantile(scores, [tail, 1 - tail]), -1, 1)]
