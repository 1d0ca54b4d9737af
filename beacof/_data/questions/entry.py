"""The fields of one question, found by dotted paths whether the file nests them or spreads them out."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

import attrs

from beacof._data.header import Header, alternatives, fold
from beacof._data.limits import BadValue, Value, located, quote
from beacof._data.row import RawRow
from beacof._data.values import as_text, unpack
from beacof._errors import InputError

T = TypeVar("T")
_header_of = functools.lru_cache(256)(Header)
_folded = functools.lru_cache(1024)(fold)


def as_row(fields: Mapping[str, Value], place: str = "") -> RawRow:
    values = {_folded(name): value for name, value in fields.items() if value not in (None, "")}
    return RawRow(place, _header_of(tuple(fields)), values)


def written(row: RawRow) -> dict[str, Value]:
    return {name: row.values.get(key) for key, name in row.header.names.items()}


def loosely(value: Value) -> Value:
    """The list or object that a cell spells, where a text that only looks like one is a text."""
    with contextlib.suppress(BadValue):
        return unpack(value)
    return value


def value_at(row: RawRow, path: str) -> Value:
    if (key := _folded(path)) in row.values:
        return row.values[key]
    if (parts := row.header.dotted(key)) and any(field in row.values for field in parts.values()):
        return _gathered({name: row.values.get(field) for name, field in parts.items()})
    for dot in (at for at, mark in enumerate(key) if mark == "."):
        inner, rest = loosely(value_at(row, key[:dot])), key[dot + 1 :]
        if isinstance(inner, list):
            if not rest.partition(".")[0].isdecimal():
                found = (value_at(as_row(item), rest) for item in inner if isinstance(item, dict))
                return [item for item in found if item is not None] or None
            inner = {str(position): item for position, item in enumerate(inner)}
        if isinstance(inner, dict):
            return value_at(as_row(inner), rest)
    return None


def _gathered(parts: dict[str, Value]) -> Value:
    """Columns such as `choices.0.text` were a list."""
    numbers = {name.partition(".")[0] for name in parts}
    if "0" not in numbers or numbers != set(map(str, range(len(numbers)))):
        return {name: value for name, value in parts.items() if value is not None}
    row = as_row(parts)
    return without_blank_end([value_at(row, str(number)) for number in range(len(numbers))])


def without_blank_end(items: Sequence[Value]) -> list[Value]:
    return list(itertools.dropwhile(lambda item: item is None, reversed(items)))[::-1]


@functools.lru_cache(1024)
def _possible(header: Header, names: str) -> list[str]:
    roots = {key.partition(".")[0] for key in header.names}
    return [key for key in alternatives(names) if key.partition(".")[0] in roots]


def first_in(row: RawRow, names: str) -> tuple[str, Value]:
    """The first of some paths that has a value, folded, and that value; else "" and None."""
    for key in _possible(row.header, names):
        if (value := value_at(row, key)) not in (None, []):
            return key, value
    return "", None


def as_prose(value: Value) -> str:
    """All the text in a value, its parts run together."""
    if isinstance(value, list | dict):
        return " ".join(filter(None, map(as_prose, value.values() if isinstance(value, dict) else value)))
    return as_text(value)


@attrs.frozen(eq=False)
class Entry:
    file: str
    row: RawRow
    id: str
    used: set[str]
    """The folded paths that have been given a role, in any entry of the file."""

    def take(self, names: str) -> tuple[str, Value]:
        key, value = first_in(self.row, names)
        self.used.add(key)
        return self.row.header.names.get(key, key), value

    def numbered(self, name: str) -> list[Value]:
        """The columns `name1`, `name2` and so on."""
        self.used.update(fields := self.row.header.numbered(_folded(name)))
        return without_blank_end([self.row.values.get(field) for field in fields])

    def read(self, name: str, convert: Callable[[], T]) -> T:
        try:
            return convert()
        except BadValue as error:
            raise self.error(f"{quote(name)} {error}") from None

    def error(self, cause: str) -> InputError:
        return located(self.file, self.row.place, cause)

    def left_over(self) -> Iterator[tuple[str, Value]]:
        """The fields that have a value and no role."""
        return self._unused(written(self.row), "")

    def _unused(self, fields: Mapping[str, Value], prefix: str) -> Iterator[tuple[str, Value]]:
        for name, value in fields.items():
            steps = _folded(path := prefix + name).split(".")
            if value in (None, "", []) or self.used.intersection(itertools.accumulate(steps, "{}.{}".format)):
                continue
            if isinstance(inner := loosely(value), dict):
                yield from self._unused(inner, f"{path}.")
            else:
                yield path, inner
