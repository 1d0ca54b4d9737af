"""What every row is given."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import attrs

T = TypeVar("T")


@attrs.frozen(kw_only=True)
class Bench:
    quick: bool
    repeats: int
    long_repeats: int
    """Of the measurements that take minutes each."""
    pythons: Sequence[str]
    """The interpreters in which to look for peers."""
    embedded_model: str
    baseline: Path | None

    @property
    def warm_up(self) -> int:
        """Untimed debates: one on each sample case, since some imports wait for scores that vary."""
        return self.size(12, 2)

    def size(self, full: T, quick: T) -> T:
        return quick if self.quick else full

    def repeat(self, title: str, measure: Callable[[], T], long: bool = False) -> list[T]:
        times, results = self.long_repeats if long else self.repeats, []
        for number in range(1, times + 1):
            print(f"{title}: {number} of {times}", file=sys.stderr)
            results.append(measure())
        return results
