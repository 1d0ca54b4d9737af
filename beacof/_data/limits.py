"""Bounds on input, far above real use, and the check that every value passes on its way in."""

import math
import re
from typing import TypeAlias

MAX_FILE_BYTES = 100_000_000
MAX_UNZIPPED_BYTES = 200_000_000
MAX_ROWS = 1_000_000
MAX_FIELDS = 2_000
MAX_SHEET_CELLS = 5_000_000
MAX_TEXT_CHARS = 1_000_000
MAX_DEPTH = 32
MAX_TITLE_ROWS = 50

TOO_LONG = f"a text is longer than the limit of {MAX_TEXT_CHARS:,} characters"
TOO_DEEP = f"values are nested deeper than the limit of {MAX_DEPTH} levels"
TOO_MANY_ROWS = f"the file has more than the limit of {MAX_ROWS:,} rows; split it"

Value: TypeAlias = "str | int | float | bool | list[Value] | dict[str, Value] | None"

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Unreadable(Exception):
    """What is wrong with a value. Whoever knows the file and row turns it into an InputError."""


class Pairs(list[tuple[str, object]]):
    """A JSON object as it was written, repeated keys included."""


def quote(text: str) -> str:
    """A user's text for a message: short, on one line, with control characters spelt out."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:60])
    return f"'{shown}…'" if len(text) > 60 else f"'{shown}'"


def listing(texts: list[str]) -> str:
    return ", ".join(map(quote, texts[:12])) + (", …" if len(texts) > 12 else "")


def clean_text(text: str) -> str:
    if len(text) > MAX_TEXT_CHARS:
        raise Unreadable(TOO_LONG)
    if bad := _UNSTORABLE.search(text):
        kind = "a NUL character" if bad[0] == "\0" else "half of a Unicode character"
        raise Unreadable(f"the text holds {kind} at {quote(text[max(0, bad.start() - 20) :])}; remove it")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").strip()


def clean(value: object, depth: int = 0) -> Value:
    """The value as plain data that JSON and SQLite can store, with its texts stripped."""
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, float):
        return None if math.isnan(value) else value  # pandas writes NaN for a missing value
    if value is None or isinstance(value, int):
        return value
    if depth >= MAX_DEPTH:
        raise Unreadable(TOO_DEEP)
    if isinstance(value, Pairs):
        return clean_object(value, depth)
    if isinstance(value, list):
        return [clean(item, depth + 1) for item in value]
    raise Unreadable("a value is neither text, a number, a list nor an object")


def clean_object(pairs: Pairs, depth: int = 0) -> dict[str, Value]:
    result: dict[str, Value] = {}
    for written, value in pairs:
        key = clean_text(written)
        if key in result:
            raise Unreadable(f"the key {quote(key)} appears twice; keep one")
        result[key] = clean(value, depth + 1)
    return result
