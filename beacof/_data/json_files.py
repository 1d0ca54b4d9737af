"""JSON and JSON Lines."""

import functools
import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from beacof._data.header import ID_FIELDS, Header, Hints
from beacof._data.limits import (
    MAX_JSON_NESTS,
    MAX_ROWS,
    TOO_DEEP,
    BadValue,
    Pairs,
    clean_object,
    listing,
    located,
)
from beacof._data.row import RawRow
from beacof._errors import InputError

_DECODER = json.JSONDecoder(object_pairs_hook=Pairs)
_TEXT_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|([\[{])', re.DOTALL)
_CONTENT = re.compile(r"\S")


def read_json(text: str, file: str, required: Sequence[str]) -> Iterator[RawRow]:
    if _too_many_values(text):
        raise InputError(
            f"{file}: it has more than the limit of {MAX_ROWS:,} rows, or of {MAX_JSON_NESTS:,} objects and "
            "lists in all. Split the file."
        )
    found = list(islice(documents(text, file), MAX_ROWS + 1))
    if len(found) == 1:
        items = _unwrap(found[0][1], file, required)
        placed = ((f"record {number}", item) for number, item in enumerate(items, 1))
    else:
        placed = ((f"line {line}", item) for line, item in found)
    header_of = functools.cache(lambda names: Header.checked(names, required))
    for place, item in placed:
        try:
            if not isinstance(item, Pairs):
                raise BadValue('each record must be an object such as {"id": 1, "text": "…"}')
            fields = clean_object(item)
            header = header_of(tuple(fields))
        except BadValue as error:
            raise located(file, place, error) from None
        cells = zip(header.names, fields.values(), strict=True)
        yield RawRow(place, header, {key: value for key, value in cells if value not in (None, "")})


def _too_many_values(text: str) -> bool:
    """Counted before parsing, since each takes many times its size in memory."""
    if text.count("{") + text.count("[") <= MAX_JSON_NESTS:
        return False
    opened = (token for token in _TEXT_OR_BRACKET.finditer(text) if token.lastindex)
    return any(islice(opened, MAX_JSON_NESTS, None))


def documents(
    text: str, file: str, decoder: json.JSONDecoder = _DECODER, first: int = 1
) -> Iterator[tuple[int, object]]:
    """The JSON values that follow one another in a text, each with its first line."""
    line, start, end = first, 0, 0
    while content := _CONTENT.search(text, end):
        line += text.count("\n", start, content.start())
        start = content.start()
        try:
            document, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            place = f"line {first - 1 + error.lineno}, column {error.colno}"
            raise located(file, place, f"this is not valid JSON ({_syntax(error)})") from None
        except RecursionError:
            raise located(file, f"line {line}", TOO_DEEP) from None
        except ValueError:
            raise located(file, f"line {line}", "a number has too many digits") from None
        yield line, document


def _syntax(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].strip()
    if not after:
        return "the file ends too early"
    if before.endswith(",") and after.startswith(("]", "}")):
        return "remove the comma before the closing bracket"
    if after.startswith(("//", "/*", "#")):
        return "comments are not allowed"
    if after.startswith(("'", "“", "‘")):
        return "names and texts need straight double quotes"
    if error.msg.startswith(("Invalid control", "Unterminated")):
        return "a quote is not closed, or a text holds a raw tab or line break"
    return error.msg[0].lower() + error.msg[1:].removesuffix(" at")


def _unwrap(document: object, file: str, required: Sequence[str]) -> Sequence[object]:
    """The records of a document that is a list, an object around a list, records by id, or one record."""
    if not isinstance(document, Pairs):
        return document if isinstance(document, list) else [document]
    if _keyed_by_id(document, required):
        return [
            r if _covers(r, [ID_FIELDS]) else Pairs([("id", key), *r])
            for key, r in document
            if isinstance(r, Pairs)
        ]
    if isinstance(required, Hints) and _covers(document, [required.whole]):
        return [document]
    lists = [(key, v) for key, v in document if type(v) is list and v and isinstance(v[0], Pairs)]
    if required:
        fitting = [(key, items) for key, items in lists if _covers(items[0], required)]
        if not fitting and _covers(document, required):
            return [document]
        lists = fitting or lists
    elif _covers(document, [ID_FIELDS]):
        return [document]
    if len(lists) > 1:
        names = listing([key for key, _ in lists])
        raise InputError(f"{file}: there are several lists of records ({names}). Keep one in the file.")
    if lists:
        return lists[0][1]
    return [] if all(value == [] for _, value in document) else [document]


def _keyed_by_id(document: Pairs, required: Sequence[str]) -> bool:
    records = [record for _, record in document if isinstance(record, Pairs)]
    if not required or not records or len(records) < len(document) or _covers(document, required):
        return False
    if isinstance(required, Hints) and len(records) > 1:
        return bool(set.intersection(*({key for key, _ in record} for record in records)))
    return _covers(records[0], required)


def _covers(record: Pairs, required: Sequence[str]) -> bool:
    return not Header(key for key, _ in record).missing(required)
