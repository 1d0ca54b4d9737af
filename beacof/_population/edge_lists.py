"""A network that the user brings, as the plan keeps it: a file, a NetworkX graph, a data frame or pairs."""

import os
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any, TypedDict

from beacof._data.limits import printable, quote
from beacof._data.networks.graph import Graph, Line, Tie, from_ties, node_name, weight_of
from beacof._data.networks.matrices import read_matrix
from beacof._data.networks.networkx_graphs import from_networkx
from beacof._data.networks.reader import from_lines, read_graph
from beacof._errors import InputError, unknown

SHAPES = ("complete", "ring", "small-world", "scale-free", "random")
_OPTION = "network"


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
        return _joined(read_graph(path), printable(path))
    if hasattr(given, "adj"):
        return _joined(from_networkx(given, _OPTION), _OPTION)
    if hasattr(given, "iloc"):
        return _joined(_from_frame(given), _OPTION)
    if not isinstance(given, list | tuple):
        raise InputError("`network` must be a shape's name, a file, a NetworkX graph or a list of pairs.")
    return _joined(_from_list(given), _OPTION)


def _from_frame(frame: Any) -> Graph:
    """Its index counts only where it has the names of the columns, as in an adjacency matrix."""
    if {*map(str, frame.index)} != {*map(str, frame.columns)}:
        frame = frame.reset_index(drop=True)
    rows = frame.astype(object).where(frame.notna(), "").itertuples()
    lines = [Line(f"row {n}", [str(cell).strip() for cell in row]) for n, row in enumerate(rows, 1)]
    return from_lines([Line("columns", ["", *map(str, frame.columns)]), *lines], _OPTION)


def _from_list(rows: list[Any] | tuple[Any, ...]) -> Graph:
    if rows and all(isinstance(row, list | tuple) and len(row) == len(rows) for row in rows):
        lines = [Line(f"row {number}", [*map(str, row)]) for number, row in enumerate(rows, 1)]
        if matrix := read_matrix(lines, _OPTION):
            return matrix
    return from_ties([*map(_tie, rows)], _OPTION)


def _tie(edge: Any) -> Tie:
    match edge:
        case [first, second, *rest] if (
            len(rest) < 2 and (weight := weight_of(str(next(iter(rest), 1)))) is not None
        ):
            return Tie(node_name(str(first)), node_name(str(second)), weight)
    raise InputError(f"A tie is two people and perhaps a weight of 0 or more, not {edge!r:.60}.")


def _joined(graph: Graph, file: str) -> EdgeList:
    """Ties run both ways, and one that is given twice has the mean of its weights."""
    names = sorted(graph.nodes, key=int) if all(map(str.isdecimal, graph.nodes)) else list(graph.nodes)
    places, weights = {name: place for place, name in enumerate(names)}, defaultdict(list)
    for tie in graph.ties:
        if (first := places[tie.source]) != (second := places[tie.target]):
            weights[min(first, second), max(first, second)].append(tie.weight)
    if not (kept := sorted((*pair, sum(own) / len(own)) for pair, own in weights.items() if any(own))):
        raise InputError(f"{file}: there is no tie between two people.")
    arrows = {(tie.source, tie.target): None for tie in graph.ties if tie.directed}
    if one_way := next((pair for pair in arrows if pair[::-1] not in arrows), None):
        warnings.warn(
            f"{file}: the tie from {quote(one_way[0])} to {quote(one_way[1])} is given one way only. In a "
            "population every tie runs both ways, since an encounter is between both.",
            stacklevel=1,
        )
    return {"nodes": names, "ties": kept}
