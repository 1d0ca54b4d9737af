"""A Gaussian belief with forgetting (Fang et al. 2026)."""

import math
from collections.abc import Iterable, Sequence
from typing import Self

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

Vector = NDArray[np.float64]
PRECISION_FLOOR = 1e-12
SCALE = 0.25  # the standard deviation of one score at precision 1


def _vector(values: ArrayLike) -> Vector:
    try:
        vector = np.array(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Expected numbers, got {values!r}.") from error
    vector.flags.writeable = False
    return vector


def _checked(name: str, vector: Vector, size: int, high: float = 1.0) -> list[float]:
    if vector.shape != (size,):
        raise ValueError(f"{name} needs {size} values, one for each dimension; got shape {vector.shape}.")
    values: list[float] = vector.tolist()
    if not all(0 <= value <= high and value != math.inf for value in values):
        raise ValueError(f"{name} must be finite and lie in [0, {high:g}]; got {values}.")
    return values


@attrs.frozen
class Belief:
    """What one agent thinks of another: a mean in [0, 1] and a precision for each dimension."""

    dimensions: tuple[str, ...] = attrs.field(converter=tuple[str, ...])
    mean: Vector = attrs.field(converter=_vector, eq=attrs.cmp_using(eq=np.array_equal), hash=False)
    precision: Vector = attrs.field(converter=_vector, eq=attrs.cmp_using(eq=np.array_equal), hash=False)

    def __attrs_post_init__(self) -> None:
        size = len(self.dimensions)
        if not size or len(set(self.dimensions)) != size:
            raise ValueError(f"A belief needs one or more distinct dimensions; got {self.dimensions}.")
        _checked("mean", self.mean, size)
        _checked("precision", self.precision, size, math.inf)

    @classmethod
    def prior(cls, dimensions: Iterable[str], mean: float = 0.5, precision: float = 0.5) -> Self:
        """The belief before any evidence."""
        if isinstance(dimensions, str):
            raise ValueError(f"dimensions must be a list of names, such as [{dimensions!r}].")
        names = tuple(dimensions)
        return cls(names, [mean] * len(names), [precision] * len(names))

    def update(self, scores: ArrayLike, confidence: ArrayLike, forgetting: float = 0.6) -> Self:
        """The belief after one evaluation. A smaller `forgetting` discounts the past faster."""
        given = _checked("scores", _vector(scores), len(self.dimensions))
        weights = _checked("confidence", _vector(confidence), len(self.dimensions))
        if not 0 < forgetting <= 1:
            raise ValueError(f"forgetting must lie in (0, 1]; got {forgetting}.")
        after = updated(self.mean.tolist(), self.precision.tolist(), given, weights, forgetting)
        return type(self)(self.dimensions, *after)


def updated(
    means: Sequence[float],
    precisions: Sequence[float],
    scores: Sequence[float],
    weights: Sequence[float],
    forgetting: float,
) -> tuple[list[float], list[float]]:
    """The rule itself. Plain floats beat NumPy at this size, and this runs for every speech."""
    moved = []
    for mean, precision, score, weight in zip(means, precisions, scores, weights, strict=True):
        step = weight / max(precision + weight, PRECISION_FLOOR) * (score - mean)
        moved.append(min(max(mean + step, min(mean, score)), max(mean, score)))
    return moved, [
        forgetting * precision + weight for precision, weight in zip(precisions, weights, strict=True)
    ]


def advantage_of(peer: tuple[list[float], list[float]], own: tuple[list[float], list[float]]) -> float:
    """The chance that the peer is more capable than oneself, from each belief's means and precisions."""
    (peer_mean, peer_variance), (own_mean, own_variance) = _capability(*peer), _capability(*own)
    spread = math.sqrt(2 * (peer_variance + own_variance))
    return 0.5 * math.erfc((own_mean - peer_mean) / spread)


def _capability(means: list[float], precisions: list[float]) -> tuple[float, float]:
    size = len(means)
    variance = sum(1 / max(precision, PRECISION_FLOOR) for precision in precisions)
    return sum(means) / size, SCALE**2 * variance / size**2
