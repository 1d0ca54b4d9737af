"""Text tables, separated by commas, semicolons, tabs or bars."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice

from beacof._data.limits import MAX_ROWS, MAX_TEXT_CHARS, MAX_TITLE_ROWS, TOO_LONG, TOO_MANY_ROWS
from beacof._data.source import Source, located
from beacof._data.tables import Candidate, Line, filled, find_header, to_records
from beacof._errors import InputError

_DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
_DECLARED = re.compile(r'"?sep=([,;\t|])"?[,;\t]*(?=\n)', re.IGNORECASE)


def read_csv(text: str, file: str, required: Sequence[str], suffix: str) -> Source:
    delimiters = sorted(_DELIMITERS, key=lambda delimiter: suffix == ".tsv" and delimiter != "\t")
    if declared := _DECLARED.match(text):
        delimiters, text = [declared[1]], text[declared.end() :]
    with _long_cells():
        delimiter, start = _layout(text, file, delimiters, required)
        # Titles are not held to the rules of quoting, so strict reading starts at the header.
        lines = _parse(text.split("\n", start - 1)[-1], file, delimiter, start)
        top = next(lines, Line(start, []))
        records = to_records(top, _rectangular(top, lines, file, delimiter), file, "line", required)
    return Source(file, records, "." if delimiter == "," else None)


@contextmanager
def _long_cells() -> Iterator[None]:
    """The csv module has one limit on cells for the whole process."""
    before = csv.field_size_limit(MAX_TEXT_CHARS)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _lines(text: str, file: str, delimiter: str, first: int, *, strict: bool) -> Iterator[Line]:
    """The rows that are not blank, each numbered by the line on which it starts."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    number = first
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Line(number, cells)
            number = first + reader.line_num
    except csv.Error as error:
        if "field limit" in str(error):
            cause = f"{TOO_LONG}, or a quote is not closed"
        elif "end of data" in str(error):
            cause = "a quote is opened and never closed"
        else:
            cause = (
                "a quote is not closed, or text follows the closing quote. "
                'Inside a quoted cell, write each quote twice ("")'
            )
        raise located(file, f"line {number}", cause) from None


def _layout(text: str, file: str, delimiters: Sequence[str], required: Sequence[str]) -> tuple[str, int]:
    """The delimiter that gives the best header, and that header's line."""
    found: list[tuple[tuple[int, bool, float, int], str, Candidate]] = []
    for delimiter in delimiters:
        head: list[Line] = []
        with suppress(InputError):
            head.extend(islice(_lines(text, file, delimiter, 1, strict=False), MAX_TITLE_ROWS + 1))
        if head:
            top = find_header(head, required)
            even = sum(len(line.cells) == len(top.line.cells) for line in head) / len(head)
            found.append(((-top.missing, top.width > 1, even, top.width), delimiter, top))
    if not found:
        return delimiters[0], 1
    _, delimiter, top = max(found, key=lambda entry: entry[0])
    return delimiter if top.width > 1 or len(top.line.cells) > 1 else delimiters[0], top.line.number


def _parse(text: str, file: str, delimiter: str, first: int) -> Iterator[Line]:
    try:
        lines = list(islice(_lines(text, file, delimiter, first, strict=True), MAX_ROWS + 2))
    except InputError:
        # Tab-separated files are often written without quoting: "Jaws" is a film.
        raw = text.split("\n")
        if delimiter != "\t" or '""' in text or any(c.count('"') % 2 for c in re.split("[\t\n]", text)):
            raise
        lines = [Line(number, line.split("\t")) for number, line in enumerate(raw, first) if line.strip()]
    if len(lines) > MAX_ROWS + 1:
        raise InputError(f"{file}: {TOO_MANY_ROWS}.")
    return iter(lines)


def _rectangular(top: Line, lines: Iterator[Line], file: str, delimiter: str) -> Iterator[Line]:
    """Rows as wide as the header. Blank cells may follow, but on one row alone they betray shifted cells."""
    rows = list(lines)
    width = max((index + 1 for index, cell in enumerate(top.cells) if filled([cell])), default=0)
    widest = max(len(top.cells), min((len(row.cells) for row in rows if row.cells != top.cells), default=0))
    for row in rows:
        count = len(row.cells)
        if not width <= count <= widest or filled(row.cells[width:]):
            advice = (
                f"Add a {_DELIMITERS[delimiter]} for each empty cell, or remove the line"
                if count < width
                else f"Put quotes around text that holds a {_DELIMITERS[delimiter]}"
            )
            cells = f"{count} cell{'s' * (count != 1)}"
            cause = f"this row has {cells}, but the header on line {top.number} names {width}. {advice}"
            raise located(file, f"line {row.number}", cause)
        yield row
