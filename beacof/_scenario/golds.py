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


class GoldTally:
    def __init__(self, golds: Sequence[Any]) -> None:
        self._golds = [gold for gold in golds if gold is not None]
        self.fields = {name for gold in self._golds for name in _fields(gold) if len(self._golds) > 1}

    @functools.cached_property
    def _counted(self) -> Mapping[str, tuple[Counter[str], list[list[Any]]]]:
        counted: dict[str, tuple[Counter[str], list[list[Any]]]] = defaultdict(lambda: (Counter(), []))
        for gold in self._golds:
            for name, value in _fields(gold).items():
                counts, lists = counted[name]
                counts.update(_items(value))
                lists += [value] if isinstance(value, list) else []
        return dict(counted)

    def without(self, gold: Any) -> dict[str, Any]:
        """Field by field, the most common value once one case's `gold` is left out."""
        own, usual = _fields(gold), {}
        for name, (counts, lists) in self._counted.items():
            others, lists = counts - _items(own[name]) if name in own else counts, list(lists)
            if own.get(name) in lists:
                lists.remove(own[name])
            commonest = commonest_items(others, lists or [[None]])
            usual[name] = commonest if lists else next(iter(commonest), None)
        return usual


def _fields(gold: Any) -> Mapping[str, Any]:
    return gold if isinstance(gold, Mapping) else {} if gold is None else {"answer": gold}


def _items(value: Any) -> Counter[str]:
    return Counter(map(canonical, value if isinstance(value, list) else [value]))
