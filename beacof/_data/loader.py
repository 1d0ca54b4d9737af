"""From a path to rows: recognise the format by its content, then settle the ids."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from beacof._data.csv_files import read_csv
from beacof._data.decoding import decode, label, read_bytes
from beacof._data.header import ID_FIELDS, alternatives
from beacof._data.json_files import read_json
from beacof._data.limits import quote
from beacof._data.row import Row
from beacof._data.source import Source
from beacof._errors import InputError

_FOREIGN = {
    b"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected Office file",
    b"\x1f\x8b": "a gzip archive",
    b"PAR1\x15": "a Parquet file",
    b"%PDF-": "a PDF file",
}
_FORMATS = "Use JSON, JSON Lines, CSV, TSV or xlsx."
_JSON_START = re.compile(r"""\s*(?:\[\s*[\[{\]]|\{\s*["'“}]|[\[{][ \t]*(?:\n|$))""")


def read_rows(path: str | Path, required: Sequence[str] = ()) -> list[Row]:
    """Read the records of a JSON, JSON Lines, CSV, TSV or xlsx file.

    Args:
        path: The file. Its format and encoding are recognised from its content.
        required: Fields that must be there, each a name or alternatives such as "question|text". In a
            table they also tell the header from the titles above it.

    Returns:
        At least one row, in the file's order, each with an id of its own.

    Raises:
        InputError: The file cannot be read without guessing. The message names the file, row and cause.
    """
    source = _read(Path(path), [required] if isinstance(required, str) else required)
    if not source.records:
        raise InputError(f"{source.file}: the file has no rows of data.")
    rows = [Row(source, record, id_) for record, id_ in zip(source.records, _ids(source), strict=True)]
    seen: dict[str, Row] = {}
    for row in rows:
        if (first := seen.setdefault(row.id, row)) is not row:
            raise row.error(f"the id {quote(row.id)} is also on {first._record.place}. Give each row its own")
    return rows


def _read(path: Path, required: Sequence[str]) -> Source:
    data, file, suffix = read_bytes(path), label(path), path.suffix.lower()
    if data.startswith(b"PK\x03\x04"):
        from beacof._data.xlsx_files import read_xlsx

        return read_xlsx(data, file, required)
    for start, kind in _FOREIGN.items():
        if data.startswith(start):
            raise InputError(f"{file}: this is {kind}. {_FORMATS}")
    text = _unfenced(decode(data, file))
    if not text or text.isspace():
        raise InputError(f"{file}: the file is empty.")
    if re.match(r"\s*<(?:\?xml|!doctype|html)", text, re.IGNORECASE):
        raise InputError(f"{file}: this is an HTML or XML page. {_FORMATS}")
    if _JSON_START.match(text):
        return read_json(text, file, required)
    if suffix not in (".json", ".jsonl", ".ndjson"):
        return read_csv(text, file, required, suffix)
    # Under this name, anything but a sound table is best explained as broken JSON.
    if not re.search(r"^\s*[\[{]", text, re.MULTILINE):
        with suppress(InputError):
            source = read_csv(text, file, required, suffix)
            if source.records and (required or len(source.records[0].header.names) > 1):
                return source
    return read_json(text, file, required)


def _unfenced(text: str) -> str:
    """Data copied from a chat or a README, without the Markdown fence around it. Lines keep their numbers."""
    if (opening := re.match(r"(\s*)```\w* *(?=\n)", text)) and (body := text.rstrip()).endswith("\n```"):
        return opening[1] + body[opening.end() : -3]
    return text


def _ids(source: Source) -> list[str]:
    records = source.records
    key = next((key for key in alternatives(ID_FIELDS) if any(key in r.values for r in records)), None)
    if key is None:
        return [str(position) for position in range(1, len(records) + 1)]
    name = next(record.header.names[key] for record in records if key in record.values)
    ids = []
    for record in records:
        row = Row(source, record, "")
        if key not in record.values:
            raise row.error(f"{quote(name)} is empty here but not in other rows. Give every row an id")
        ids.append(row._cell(key))
    # A column of whole numbers that went through floating point comes back as 1.0, 2.0, …
    if all(re.fullmatch(r"\d+[.,]0", id_) for id_ in ids):
        return [id_[:-2] for id_ in ids]
    return ids
