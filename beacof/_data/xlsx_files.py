"""Excel workbooks, read as their cells were last calculated."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from beacof._data.header import Hints
from beacof._data.limits import MAX_SHEET_CELLS, MAX_UNZIPPED_BYTES, Value, listing, located, quote
from beacof._data.row import DataFile
from beacof._data.tables import GridRow, filled, find_header, raw_rows
from beacof._errors import InputError

_FORMULA = re.compile(rb"<(?:\w+:)?f[ />]")


class _Sheet(NamedTuple):
    title: str
    rows: list[GridRow]
    faults: dict[int, str]
    """By row: a cell without a usable value, which matters only if the row turns out to be data."""


def read_xlsx(data: bytes, file: str, required: Sequence[str]) -> DataFile:
    try:
        with warnings.catch_warnings(action="ignore"):
            sheets = _load(data, file, keep_errors=isinstance(required, Hints))
    except InputError:
        raise
    except Exception as error:  # a damaged workbook fails in zipfile, zlib, XML or anywhere in openpyxl
        raise InputError(f"{file}: this is not a readable xlsx workbook. Save it as xlsx or CSV.") from error
    if not sheets:
        return DataFile(file, [], usual_mark=None)
    found = [(sheet, find_header(sheet.rows, required)) for sheet in sheets]
    tables = [(sheet, top) for sheet, top in found if not top.missing and top.row != sheet.rows[-1]]
    tables = [(sheet, top) for sheet, top in tables if top.width > 1] or tables
    if len(tables) > 1:
        titles = listing([sheet.title for sheet, _ in tables])
        raise InputError(f"{file}: several sheets hold data ({titles}). Hide or remove all but one.")
    sheet, top = tables[0] if tables else min(found, key=lambda pair: (pair[1].missing, -pair[1].width))
    unit = f"sheet {quote(sheet.title)}, row"
    for number, fault in sheet.faults.items():
        if number >= top.row.number:
            raise located(file, f"{unit} {number}", fault)
    table = (row for row in sheet.rows if row.number >= top.row.number)
    return DataFile(file, raw_rows(table, file, unit, required), usual_mark=None)


def _load(data: bytes, file: str, keep_errors: bool) -> list[_Sheet]:
    """With `keep_errors`, an error such as #DIV/0! is a text, and the caller sets its row aside."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
        if sum(part.file_size for part in parts) > MAX_UNZIPPED_BYTES:
            raise InputError(f"{file}: unzipped, it is over the limit of {MAX_UNZIPPED_BYTES // 10**6} MB.")
        has_formulas = any(_FORMULA.search(archive.read(p)) for p in parts if "worksheets/" in p.filename)
    # openpyxl shows either a formula or its result, so telling "no result" from "blank" takes two readings.
    written = _rows(data, file, results=False) if has_formulas else ()
    formulas = {(title, c.coordinate) for title, _, cells in written for c in cells if c.data_type == "f"}
    sheets: dict[str, _Sheet] = {}
    for title, number, cells in _rows(data, file, results=True):
        values = [_value(cell) for cell in cells]
        checked = (cell for cell in cells if not (keep_errors and cell.data_type == "e"))
        fault = next(filter(None, (_fault(cell, title, formulas) for cell in checked)), None)
        if fault or filled(values):
            sheet = sheets.setdefault(title, _Sheet(title, [], {}))
            sheet.rows.append(GridRow(number, values))
            if fault:
                sheet.faults[number] = fault
    return list(sheets.values())


def _rows(data: bytes, file: str, *, results: bool) -> Iterator[tuple[str, int, Sequence[Any]]]:
    from openpyxl import load_workbook

    count = 0
    book: Any = load_workbook(io.BytesIO(data), read_only=True, keep_links=False, data_only=results)
    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            continue
        sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
        for number, cells in enumerate(sheet.iter_rows(), 1):
            count += len(cells) or 1
            if count > MAX_SHEET_CELLS:
                raise InputError(f"{file}: the workbook is over the limit of {MAX_SHEET_CELLS:,} cells.")
            yield sheet.title, number, cells


def _fault(cell: Any, title: str, formulas: set[tuple[str, str]]) -> str | None:
    if cell.data_type == "e":
        return f"cell {cell.coordinate} holds the error {quote(str(cell.value))}"
    # A formula whose result is the empty text has the type "str".
    blank = cell.value is None and cell.data_type != "str"
    if formulas and blank and (title, getattr(cell, "coordinate", "")) in formulas:
        return (
            f"cell {cell.coordinate} is a formula with no saved result. "
            "Open the workbook in a spreadsheet program and save it, or type the value"
        )
    return None


def _value(cell: Any) -> Value:
    """A cell as it was typed, where a spreadsheet stores that differently: 50%, 007, a date."""
    value = cell.value
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return value.replace("_x000D_\n", "\n").replace("_x000D_", "\n")
    if isinstance(value, int | float):
        style = cell.number_format or ""
        if re.fullmatch(r"0(\.0+)?%", style):
            return f"{value * 100:.15g}%"
        if isinstance(value, int):
            return str(value).zfill(len(style)) if re.fullmatch("00+", style) else value
        return float(f"{value:.15g}")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)
