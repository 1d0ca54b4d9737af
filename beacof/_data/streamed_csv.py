"""Tallying CSV files of results, which are too large to hold and repeat each row many times."""

import codecs
import csv
import functools
import itertools
import operator
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

from beacof._data.decoding import decode, label
from beacof._data.header import Header, fold
from beacof._data.limits import MAX_TEXT_CHARS, MAX_TITLE_ROWS, Unreadable
from beacof._errors import InputError

_CHUNK = 50_000  # rows that are tallied at a time
_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_UNDECODED = re.compile("[\udc80-\udcff]")


def csv_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in (".csv", ".tsv")
        and file.is_file()
        and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
    )
    if not found:
        raise InputError(f"{label(path)}: this folder holds no CSV files.")
    return found


def tally(file: Path, required: Sequence[str], optional: Sequence[str]) -> Iterator[tuple[list[str], int]]:
    """The named cells of each distinct row, and how often it came. A column that is absent is blank."""
    name, limit = label(file), csv.field_size_limit(MAX_TEXT_CHARS)

    @functools.lru_cache(maxsize=100_000)
    def tidy(cell: str) -> str:
        if _UNDECODED.search(cell):
            cell = decode(cell.encode("utf-8", "surrogateescape"), name)
        return cell.strip()

    try:
        with file.open(encoding=_encoding(file), errors="surrogateescape", newline="") as text:
            line, delimiter, header = _header(text, name, required)
            keys = list(map(fold, header))
            wanted = (fold(column) for column in (*required, *optional))
            cells = operator.itemgetter(*(keys.index(key) if key in keys else len(keys) for key in wanted))
            rows, titles = _rows(text, name, delimiter, line, len(keys)), list(map(fold, required))
            while chunk := Counter(map(cells, itertools.islice(rows, _CHUNK))):
                for row, times in chunk.items():
                    tidied = list(map(tidy, row))
                    # Files that were joined repeat their header.
                    if any(tidied) and not (len(tidied[1]) < 40 and _is_header(tidied[1], titles[1])):
                        yield tidied, times
    except FileNotFoundError:
        raise InputError(f"{name}: there is no such file or folder.") from None
    except OSError as error:
        raise InputError(f"{name}: the file cannot be read ({(error.strerror or '').lower()}).") from None
    except UnicodeError:
        raise InputError(f"{name}: the text is damaged. Save the file as UTF-8.") from None
    finally:
        csv.field_size_limit(limit)


@functools.lru_cache(maxsize=1024)
def _is_header(cell: str, title: str) -> bool:
    return fold(cell) == title


def _encoding(file: Path) -> str:
    if not file.is_file():  # a pipe can be read only once
        return "utf-8-sig"
    with file.open("rb") as raw:
        head = raw.read(4)
    if head.startswith((b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"PAR1")):
        raise InputError(f"{label(file)}: this is a workbook or an archive. Unpack it, or save it as CSV.")
    unmarked = {b"\0\0": "utf-16-le"}.get(head[1::2]) or {b"\0\0": "utf-16-be"}.get(head[::2])
    return next(
        (codec for mark, codec in _ENCODINGS.items() if head.startswith(mark)), unmarked or "utf-8-sig"
    )


def _header(text: TextIO, name: str, required: Sequence[str]) -> tuple[int, str, list[str]]:
    """The header's line, delimiter and cells. Titles above it are passed over."""
    best: list[str] = []
    fewest = len(required) + 1
    for number in range(1, MAX_TITLE_ROWS + 1):
        line = text.readline(MAX_TEXT_CHARS // 10)
        for delimiter in ",;\t|" if line.strip() else "":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            named = [cell.encode("utf-8", "replace").decode() for cell in cells if cell.strip()]
            if (missing := len(Header(named).missing(required))) < fewest:
                best, fewest = named, missing
            if not missing:
                _require(named, name, required)
                return number, delimiter, cells
    if best:
        _require(best, name, required)
    raise InputError(f"{name}: the file is empty.")


def _require(cells: Sequence[str], name: str, required: Sequence[str]) -> None:
    try:
        Header.checked(cells).require(required)
    except Unreadable as error:
        raise InputError(f"{name}: {error}. It needs the columns {', '.join(required)}.") from None


def _rows(text: TextIO, name: str, delimiter: str, above: int, width: int) -> Iterator[list[str]]:
    """Each row with one more, blank, cell."""
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            if len(row) == width or (len(row) > width and not any(row[width:])):
                row.append("")
                yield row
            elif "".join(row).strip(" \t\x1a"):
                raise InputError(
                    f"{name}, line {above + reader.line_num}: this row has {len(row)} cells, but the header "
                    f"names {width}. Put quotes around text that holds {delimiter!r}, or remove the line."
                )
    except csv.Error as error:
        raise InputError(
            f"{name}, line {above + reader.line_num}: a quote is not closed, or text follows it ({error})."
        ) from None
