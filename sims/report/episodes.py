"""Choosing the episodes that fit in the file, and packing them."""

import base64
import heapq
import math
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import attrs
import orjson

from beacof._store.store import Store
from beacof._theory.belief import PRECISION_FLOOR, SCALE
from sims.report.entries import Entry, entries

LISTED = 10_000
PACKED_BYTES = 2_000_000  # keeps the file small enough to mail
UNPACKED_BYTES = 12_000_000  # keeps it quick to open
LARGEST_EPISODE = 1_500_000  # bytes of JSON, with its case
LONGEST_TEXT = 20_000
_LONGEST_LABEL = 200


@attrs.frozen
class Episodes:
    stored: int
    listed: int
    whole: int
    """How many of those listed can be opened."""
    packed: str
    """Base64 of deflated JSON Lines: the list, then each case and episode that fitted."""


def pack(store: Store) -> Episodes:
    """Take episodes in turn from each arm and result, so that a rare failure is never crowded out."""
    seen: Counter[tuple[str, str]] = Counter()
    chosen = heapq.nsmallest(LISTED, _ranked(entries(store), seen))
    listing = [_row(entry) for _, _, entry in sorted(chosen, key=lambda ranked: ranked[1])]
    rows = {order: row for row, order in enumerate(sorted(order for _, order, _ in chosen))}
    packer, cases, whole = _Packer(), set(), 0
    packer.add(orjson.dumps({"list": listing}))
    for _, order, entry in chosen:
        if packer.full:
            break
        if (record := store.episode(entry.key)) is None:
            continue
        line = {"row": rows[order], "episode": _episode(record)}
        if (position := entry.key.position) not in cases:
            line["case"] = _clipped(store.case(position))
        if len(text := orjson.dumps(line)) <= LARGEST_EPISODE:
            packer.add(text)
            cases.add(position)
            whole += 1
    return Episodes(seen.total(), len(chosen), whole, packer.finish())


def _ranked(entries: Iterable[Entry], seen: Counter[tuple[str, str]]) -> Iterator[tuple[int, int, Entry]]:
    for order, entry in enumerate(entries):
        group = entry.key.arm, entry.result
        seen[group] += 1
        yield seen[group], order, entry


def _row(entry: Entry) -> list[Any]:
    position, arm, repeat = entry.key
    error = entry.error and entry.error[:_LONGEST_LABEL]
    return [position, entry.case[:_LONGEST_LABEL], arm, repeat, entry.result, error]


class _Packer:
    def __init__(self) -> None:
        self._deflate, self._packed, self._unpacked = zlib.compressobj(3), bytearray(), 0

    @property
    def full(self) -> bool:
        return len(self._packed) >= PACKED_BYTES or self._unpacked >= UNPACKED_BYTES

    def add(self, line: bytes) -> None:
        self._unpacked += len(line)
        self._packed += self._deflate.compress(line + b"\n")

    def finish(self) -> str:
        return base64.b64encode(self._packed + self._deflate.flush()).decode()


def _episode(record: dict[str, Any]) -> dict[str, Any]:
    mechanism = record["mechanism"]
    return {
        **{name: _clipped(record[name]) for name in ("outcome", "setup", "notes", "error")},
        "metrics": record["metrics"],
        "usage": record["usage"],
        "turns": [_turn(turn) for turn in record["turns"]],
        "policy": mechanism and mechanism["policy"],
        "dimensions": list(record["beliefs"][0]["mean"]) if record["beliefs"] else [],
        "beliefs": _beliefs(record["beliefs"], mechanism["observers"] if mechanism else {}),
    }


def _turn(turn: dict[str, Any]) -> dict[str, Any]:
    return {name: _rounded(value) for name, value in turn.items() if value is not None}


def _beliefs(states: list[dict[str, Any]], observers: dict[str, Any]) -> list[dict[str, Any]]:
    """Each belief's course as [round, means, deviations], from the prior. Equal courses are stored once."""
    courses: dict[tuple[str, str], list[Any]] = {}
    for state in states:
        course = courses.setdefault((state["subject"], state["observer"]), [])
        if not course and (prior := observers.get(state["observer"])):
            size = len(state["mean"])
            course.append(_point(0, [prior["prior_mean"]] * size, [prior["prior_precision"]] * size))
        course.append(_point(state["round"], state["mean"].values(), state["precision"].values()))
    shared: dict[tuple[Any, ...], list[str]] = {}
    for (subject, observer), course in courses.items():
        shared.setdefault((subject, *course), []).append(observer)
    return [{"subject": key[0], "observers": held_by, "course": key[1:]} for key, held_by in shared.items()]


def _point(number: int, means: Iterable[float], precisions: Iterable[float]) -> tuple[Any, ...]:
    deviations = (SCALE / math.sqrt(max(precision, PRECISION_FLOOR)) for precision in precisions)
    return number, tuple(round(mean, 4) for mean in means), tuple(round(sd, 4) for sd in deviations)


def _rounded(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, 4)
    if isinstance(value, dict):
        return {name: _rounded(part) for name, part in value.items()}
    return _clipped(value)


def _clipped(value: Any) -> Any:
    if isinstance(value, str):
        extra = len(value) - LONGEST_TEXT
        return f"{value[:LONGEST_TEXT]}… [{extra:,} more characters left out]" if extra > 0 else value
    if isinstance(value, dict):
        return {name: _clipped(part) for name, part in value.items()}
    return [_clipped(part) for part in value] if isinstance(value, list) else value
