"""What the gold answers usually are, for a baseline that calls no model."""

import functools
import json
import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def commonest_items(tally: Counter[str], lists: Sequence[list[Any]]) -> list[Any]:
    """The most frequent items, as many as a list usually has."""
    size = statistics.median_low(map(len, lists))
    return [json.loads(item) for item in sorted(tally, key=lambda item: (-tally[item], item))[:size]]


class _Values:
    """One field's values over all cases. Leaving one case out takes no pass over the others."""

    def __init__(self, values: Sequence[Any]) -> None:
        self._counts = Counter(item for value in values for item in _items(value).elements())
        self._ranked = sorted(self._counts, key=lambda item: (-self._counts[item], item))
        self._sizes = sorted(len(value) for value in values if isinstance(value, list))

    def usual(self, *left_out: Any) -> Any:
        own, sizes = sum(map(_items, left_out), Counter()), self._sizes
        gone = [len(value) for value in left_out if isinstance(value, list)]
        middle = (len(sizes) - len(gone) - 1) // 2
        size = 1 if middle < 0 else sizes[middle + any(length <= sizes[middle] for length in gone)]
        leading = Counter({item: self._counts[item] for item in self._ranked[: size + len(own)]}) - own
        commonest = commonest_items(leading, [[None] * size])
        return next(iter(commonest), None) if middle < 0 else commonest


class GoldTally:
    def __init__(self, golds: Sequence[Any]) -> None:
        self._golds = [gold for gold in golds if gold is not None]
        self.fields = {name for gold in self._golds for name in _fields(gold) if len(self._golds) > 1}

    @functools.cached_property
    def _counted(self) -> Mapping[str, _Values]:
        values = defaultdict(list)
        for gold in self._golds:
            for name, value in _fields(gold).items():
                values[name].append(value)
        return {name: _Values(own) for name, own in values.items()}

    def without(self, gold: Any) -> dict[str, Any]:
        """Field by field, the most common value once one case's `gold` is left out."""
        own = _fields(gold)
        return {
            name: values.usual(own[name]) if name in own else values.usual()
            for name, values in self._counted.items()
        }


def _fields(gold: Any) -> Mapping[str, Any]:
    return gold if isinstance(gold, Mapping) else {} if gold is None else {"answer": gold}


def _items(value: Any) -> Counter[str]:
    return Counter(map(canonical, value if isinstance(value, list) else [value]))
