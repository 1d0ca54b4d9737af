"""From a path to a network: recognise the format by its content."""

import re
from collections.abc import Sequence
from pathlib import Path

from beacof._data.header import Hints
from beacof._data.limits import MAX_TITLE_ROWS, BadValue, located, printable
from beacof._data.loader import read_file, read_lines
from beacof._data.networks.edge_lists import read_edge_list, under_usual_header
from beacof._data.networks.graph import Graph, Line, weight_of
from beacof._data.networks.lines import lines_of
from beacof._data.networks.matrices import read_matrix
from beacof._data.networks.networkx_graphs import parse_graph
from beacof._data.values import as_text
from beacof._errors import InputError


def read_graph(path: Path, *, guess_header: bool = True) -> Graph:
    """Read an edge list or adjacency matrix in any format of table, or GraphML, GML, GEXF or Pajek.

    Args:
        guess_header: If false, the first line is a tie unless it says `source,target` or `from,to`.
    """
    file = printable(path)
    if (text := read_lines(path)) is None:
        return from_lines(_records(path), file, guess_header=guess_header)
    if graph := parse_graph(text, file):
        return graph
    if re.match(r"\s*<(?:\?xml|!doctype|html)", text, re.IGNORECASE):
        raise InputError(f"{file}: this is HTML or XML, but neither GraphML nor GEXF.")
    return from_lines(lines_of(text, file), file, guess_header=guess_header)


def from_lines(lines: Sequence[Line], file: str, *, guess_header: bool = True) -> Graph:
    if not lines:
        return Graph((), ())
    if not under_usual_header(lines, guess_header=False):
        start = next((n for n, line in enumerate(lines[:MAX_TITLE_ROWS]) if not _is_title(line)), 0)
        if graph := read_matrix(lines[start:], file):
            return graph
    return read_edge_list(lines, file, guess_header=guess_header)


def _is_title(line: Line) -> bool:
    return not any(line.cells[1:]) and weight_of(line.cells[0]) is None


def _records(path: Path) -> list[Line]:
    """The rows of a workbook as they stand, or those of JSON or Parquet under their fields' names."""
    table = read_file(path, Hints((), "", headless=True))
    names = {
        key: name
        for header in dict.fromkeys(row.header for row in table.rows)
        for key, name in header.names.items()
    }
    lines = []
    if table.typed:  # the blank column stands for an index, above which the names are surely a header
        lines.append(Line(table.rows[0].place, ["", *names.values()]))
    for number, row in enumerate(table.rows):
        try:
            cells = [as_text(row.values.get(key)) for key in names]
        except BadValue as error:
            raise located(table.name, row.place, f"a field {error}") from None
        lines.append(Line(row.place, [str(number), *cells] if table.typed else cells))
    return lines
