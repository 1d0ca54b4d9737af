"""Episodes as the report lists them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from beacof._calls.recorder import EpisodeKey
from beacof._store.store import Store


class Entry(NamedTuple):
    key: EpisodeKey
    case: str
    result: str
    error: str | None


def entries(store: Store) -> Iterator[Entry]:
    """Every episode in case order, without reading its transcript."""
    return (Entry(key, digest["case"], _result(digest), digest["error"]) for key, digest in store.digests())


def _result(digest: dict[str, Any]) -> str:
    if digest["error"]:
        return "failed"
    metrics = digest["metrics"]
    graded = [name for name in ("accuracy", *metrics) if name in metrics and name.endswith("accuracy")]
    if not graded:
        return "done"
    # An episode that is judged more than once can lie in between.
    grade = metrics[graded[0]]
    return "right" if grade >= 1 else "wrong" if grade <= 0 else "partly right"
