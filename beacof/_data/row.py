"""One record of a data file, read the same way whatever the file's format."""

import re
import string
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import attrs

from beacof._data.header import OPTION_FIELDS, alternatives, spell
from beacof._data.limits import Unreadable, Value, quote
from beacof._data.source import Record, Source, located
from beacof._data.values import as_choice, as_mapping, as_number, as_text, as_texts, unpack
from beacof._errors import InputError

T = TypeVar("T")


@attrs.frozen(eq=False, repr=False)
class Row:
    """One record of a data file, as `read_rows` returns it.

    Names match whatever their letter case, spaces, hyphens and underscores, and "question|text" means the
    first of the two that has a value. A blank cell, a null and a missing field are all absent: a method then
    returns its `default`, or without one raises an `InputError` that names the file and row.
    """

    _source: Source
    _record: Record
    _id: str

    @property
    def id(self) -> str:
        """The field `id`, `qid` or `case_id`; in a file without one, the row's position from 1."""
        return self._id

    @property
    def fields(self) -> tuple[str, ...]:
        """The field names as the file writes them."""
        return tuple(self._record.header.names.values())

    def has(self, name: str) -> bool:
        """Whether the field, or one of the columns that it is spread over, has a value."""
        _, header, values = self._record
        return any(field in values for key in alternatives(name) for field in header.parts(key))

    def text(self, name: str, default: str | None = None) -> str:
        """The text without outer whitespace. The numbers 7 and 7.0 both give "7"."""
        key = self._find(name)
        return self._absent(name, default) if key is None else self._read(key, as_text)

    def number(self, name: str, default: float | None = None) -> float:
        """A finite number. Where "1,234" could mean two things, it is an error."""
        key, source = self._find(name), self._source
        if key is None:
            return self._absent(name, default)
        return self._read(key, lambda value: as_number(value, lambda: source.mark(key), source.usual_mark))

    def texts(self, name: str, default: Sequence[str] | None = None) -> list[str]:
        """A list, a cell with a list or one item per line, or the columns `name.0`, `name.1`, …

        Empty items are kept, so that positions hold; blank columns at the end are not items.
        """
        _, header, values = self._record
        for key in alternatives(name):
            if key in values:
                return self._read(key, as_texts)
            items = [self._cell(field) for field in header.numbered(key)]
            while items and not items[-1]:
                items.pop()
            if items:
                return items
        return list(self._absent(name, default))

    def mapping(self, name: str, default: Mapping[str, str] | None = None) -> dict[str, str]:
        """An object, a cell with one, or the columns `name.KEY`. Keys with blank values are left out."""
        _, header, values = self._record
        for key in alternatives(name):
            if key in values:
                return self._read(key, as_mapping)
            if items := self._cells(header.dotted(key)):
                return items
        return dict(self._absent(name, default))

    def options(self) -> dict[str, str]:
        """Multiple-choice options by upper-case letter: at least two, or `{}` if the row has none.

        They come from `options` or `choices` (an object or a list), or from columns such as `A`, `option_a`
        or `options.A`.
        """
        key = self._find(OPTION_FIELDS)
        found = self._cells(self._record.header.options()) if key is None else self._read(key, _as_options)
        if len(found) == 1:
            raise self.error(
                f"there is only one option, {quote(next(iter(found.values())))}. "
                "Give at least two: as a list, one per line or one per column"
            )
        return found

    def choice(self, name: str, options: Mapping[str, str] | Sequence[str]) -> str:
        """The key (or, of a sequence, the item) that the field names by key or by text, in any letter case.

        True and false stand for yes and no.
        """
        table = options if isinstance(options, Mapping) else {option: option for option in options}
        key = self._find(name)
        return self._absent(name, None) if key is None else self._read(key, lambda v: as_choice(v, table))

    def error(self, cause: str) -> InputError:
        """An error to raise about this row, with the file and the place in it before the cause."""
        return located(self._source.file, self._record.place, cause)

    def __repr__(self) -> str:
        return f"<Row {self._id!r}: {self._source.file}, {self._record.place}>"

    def _find(self, name: str) -> str | None:
        return next((key for key in alternatives(name) if key in self._record.values), None)

    def _read(self, key: str, convert: Callable[[Value], T]) -> T:
        try:
            return convert(self._record.values.get(key))
        except Unreadable as error:
            raise self.error(f"{quote(self._record.header.names[key])} {error}") from None

    def _cell(self, key: str) -> str:
        return self._read(key, as_text)

    def _cells(self, fields: Mapping[str, str]) -> dict[str, str]:
        return {name: self._cell(key) for name, key in fields.items() if key in self._record.values}

    def _absent(self, name: str, default: T | None) -> T:
        if default is not None:
            return default
        header = self._record.header
        for key in alternatives(name):
            if key in header.names:
                raise self.error(f"{quote(header.names[key])} is empty")
        close = header.nearest(name)
        raise self.error(f"{spell(name)} is missing" + (f". The nearest is {quote(close)}" if close else ""))


def _as_options(value: Value) -> dict[str, str]:
    value = unpack(value)
    if not isinstance(value, dict):
        items = as_texts(value)
        if len(items) > 26:
            raise Unreadable(f"has {len(items)} items, and the limit is 26 (A to Z)")
        return {letter: item for letter, item in zip(string.ascii_uppercase, items, strict=False) if item}
    options: dict[str, str] = {}
    for key, text in as_mapping(value).items():
        if not (match := re.fullmatch(r"\(?([A-Za-z])[.):]?", key)):
            raise Unreadable(f"has the key {quote(key)}. Use the letters A, B, C… or a list")
        if (letter := match[1].upper()) in options:
            raise Unreadable(f"has option {letter} twice")
        options[letter] = text
    return dict(sorted(options.items()))
