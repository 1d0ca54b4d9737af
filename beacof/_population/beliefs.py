"""Beliefs on the edges of a network, as arrays."""

from collections.abc import Sequence

import numpy as np

from beacof._theory.belief import updated


class EdgeBeliefs:
    """An edge gets its row with its first evidence, so a complete network costs only those who have met."""

    def __init__(self, size: int, dimensions: int, mean: float, precision: float, forgetting: float) -> None:
        self._size, self._forgetting = size, forgetting
        self._prior = [[mean] * dimensions, [precision] * dimensions]
        self._rows: dict[int, int] = {}
        self._table = np.empty((size, 2, dimensions))

    def has(self, observer: int, subject: int) -> bool:
        return observer * self._size + subject in self._rows

    def get(self, observer: int, subject: int) -> list[list[float]]:
        """The means and the precisions."""
        row = self._rows.get(observer * self._size + subject)
        return self._prior if row is None else list(self._table[row].tolist())

    def update(
        self, observer: int, subject: int, scores: Sequence[float], confidence: Sequence[float]
    ) -> tuple[list[float], list[float]]:
        means, precisions = self.get(observer, subject)
        row = self._rows.setdefault(observer * self._size + subject, len(self._rows))
        if row == len(self._table):
            self._table = np.concatenate([self._table, np.empty_like(self._table)])
        self._table[row] = after = updated(means, precisions, scores, confidence, self._forgetting)
        return after
