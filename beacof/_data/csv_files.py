"""Text tables, separated by commas, semicolons, tabs or bars."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice, tee
from typing import NamedTuple

from beacof._data.limits import MAX_TEXT_CHARS, MAX_TITLE_ROWS, TOO_LONG, located
from beacof._data.row import DataFile
from beacof._data.tables import Candidate, GridRow, filled, find_header, raw_rows
from beacof._errors import InputError

_DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
_DECLARED = re.compile(r'"?sep=([,;\t|])"?[,;\t]*(?=\n)', re.IGNORECASE)


class CsvTable(NamedTuple):
    delimiter: str
    start: int  # the header's line
    rows: Iterator[GridRow]  # from the header on


def read_csv(text: str, file: str, required: Sequence[str], suffix: str) -> DataFile:
    with open_csv([text], file, required, suffix) as (delimiter, start, rows):
        mark = "." if delimiter == "," else None
        try:
            return DataFile(file, raw_rows(rows, file, "line", required), mark, delimiter=delimiter)
        except InputError:
            # Tab-separated files are often written without quoting: "Jaws" is a film.
            body = text.split("\n", start - 1)[-1]
            if delimiter != "\t" or '""' in body or any(c.count('"') % 2 for c in re.split("[\t\n]", body)):
                raise
            lines = enumerate(body.split("\n"), start)
            unquoted = (GridRow(number, line.split("\t")) for number, line in lines if line.strip())
            rows = _rectangular(unquoted, file, delimiter)
            return DataFile(file, raw_rows(rows, file, "line", required), mark)


@contextmanager
def open_csv(pieces: Iterable[str], file: str, required: Sequence[str], suffix: str) -> Iterator[CsvTable]:
    """The table in a text that comes in pieces of whole lines. Rows are parsed as they are asked for."""
    lines: Iterator[str] = chain.from_iterable(map(io.StringIO, pieces))
    delimiters = sorted(_DELIMITERS, key=lambda delimiter: suffix == ".tsv" and delimiter != "\t")
    if declared := _DECLARED.match(first := next(lines, "")):
        delimiters, first = [declared[1]], "\n"
    before = csv.field_size_limit(MAX_TEXT_CHARS)  # the csv module has one limit for the whole process
    try:
        delimiter, start, lines = _layout(chain([first], lines), file, delimiters, required)
        # Titles are not held to the rules of quoting, so strict reading starts at the header.
        rows = _parse(islice(lines, start - 1, None), file, delimiter, start, strict=True)
        yield CsvTable(delimiter, start, _rectangular(rows, file, delimiter))
    finally:
        csv.field_size_limit(before)


def read_grid(text: str, file: str) -> list[GridRow]:
    """Every row that is not blank, as it is, of a table that need have no header and no even width."""
    delimiters = ["\t", ";", ",", "|"]
    if declared := _DECLARED.match(text):
        delimiters, text = [declared[1]], text[declared.end() :]
    delimiter, _, lines = _layout(io.StringIO(text), file, delimiters, (), widest=False)
    return list(_parse(lines, file, delimiter, 1, strict=True))


def _parse(lines: Iterable[str], file: str, delimiter: str, first: int, *, strict: bool) -> Iterator[GridRow]:
    """The rows that are not blank, each numbered by the line on which it starts."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    number = first
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield GridRow(number, cells)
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


def _layout(
    lines: Iterator[str], file: str, delimiters: Sequence[str], required: Sequence[str], widest: bool = True
) -> tuple[str, int, Iterator[str]]:
    """The delimiter that gives the best header, that header's line, and the lines again from the first."""
    found: list[tuple[tuple[int, bool, float, int], str, Candidate]] = []
    for delimiter in delimiters:
        lines, ahead = tee(lines)
        head: list[GridRow] = []
        with suppress(InputError):
            head.extend(islice(_parse(ahead, file, delimiter, 1, strict=False), MAX_TITLE_ROWS + 1))
        if head:
            top = find_header(head, required)
            even = sum(len(row.cells) == len(top.row.cells) for row in head) / len(head)
            found.append(((-top.missing, top.width > 1, even, top.width * widest), delimiter, top))
    if not found:
        return delimiters[0], 1, lines
    _, delimiter, top = max(found, key=lambda entry: entry[0])
    return delimiter if len(top.row.cells) > 1 else delimiters[0], top.row.number, lines


def _rectangular(rows: Iterator[GridRow], file: str, delimiter: str) -> Iterator[GridRow]:
    """Rows as wide as the header. Blank cells may follow, but on one row alone they betray shifted cells."""
    if (top := next(rows, None)) is None:
        raise InputError(f"{file}: the file is empty.")
    yield top
    width = max((index + 1 for index, cell in enumerate(top.cells) if filled([cell])), default=0)
    numbers: dict[int, int] = {}  # the first line of each length

    def misfit(number: int, count: int) -> InputError:
        advice = (
            f"Add a {_DELIMITERS[delimiter]} for each empty cell, or remove the line"
            if count < width
            else f"Put quotes around text that holds a {_DELIMITERS[delimiter]}"
        )
        cells = f"{count} cell{'s' * (count != 1)}"
        cause = f"this row has {cells}, but the header on line {top.number} names {width}. {advice}"
        return located(file, f"line {number}", cause)

    for row in rows:
        count = len(row.cells)
        if count < width or (count > width and filled(row.cells[width:])):
            raise misfit(row.number, count)
        if count not in numbers and row.cells != top.cells:
            numbers[count] = row.number
            if (most := max(numbers)) > max(len(top.cells), min(numbers)):
                raise misfit(numbers[most], most)
        yield row
