"""The files of a folder of logs, and the JSON values or rows in one."""

import itertools
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from beacof._data.decoding import decode, read_blocks
from beacof._data.json_files import documents
from beacof._data.limits import BadValue, located, printable
from beacof._data.loader import BINARY, read_file, read_text_of
from beacof._data.values import unpack
from beacof._errors import InputError

MAX_LOG_BYTES = 500_000_000
_SUFFIXES = (".json", ".jsonl", ".ndjson", ".eval", ".gz", ".csv", ".tsv", ".xlsx", ".parquet")
_LISTINGS = ("logs.json", "listing.json", "eval-set.json")  # Inspect's
_NESTED = ("messages", "toolcalls", "options", "choices")
_PLAIN = json.JSONDecoder()


def files_at(path: Path) -> list[Path]:
    """In the order of their names, where `2` comes before `10`."""
    if not path.is_dir():
        return [path]
    found = [
        file
        for file in path.rglob("*")
        if file.suffix.lower() in _SUFFIXES
        and file.name not in _LISTINGS
        and file.is_file()
        and not any(part.startswith((".", "__MACOSX")) for part in file.relative_to(path).parts)
    ]
    if not found:
        raise InputError(f"{printable(path)}: this folder has no file that ends in {', '.join(_SUFFIXES)}.")
    return sorted(found, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)))


def values_in(path: Path) -> Iterator[tuple[str, Any]]:
    """Each with its place. JSON Lines are read a block at a time."""
    file, blocks = printable(path), read_blocks(path)
    first = next(blocks, b"")
    if path.stat().st_size > MAX_LOG_BYTES:
        raise InputError(f"{file}: the file is over the limit of {MAX_LOG_BYTES // 10**6} MB; split it.")
    if first.startswith(BINARY):
        pieces = iter([read_text_of(path) or ""])
    else:
        pieces = decode(itertools.chain([first], blocks), file)
    start = ""
    while not start.strip() and (piece := next(pieces, None)) is not None:
        start += piece
    if not start.lstrip().startswith(("{", "[")):
        yield from _rows(path)
    elif _is_json(start.lstrip().partition("\n")[0]):
        line = 1
        for piece in itertools.chain([start], pieces):
            yield from ((f"line {at}", value) for at, value in documents(piece, file, _PLAIN, line))
            line += piece.count("\n")
    else:
        yield from ((f"line {at}", value) for at, value in documents(start + "".join(pieces), file, _PLAIN))


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _rows(path: Path) -> Iterator[tuple[str, Any]]:
    for place, header, values in read_file(path, []).rows:
        try:
            yield (
                place,
                {header.names[key]: unpack(one) if key in _NESTED else one for key, one in values.items()},
            )
        except BadValue as error:
            raise located(printable(path), place, f"a cell {error}") from None
