"""From a path to rows: recognise the format by its content, then settle the ids."""

import functools
import gzip
import io
import operator
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from beacof._data.csv_files import open_csv, read_csv
from beacof._data.decoding import decode, read_blocks, read_bytes
from beacof._data.header import ID_FIELDS, find, spell
from beacof._data.json_files import read_json
from beacof._data.limits import MAX_FILE_BYTES, BadValue, clean_text, located, printable, quote, too_large
from beacof._data.row import DataFile, RawRow, Row
from beacof._data.tables import named_columns
from beacof._errors import InputError

_ZIP, _GZIP, _PARQUET = b"PK\x03\x04", b"\x1f\x8b", b"PAR1\x15"
_FOREIGN = {
    b"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected Office file",
    b"%PDF-": "a PDF file",
}
BINARY = (_ZIP, _GZIP, _PARQUET, *_FOREIGN)
"""How files begin that are not plain text."""
_FORMATS = "Use JSON, JSON Lines, CSV, TSV, xlsx or Parquet."
_JSON_START = re.compile(r"""\s*(?:\[\s*[\[{\]]|\{\s*["'“}]|[\[{][ \t]*(?:\n|$))""")


def read_rows(path: str | Path, required: Sequence[str] = ()) -> list[Row]:
    """Read the records of a JSON, JSON Lines, CSV, TSV, xlsx or Parquet file, which may be gzipped.

    Args:
        path: The file. Its format and encoding are recognised from its content.
        required: Fields that must be there, each a name or alternatives such as "question|text". In a
            table they also tell the header from the titles above it.

    Returns:
        At least one row, in the file's order, each with an id of its own.

    Raises:
        InputError: The file cannot be read without guessing. The message names the file, row and cause.
    """
    return rows_of(read_file(Path(path), [required] if isinstance(required, str) else required))


def rows_of(file: DataFile) -> list[Row]:
    rows = [Row(file, raw, id_) for raw, id_ in zip(file.rows, _ids(file), strict=True)]
    first: dict[str, RawRow] = {}
    for row, raw in zip(rows, file.rows, strict=True):
        if first.setdefault(row.id, raw) is not raw:
            raise row.error(f"the id {quote(row.id)} is also on {first[row.id].place}. Give each row its own")
    return rows


def stream_columns(
    path: str | Path, required: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[tuple[str, ...]]:
    """Read some columns of a CSV or TSV file of any size, one row at a time.

    The table is found, and names match, as in `read_rows`. Rows need no ids, and may repeat.

    Yields:
        For each row, its texts under `required` and then `optional`: "" for a blank cell or absent column.

    Raises:
        InputError: The file cannot be read without guessing. The rows before the fault may have come.
    """
    required, optional = ([names] if isinstance(names, str) else names for names in (required, optional))
    file, blocks = printable(path), read_blocks(Path(path))
    if (first := next(blocks, b"")).startswith(BINARY):
        raise InputError(f"{file}: this is not a text table. Unpack it, or save it as CSV.")
    with open_csv(decode(chain([first], blocks), file), file, required, Path(path).suffix.lower()) as table:
        row = top = next(table.rows)
        try:
            _, columns = named_columns(top, required)
            keys = [find(name, columns) or "" for name in (*required, *optional)]
            if "" in keys[: len(required)]:
                raise BadValue(f"{spell(required[keys.index('')])} must be one column")
            pick = operator.itemgetter(*(columns.get(key, -1) for key in keys), -1)
            # Files of results repeat each row many times, and files that were joined repeat their header.
            tidy = functools.lru_cache(1024)(lambda cells: tuple([c and clean_text(c) for c in cells[:-1]]))
            for row in table.rows:
                if row.cells != top.cells or len(columns) == 1:
                    yield tidy(pick([*row.cells, ""]))
        except BadValue as error:
            raise located(file, f"line {row.number}", error) from None


def read_file(path: Path, required: Sequence[str]) -> DataFile:
    data, file, suffix = read_bytes(path), printable(path), path.suffix.lower()
    if data.startswith(_GZIP):
        data, suffix = _unpacked(data, file), Path(path.name.lower().removesuffix(".gz")).suffix
    if data.startswith(_PARQUET):
        from beacof._data.parquet_files import read_parquet

        return read_parquet(data, file, required)
    if data.startswith(_ZIP):
        from beacof._data.xlsx_files import read_xlsx

        return read_xlsx(data, file, required)
    for start, kind in _FOREIGN.items():
        if data.startswith(start):
            raise InputError(f"{file}: this is {kind}. {_FORMATS}")
    text = _unfenced("".join(decode([data], file)))
    if not text or text.isspace():
        raise InputError(f"{file}: the file is empty.")
    if re.match(r"\s*<(?:\?xml|!doctype|html)", text, re.IGNORECASE):
        raise InputError(f"{file}: this is an HTML or XML page. {_FORMATS}")
    if not _JSON_START.match(text):
        if suffix not in (".json", ".jsonl", ".ndjson"):
            return read_csv(text, file, required, suffix)
        # Under this name, anything but a sound table is best explained as broken JSON.
        if not re.search(r"^\s*[\[{]", text, re.MULTILINE):
            with suppress(InputError):
                table = read_csv(text, file, required, suffix)
                if (required and not table.rows[0].header.missing(required)) or len(
                    table.rows[0].header.names
                ) > 1:
                    return table
    return DataFile(file, read_json(text, file, required), usual_mark=".", typed=True)


def read_lines(path: Path) -> str | None:
    """The text of a file, which may be gzipped. None for JSON and binary formats, which need `read_file`."""
    text = read_text_of(path)
    return None if text is None or _JSON_START.match(text) else text


def read_text_of(path: Path) -> str | None:
    """The same, with JSON as text."""
    data, file = read_bytes(path), printable(path)
    data = _unpacked(data, file) if data.startswith(_GZIP) else data
    if data.startswith((_ZIP, _PARQUET, *_FOREIGN)):
        return None
    return _unfenced("".join(decode([data], file)))


def _unpacked(data: bytes, file: str) -> bytes:
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise InputError(f"{file}: this gzip file is damaged, or was not downloaded whole.") from None
    if len(data) > MAX_FILE_BYTES:
        raise too_large(file)
    if data[257:262] == b"ustar":
        raise InputError(f"{file}: this is a tar archive. Unpack it, and name a file in it.")
    return data


def _unfenced(text: str) -> str:
    """Data copied from a chat or a README, without the Markdown fence around it. Lines keep their numbers."""
    if (opening := re.match(r"(\s*)```\w* *(?=\n)", text)) and (body := text.rstrip()).endswith("\n```"):
        return opening[1] + body[opening.end() : -3]
    return text


def _ids(file: DataFile) -> list[str]:
    key = find(ID_FIELDS, {key for raw in file.rows for key in raw.values})
    if key is None:
        return [str(position) for position in range(1, len(file.rows) + 1)]
    name = next(raw.header.names[key] for raw in file.rows if key in raw.values)
    if blank := next((raw for raw in file.rows if key not in raw.values), None):
        cause = f"{quote(name)} is empty here but not in other rows. Give every row an id"
        raise located(file.name, blank.place, cause)
    ids = [Row(file, raw, "").text(key) for raw in file.rows]
    # A column of whole numbers that went through floating point comes back as 1.0, 2.0, …
    if all(re.fullmatch(r"\d+[.,]0", id_) for id_ in ids):
        return [id_[:-2] for id_ in ids]
    return ids
