"""Adjacency matrices, with labels on their rows, their columns, both or neither."""

import itertools
from collections.abc import Sequence

from beacof._data.limits import located, quote
from beacof._data.networks.graph import Graph, Line, Tie, from_nodes, name_key, node_name, weight_of

_Cells = Sequence[Sequence[str]]


def read_matrix(lines: Sequence[Line], file: str) -> Graph | None:
    """A cell is the tie from its row to its column. None if the table is no matrix."""
    width = max(len(line.filled()) for line in lines)
    if abs(len(lines) - width) > 1 or len(lines) < 3:
        return None
    grid = [[*line.cells, *[""] * width][:width] for line in lines]
    if graph := _with_both_labels(grid, lines, file):
        return graph
    if not grid[0][0] and grid[1][1]:  # a blank corner stands above an index
        return None
    if len(grid) > width:
        labels, cells, lines = grid[0], grid[1:], lines[1:]
    elif len(grid) < width:
        labels, cells = [row[0] for row in grid], [row[1:] for row in grid]
    else:
        labels, cells = [str(number) for number in range(1, width + 1)], grid
    labels = [*map(node_name, labels)]
    if len(set(labels) - {""}) < len(labels) or len(labels) < 3 or not _is_adjacency(cells):
        return None
    return _graph(labels, labels, cells, lines, file)


def _with_both_labels(grid: _Cells, lines: Sequence[Line], file: str) -> Graph | None:
    """The same names across the top and down the side. R leaves the corner out."""
    top, rows = [*map(node_name, grid[0])], [node_name(row[0]) for row in grid[1:]]
    keys, cells = {name_key(name): name for name in rows}, [row[1:] for row in grid[1:]]
    for corner, names in ((top[0], top[1:]), (top[-1], top[:-1])):
        columns = [name if name in rows else keys.get(name_key(name), "") for name in names]
        if (
            len(set(rows) - {""}) == len(rows)
            and sorted(columns) == sorted(rows)
            and weight_of(corner) is None
        ):
            # pandas numbers the rows and the columns of a list of ties in the same way.
            if rows == [str(number) for number in range(len(rows))] and _are_ties(cells):
                return None
            if corner or any(weight_of(cell) is not None for row in cells for cell in row):
                return _graph(rows, columns, cells, lines[1:], file)
    return None


def _are_ties(cells: _Cells) -> bool:
    """Whether each row is two different people, by name or number, and perhaps a weight above 0."""
    return len(cells[0]) < 4 and all(
        len(ends := {node_name(cell) for cell in row[:2]} - {""}) == 2
        and all(end.isdecimal() or weight_of(end) is None for end in ends)
        and all(weight_of(cell) != 0 for cell in row[2:])
        for row in cells
    )


def _is_adjacency(cells: _Cells) -> bool:
    """Numbers that are symmetric, or at most 1, or 0 on the diagonal, and that are no sound list of ties."""
    values = [[weight_of(cell or "0") for cell in row] for row in cells]
    if _are_ties(cells) or any(None in row for row in values):
        return False
    return (
        not any(row[place] for place, row in enumerate(values))
        or all((value or 0) <= 1 for row in values for value in row)
        or values == [list(column) for column in zip(*values, strict=True)]
    )


def _graph(
    rows: Sequence[str], columns: Sequence[str], cells: _Cells, lines: Sequence[Line], file: str
) -> Graph:
    weights = {}
    for source, row, line in zip(rows, cells, lines, strict=True):
        for target, cell in zip(columns, row, strict=True):
            if source != target and cell:
                if (weight := weight_of(cell)) is None:
                    cause = f"{quote(cell)} in this adjacency matrix is not a number of 0 or more"
                    raise located(file, line.place, cause)
                weights[source, target] = weight
    ties = []
    for first, second in itertools.combinations(rows, 2):
        there, back = weights.get((first, second)), weights.get((second, first))
        if there is None or back is None or there == back:  # half of a matrix may be left blank
            ties.append(Tie(first, second, there or back or 0))
        else:
            ties += [Tie(first, second, there, directed=True), Tie(second, first, back, directed=True)]
    return from_nodes(rows, [tie for tie in ties if tie.weight], file)
