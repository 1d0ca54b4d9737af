"""The look-ups in a run's store that only the report needs."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from beacof._runs.store import Key, Store

GRADED_BY = ("accuracy", "charge_accuracy")


class Entry(NamedTuple):
    """An episode as the list shows it."""

    key: Key
    case: str
    result: str
    error: str | None


class Reader(Store):
    def entries(self) -> Iterator[Entry]:
        """Every episode in case order, without reading its transcript."""
        for position, arm, repeat, text in self._scan("position, arm, repeat, digest"):
            digest = orjson.loads(text)
            yield Entry(Key(position, arm, repeat), digest["case"], _result(digest), digest["error"])

    def episode(self, key: Key) -> dict[str, Any] | None:
        """None if a run in progress has dropped it since it was listed."""
        rows = self._run("SELECT body FROM episodes WHERE position = ? AND arm = ? AND repeat = ?", *key)
        return orjson.loads(rows[0][0]) if rows else None

    def case(self, position: int) -> dict[str, Any] | None:
        rows = self._run("SELECT body FROM cases WHERE position = ?", position)
        return orjson.loads(rows[0][0]) if rows else None


def _result(digest: dict[str, Any]) -> str:
    if digest["error"]:
        return "failed"
    grade = next((digest["metrics"][name] for name in GRADED_BY if name in digest["metrics"]), None)
    if grade is None:
        return "done"
    # An episode that is judged more than once can lie in between.
    return "right" if grade >= 1 else "wrong" if grade <= 0 else "partly right"
