"""Tables with a tie in each row: which row is the header, and which columns are the ends and the weight."""

import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple

from beacof._data.header import find, fold
from beacof._data.limits import MAX_TITLE_ROWS, located, quote
from beacof._data.networks.graph import Graph, Line, Tie, from_ties, name_key, node_name, weight_of
from beacof._data.networks.lines import without_arrow

_PLAIN_ENDS = (("source|from", "target|to"),)
_ENDS = (
    (
        "source|from|src|u|i|node1|id1|person1|ego|sender",
        "target|to|dst|v|j|node2|id2|person2|alter|receiver",
    ),
    ("a|nodea|fromid|sourceid|fromnodeid", "b|nodeb|toid|targetid|tonodeid"),
)
_WEIGHT = "weight|weights|w|strength|value|count"
_INDEX = re.compile(r"|index|level0|unnamed:0(\.\d+)?")
_NO_NAME = re.compile(r"[-<>=:|→←↔–—]+|[\d.]+(\s+[\d.]+)+|.*\t.*")
_ADD_HEADER = "Begin with a header that names the columns, such as source,target,weight"
_EARLIEST_TIME = 1e8  # in seconds since 1970


class Columns(NamedTuple):
    source: int
    target: int
    weight: int | None
    width: int


def read_edge_list(lines: Sequence[Line], file: str, *, guess_header: bool) -> Graph:
    if not (named := under_usual_header(lines, guess_header=guess_header)):
        rows = _without_header(lines, file) if guess_header else lines
        return from_ties([_by_position(row, file) for row in rows], file)
    columns, rows = named
    unread = rows and columns.width == 3 and columns.weight is None and 2 not in columns[:2]
    if unread and len(rows[0].cells) > 2 and weight_of(rows[0].cells[2]) is not None:
        warnings.warn(f"{file}: no column is called weight, so all ties count alike.", stacklevel=1)
    return from_ties([_under_header(row, columns, file) for row in rows], file)


def under_usual_header(lines: Sequence[Line], *, guess_header: bool) -> tuple[Columns, list[Line]] | None:
    """The columns and rows below a header such as `source,target`. Titles may stand above it."""
    for skipped, (_, cells) in enumerate(lines[: MAX_TITLE_ROWS + 1]):
        names = [fold(cell) for cell in cells]
        for one, other in _ENDS if guess_header else _PLAIN_ENDS:
            if (source := find(one, names)) and (target := find(other, names)):
                ends = {cells[names.index(source)], cells[names.index(target)]}
                rows = [row for row in lines[skipped + 1 :] if row.cells != cells]
                # People may be called a and b, and a network of words may tie "from" to "to".
                doubtful = len(source) == 1 or skipped
                if doubtful and any(ends & {*row.cells[:2]} for row in (*lines[:skipped], *rows)):
                    continue
                if len(source) == 1 and any(len(row.filled()) == len(cells) for row in lines[:skipped]):
                    continue
                if _lacks_corner(cells, rows):
                    names.insert(0, "")
                weight = names.index(found) if (found := find(_WEIGHT, names)) else None
                return Columns(names.index(source), names.index(target), weight, len(names)), rows
    return None


def _counts(rows: Sequence[Line]) -> bool:
    """Whether the first column numbers the rows, from 0 or from 1."""
    first = [row.cells[0] for row in rows]
    return len(rows) > 1 and any(all(cell == str(n) for n, cell in enumerate(first, base)) for base in (0, 1))


def _lacks_corner(header: Sequence[str], rows: Sequence[Line]) -> bool:
    """R writes no cell at all above its row numbers, and pandas only a space where spaces separate."""
    wider = all(len(row.filled()) == len(header) + 1 for row in rows)
    return wider and (_counts(rows) if len(header) > 2 else _may_be_index(rows))


def _without_header(lines: Sequence[Line], file: str) -> Sequence[Line]:
    """The rows of ties, without any titles, header of unusual names, and index."""
    start = next((n for n, line in enumerate(lines[:MAX_TITLE_ROWS]) if len(_unarrowed(line)) > 1), 0)
    top, rows = lines[start], [row for row in lines[start + 1 :] if row.cells != lines[start].cells]
    names = top.filled() or [""]
    if not any(name[:1].isdecimal() for name in names) and _lacks_corner(names, rows):
        names.insert(0, "")
    index = next((n for n, name in enumerate(names) if not _INDEX.fullmatch(fold(name))), 0)
    if indexed := index and len(names) - index > 1 and all(row.cells[0].isdecimal() for row in rows):
        names, rows = names[index:], [Line(row.place, row.cells[index:] or [""]) for row in rows]
    elif not names[0]:
        cause = (
            "the first column has no name, but holds neither an index nor the labels of an adjacency matrix"
        )
        raise located(file, top.place, cause)
    elif not _is_header(top, rows, file):
        names, rows = [], list(lines[start:] if start and _numbered(lines[start:]) else lines)
    if find(_WEIGHT, [*map(fold, names[:2])]) or len(names) > 3:
        raise located(file, top.place, "which columns are a tie's two people? Call them source and target")
    if not indexed and not find(_WEIGHT, [*map(fold, names)]) and _may_be_index(rows):
        cause = f"the first column counts the rows, so it could be an index or a person. {_ADD_HEADER}"
        raise located(file, rows[0].place, cause)
    if len(rows) > 2 and all(len(row.filled()) > 2 and {*row.cells[:2]} <= {"0", "1"} for row in rows):
        raise located(
            file, rows[0].place, f"this looks like an adjacency matrix, but is not square. {_ADD_HEADER}"
        )
    return rows


def _unarrowed(row: Line) -> list[str]:
    return without_arrow(row.filled() or [""])[0]


def _numbered(rows: Sequence[Line]) -> bool:
    return all(node_name(cell).isdecimal() for row in rows for cell in _unarrowed(row)[:2])


def _is_header(top: Line, rows: Sequence[Line], file: str) -> bool:
    """A first line whose names no other line has may be either. It is refused unless the rest settles it."""
    cells = top.filled()
    keys = {*map(name_key, cells[:2])}
    unnamed = cells in (["0", "1"], ["0", "1", "2"])  # pandas's names for columns that have none
    if not rows or len(cells) < 2 or _unarrowed(top) != cells:
        return False
    if not unnamed and any(cell[:1].isdecimal() for cell in cells[:2]):
        return False
    if any(keys & {*map(name_key, _unarrowed(row)[:2])} for row in rows):
        return False
    if not unnamed and (_numbered(rows) or (len(cells) > 2 and weight_of(cells[2]) is None)):
        return True
    cause = "this could be a header or a tie, since no other line has its names. Begin with source,target"
    raise located(file, top.place, cause)


def _may_be_index(rows: Sequence[Line]) -> bool:
    """Whether three columns make as much sense as an index and two people as two people and a weight."""
    if not _counts(rows) or any(len(_unarrowed(row)) != 3 for row in rows):
        return False
    columns = [[*map(node_name, column)] for column in zip(*map(_unarrowed, rows), strict=True)]
    first, second, third = map(set, columns)
    if not all(map(str.isdecimal, third)):
        return all(weight_of(cell) is None for cell in third)
    loops = any(one == other for one, other in zip(*columns[:2], strict=True))
    return loops or len(second & third) / len(second | third) > len(first & second) / len(first | second)


def _under_header(row: Line, columns: Columns, file: str) -> Tie:
    """A row that is wider than its header has a separator inside a name, and so is shifted."""
    if len(row.cells) > columns.width and len(row.filled()) > columns.width:
        cause = f"this row has more cells than the header's {columns.width}"
        raise located(file, row.place, f"{cause}. Put quotes round a name that holds the separator")
    return _tie(row, columns, file)


def _by_position(row: Line, file: str) -> Tie:
    cells, directed = without_arrow(row.filled() or [""])
    if len(cells) not in (2, 3):
        cause = "write two people and perhaps a weight, with quotes round a name that holds the separator"
        raise located(
            file, row.place, f"{cause}. An adjacency matrix must be square. Or add a header source,target"
        )
    tie = _tie(Line(row.place, cells), Columns(0, 1, 2, 3), file)
    if tie.weight > _EARLIEST_TIME:
        raise located(
            file, row.place, f"{quote(cells[2])} looks like a time. Add a header, such as source,target,time"
        )
    return tie._replace(directed=True) if directed else tie


def _tie(row: Line, columns: Columns, file: str) -> Tie:
    source, target, written = (
        row.cells[at] if at is not None and at < len(row.cells) else "" for at in columns[:3]
    )
    for name in (source, target):
        if not name:
            raise located(file, row.place, "a tie needs two people, and may have a weight")
        if _NO_NAME.fullmatch(name):
            raise located(file, row.place, f"{quote(name)} is no name. Separate all columns in the same way")
    if (weight := weight_of(written or "1")) is None:
        raise located(file, row.place, f"the weight {quote(written)} is not a plain number of 0 or more")
    return Tie(node_name(source), node_name(target), weight)
