"""What CSV files and sheets share: finding the header, and reading the rows below it."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from string import ascii_uppercase
from typing import NamedTuple

from beacof._data.header import Header, Hints
from beacof._data.limits import MAX_FIELDS, MAX_TITLE_ROWS, BadValue, Value, clean, located, quote
from beacof._data.row import RawRow
from beacof._data.values import as_text


class GridRow(NamedTuple):
    number: int
    cells: Sequence[Value]


class Candidate(NamedTuple):
    """A row that may be the header."""

    row: GridRow
    missing: int
    width: int


def filled(cells: Sequence[Value]) -> list[str]:
    return [text for cell in cells if (text := as_text(cell).strip())]


def find_header(table: Sequence[GridRow], required: Sequence[str]) -> Candidate:
    """Among a table's first non-blank rows, the first with the most required names that is not a title."""
    head = table[: MAX_TITLE_ROWS + 1]
    names = [filled(row.cells[: MAX_FIELDS + 1]) for row in head]
    if first := _without_header(head, required):
        return Candidate(first, 0, len(filled(first.cells)))
    rows = [
        Candidate(row, len(Header(name[:200] for name in cells).missing(required)), len(cells))
        for row, cells in zip(head, names, strict=True)
    ]
    fewest = min(row.missing for row in rows)
    best = [index for index, row in enumerate(rows) if row.missing == fewest]
    for index in best:
        below = rows[index + 1 :]
        alone = rows[index].width == 1 and sum(row.width > 1 for row in below) > len(below) / 2
        comment = bool(names[index]) and names[index][0].startswith("# ")
        if not alone and not comment:
            return rows[index]
    return rows[best[0]]


def _without_header(head: Sequence[GridRow], required: Sequence[str]) -> GridRow | None:
    """The first row of data, if there is said to be no header or each row ends on its answer's letter."""
    if not isinstance(required, Hints):
        return None
    rows = [(row, cells) for row in head if len(cells := filled(row.cells[: MAX_FIELDS + 1])) > 1]
    if not rows or required.headless:
        return rows[0][0] if rows else None
    lettered = all(
        len(cells) > 3 and cells[-1].upper() in [*ascii_uppercase[: len(row.cells) - 2]]
        for row, cells in rows
    )
    # A header can end on a letter too, where its last columns are the options.
    top = Header(name[:200] for name in rows[0][1])
    named = not Header(rows[0][1][:1]).missing(required) or (top.options and not top.missing(required))
    return rows[0][0] if lettered and not named else None


def _with_header(table: Iterator[GridRow], required: Sequence[str]) -> Iterator[GridRow]:
    head = list(islice(table, MAX_TITLE_ROWS + 1)) if isinstance(required, Hints) else []
    if first := _without_header(head, required):
        width = max(n for row in head for n, cell in enumerate(row.cells, 1) if filled([cell]))
        names = [str(n) for n in range(1, width + 1)]
        if isinstance(required, Hints) and not required.headless:
            names = ["question", *(f"option_{name}" for name in names[:-2]), "answer"]
        head.insert(0, GridRow(first.number, names))
    return chain(head, table)


def named_columns(top: GridRow, required: Sequence[str]) -> tuple[Header, dict[str, int]]:
    """The header and each field's column. Those without a name, such as pandas's index, are passed over."""
    named = {index: name for index, cell in enumerate(top.cells) if (name := as_text(clean(cell)))}
    header = Header.checked(list(named.values()), required)
    return header, dict(zip(header.names, named, strict=True))


def raw_rows(table: Iterator[GridRow], file: str, unit: str, required: Sequence[str]) -> Iterator[RawRow]:
    """The data of a table whose first row is its header."""
    row = top = next(table := _with_header(table, required))
    headed = not (isinstance(required, Hints) and required.headless)
    try:
        header, columns = named_columns(top, required)
        width = max(columns.values(), default=-1) + 1
        for row in table:
            if extra := filled(row.cells[width:]):
                raise BadValue(f"{quote(extra[0])} is in a column that has no name in the header")
            if headed and row.cells == top.cells and width > 1:  # files that were joined repeat their header
                continue
            cleaned = ((key, clean(row.cells[i])) for key, i in columns.items() if i < len(row.cells))
            if values := {key: value for key, value in cleaned if value not in (None, "")}:
                yield RawRow(f"{unit} {row.number}", header, values)
    except BadValue as error:
        raise located(file, f"{unit} {row.number}", error) from None
