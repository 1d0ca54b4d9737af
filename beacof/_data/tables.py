"""What CSV files and sheets share: finding the header, and making records of the rows below it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from beacof._data.header import Header
from beacof._data.limits import MAX_FIELDS, MAX_ROWS, TOO_MANY_ROWS, Unreadable, Value, clean, quote
from beacof._data.source import Record, located
from beacof._data.values import as_text


class Line(NamedTuple):
    number: int
    cells: Sequence[Value]


class Candidate(NamedTuple):
    """A row that may be the header."""

    line: Line
    missing: int
    width: int


def filled(cells: Sequence[Value]) -> list[str]:
    return [text for cell in cells if (text := as_text(cell).strip())]


def find_header(head: Sequence[Line], required: Sequence[str]) -> Candidate:
    """Among a table's first non-blank rows, the first with the most required names that is not a title."""
    names = [filled(line.cells[: MAX_FIELDS + 1]) for line in head]
    rows = [
        Candidate(line, len(Header(name[:200] for name in row).missing(required)), len(row))
        for line, row in zip(head, names, strict=True)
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


def to_records(
    top: Line, lines: Iterable[Line], file: str, unit: str, required: Sequence[str]
) -> list[Record]:
    """Columns without a name are passed over (pandas writes its index so), but not those past the last."""
    number = top.number
    records: list[Record] = []
    try:
        names = [as_text(clean(cell)) for cell in top.cells]
        columns = [index for index, name in enumerate(names) if name]
        header = Header.checked([names[index] for index in columns])
        header.require(required)
        keys = dict(zip(columns, header.names, strict=True))
        width = max(columns, default=-1) + 1
        for number, cells in lines:
            if extra := filled(cells[width:]):
                raise Unreadable(f"{quote(extra[0])} is in a column that has no name in the header")
            if cells == top.cells and width > 1:  # files that were joined repeat their header
                continue
            if len(records) == MAX_ROWS:
                raise Unreadable(TOO_MANY_ROWS)
            values: dict[str, Value] = {
                keys[index]: value
                for index, cell in enumerate(cells)
                if index in keys and (value := clean(cell)) is not None and value != ""
            }
            if values:
                records.append(Record(f"{unit} {number}", header, values))
    except Unreadable as error:
        raise located(file, f"{unit} {number}", error) from None
    return records
