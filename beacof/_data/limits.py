"""Bounds on input, far above real use, the check that every value passes, and how faults are worded."""

import math
import re
from collections.abc import Sequence
from typing import TypeAlias

from beacof._errors import InputError

MAX_FILE_BYTES = 100_000_000
MAX_UNZIPPED_BYTES = 200_000_000
MAX_ROWS = 1_000_000
MAX_JSON_NESTS = 5_000_000
MAX_FIELDS = 2_000
MAX_SHEET_CELLS = 5_000_000
MAX_TEXT_CHARS = 1_000_000
MAX_DEPTH = 32
MAX_TITLE_ROWS = 50

TOO_LONG = f"a text is longer than the limit of {MAX_TEXT_CHARS:,} characters"
TOO_DEEP = f"values are nested deeper than the limit of {MAX_DEPTH} levels"

Value: TypeAlias = "str | int | float | bool | list[Value] | dict[str, Value] | None"

_UNSTORABLE = re.compile("[\ud800-\udfff]")


class BadValue(Exception):
    """What is wrong with a value. Whoever knows the file and row turns it into an InputError."""


class Pairs(list[tuple[str, object]]):
    """A JSON object as it was written, repeated keys included."""


def located(file: str, place: str, cause: object) -> InputError:
    text = str(cause)
    return InputError(f"{file}, {place}: {text}{'' if text.endswith(('.', '?')) else '.'}")


def too_large(file: str) -> InputError:
    return InputError(f"{file}: unpacked, it is over the limit of {MAX_FILE_BYTES // 10**6} MB; split it.")


def printable(text: object) -> str:
    """A path or a user's text for a message: on one line, with control characters spelt out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def quote(text: str) -> str:
    return f"'{printable(text[:60])}{'…' * (len(text) > 60)}'"


def listing(texts: Sequence[str]) -> str:
    return ", ".join(map(quote, texts[:12])) + (", …" if len(texts) > 12 else "")


def clean_text(text: str) -> str:
    if len(text) > MAX_TEXT_CHARS:
        raise BadValue(TOO_LONG)
    if bad := _UNSTORABLE.search(text):
        near = quote(text[max(0, bad.start() - 20) :])
        raise BadValue(f"the text holds half of a Unicode character at {near}; remove it")
    # Text scraped from the web can hold a NUL, at which programs written in C stop reading.
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").replace("\0", " ").strip()


def clean(value: object, depth: int = 0) -> Value:
    """The value as plain data that JSON and SQLite can store, with its texts stripped."""
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, float):
        return None if math.isnan(value) else value  # pandas writes NaN for a missing value
    if value is None or isinstance(value, int):
        return value
    if depth >= MAX_DEPTH:
        raise BadValue(TOO_DEEP)
    if isinstance(value, Pairs):
        return clean_object(value, depth)
    if isinstance(value, list):
        return [clean(item, depth + 1) for item in value]
    raise BadValue("a value is neither text, a number, a list nor an object")


def clean_object(pairs: Pairs, depth: int = 0) -> dict[str, Value]:
    result: dict[str, Value] = {}
    for written, value in pairs:
        key = clean_text(written)
        if key in result:
            raise BadValue(f"the key {quote(key)} appears twice; keep one")
        result[key] = clean(value, depth + 1)
    return result
