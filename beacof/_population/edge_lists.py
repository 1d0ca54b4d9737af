"""Reading a network that the user brings: an edge-list file, a list of pairs or a NetworkX graph."""

import contextlib
import csv
import math
import os
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypedDict

from beacof._data.decoding import read_text
from beacof._data.header import find, fold
from beacof._data.limits import located, printable, quote
from beacof._errors import InputError, unknown

SHAPES = ("complete", "ring", "small-world", "scale-free", "random")
_ENDS = (
    (
        "source|from|src|u|i|node1|id1|person1|ego|sender",
        "target|to|dst|v|j|node2|id2|person2|alter|receiver",
    ),
    ("a|nodea|fromid|sourceid|fromnodeid", "b|nodeb|toid|targetid|tonodeid"),
)
_WEIGHT = "weight|weights|w|strength|value|count"
_ATTRIBUTES = re.compile(r"\s*(\{.*\})\s*$")  # as NetworkX writes them
_COMMENT = re.compile(r"\s*(?:%|sep=|#(?!\w+[,;\t ]+#))")  # but not a tie between two hashtags
_HEADER_OR_TIE = (
    "this could be a header or a tie, since no other line has its names. Begin with source,target"
)
Tie = tuple[str, str, float]


class EdgeList(TypedDict):
    nodes: list[str]
    ties: list[tuple[int, int, float]]
    """Two positions in `nodes`, and a weight."""


def read_network(given: Any) -> EdgeList | None:
    """None for a shape that is drawn for each repeat."""
    if isinstance(given, str | os.PathLike):
        if given in SHAPES:
            return None
        if not (path := Path(given).expanduser()).exists():
            raise unknown("network or edge-list file", str(given), SHAPES)
        return _joined([], _in_text(read_text(path), printable(path)))
    if hasattr(given, "adj"):
        return _joined(map(str, given.nodes), (_tie(edge) for edge in given.edges(data="weight", default=1)))
    if hasattr(given, "iloc"):  # a data frame
        named = all(isinstance(column, str) for column in given.columns)
        return _joined([], _in_text(given.to_csv(index=False, header=named), "network"))
    if not isinstance(given, list | tuple):
        raise InputError("`network` must be a shape's name, a file, a NetworkX graph or a list of pairs.")
    square = all(isinstance(row, list | tuple) and len(row) == len(given) for row in given)
    if square and len(given) > 1 and all(row[n] == 0 for n, row in enumerate(given)):
        raise InputError("`network` looks like an adjacency matrix. Pass networkx.from_numpy_array of it.")
    return _joined([], map(_tie, given))


def _tie(edge: Any) -> Tie:
    match edge:
        case [first, second, *rest] if (
            len(rest) < 2 and (weight := _weight(str(next(iter(rest), 1)))) is not None
        ):
            return str(first), str(second), weight
    raise InputError(f"A tie is two people and perhaps a weight of 0 or more, not {edge!r:.60}.")


def _weight(text: str) -> float | None:
    with contextlib.suppress(ValueError):
        if 0 <= (weight := float(text.replace(",", "."))) < math.inf and not re.fullmatch(
            r"[1-9]\d*,\d{3}", text
        ):
            return weight
    return None


def _joined(nodes: Iterable[str], ties: Iterable[Tie]) -> EdgeList:
    """Ties run both ways, and one that is given twice has the mean of its weights."""
    known, weights = dict.fromkeys(nodes), defaultdict(list)
    for first, second, weight in ties:
        known[first] = known[second] = None
        if first != second:
            weights[min(first, second), max(first, second)].append(weight)
    names = sorted(known, key=int) if all(map(str.isdecimal, known)) else list(known)
    places = {name: place for place, name in enumerate(names)}
    means = ((sorted((places[a], places[b])), sum(own) / len(own)) for (a, b), own in weights.items())
    if not (kept := sorted((a, b, weight) for (a, b), weight in means if weight)):
        raise InputError("The network has no tie between two people.")
    return {"nodes": names, "ties": kept}


def _in_text(text: str, file: str) -> Iterator[Tie]:
    if not (lines := _rows(text)):
        raise InputError(f"{file}: the file has no ties.")
    (first, second, weight), rows = _columns(lines, file)
    if len({len(cells) for _, cells in rows[:1000]} - {2, 3}) and (first, second, weight) == (0, 1, -1):
        number = next(number for number, cells in rows if len(cells) not in (2, 3))
        raise located(
            file, f"line {number}", "write two people and perhaps a weight, or add a header source,target"
        )
    for number, cells in rows:
        ends = [re.sub(r"^(\d+)\.0$", r"\1", cells[at]) for at in (first, second) if at < len(cells)]
        if len(ends) < 2 or not all(ends) or (weight == -1 and len(cells) > 3):
            raise located(file, f"line {number}", "a tie needs two people, and may have a weight")
        at = 2 if weight == -1 else weight
        written = cells[at] if at is not None and at < len(cells) else ""
        if (strength := _weight(written or "1")) is None:
            raise located(
                file, f"line {number}", f"the weight {quote(written)} is not a plain number of 0 or more"
            )
        if weight == -1 and strength > 1e8:
            raise located(
                file,
                f"line {number}",
                f"{quote(written)} looks like a time. Add a header, such as source,target,time",
            )
        yield ends[0], ends[1], strength


def _rows(text: str) -> list[tuple[int, list[str]]]:
    lines = [(n, line.strip(" ")) for n, line in enumerate(text.split("\n"), 1) if line.strip(" \t,;")]
    lines = [(n, line) for n, line in lines if not _COMMENT.match(line)]
    bare = [_ATTRIBUTES.sub("", line) for _, line in lines]
    mark = next((mark for mark in "\t;,|" if 2 * sum(mark in line for line in bare) > len(bare)), " ")
    rows = []
    for (number, line), own in zip(lines, bare, strict=True):
        own = own.replace("\t", " ") if mark == " " else own
        cells = [cell.strip() for cell in next(csv.reader([own], delimiter=mark, skipinitialspace=True), [])]
        if stated := re.search(r"\{.*'weight': ([^,}]+).*\}\s*$", line):
            cells = [*cells[:2], stated[1]]
        while cells and not cells[-1]:
            cells.pop()
        rows.append((number, cells))
    return rows


def _columns(
    rows: Sequence[tuple[int, list[str]]], file: str
) -> tuple[tuple[int, int, int | None], Sequence[tuple[int, list[str]]]]:
    """Where the two ends and the weight are (-1: third, if anywhere), and the rows that are not a header."""
    uses = Counter(cell for _, cells in rows for cell in cells[:2])
    for skipped, (_, cells) in enumerate(rows[:10], 1):  # titles may stand above the header
        names = [fold(cell) for cell in cells]
        for one, other in _ENDS:
            if (first := find(one, names)) and (second := find(other, names)):
                body = [row for row in rows[skipped:] if row[1] != cells]
                # People may be called a and b.
                if len(first) > 1 or not any({*cells[:2]} & {*own[:2]} for _, own in body):
                    weight = names.index(named) if (named := find(_WEIGHT, names)) else None
                    if (
                        weight is None
                        and len(names) == 3
                        and all(names)
                        and body
                        and _weight(body[0][1][-1]) is not None
                    ):
                        warnings.warn(
                            f"{file}: no column is called weight, so all ties count alike.", stacklevel=1
                        )
                    return (names.index(first), names.index(second), weight), body
    (number, top), rest = rows[0], rows[1:]
    numbered = all(re.fullmatch(r"\d+(\.0)?", cell) for _, cells in rest for cell in cells[:2])
    # pandas calls columns without names 0, 1 and 2.
    if rest and top in (["0", "1"], ["0", "1", "2"]) and uses["0"] == uses["1"] == 1:
        raise located(file, f"line {number}", _HEADER_OR_TIE)
    if rest and len(top) in (2, 3) and not any(uses[cell] > 1 or cell[:1].isdecimal() for cell in top[:2]):
        if numbered or (len(top) == 3 and _weight(top[2]) is None):
            return (0, 1, -1), rest
        raise located(file, f"line {number}", _HEADER_OR_TIE)
    return (0, 1, -1), rows
