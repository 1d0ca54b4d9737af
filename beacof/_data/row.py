"""One record of a data file, read the same way whatever the file's format."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

import attrs

from beacof._data.header import OPTION_FIELDS, Header, alternatives, find, spell
from beacof._data.limits import MAX_ROWS, BadValue, Value, located, quote
from beacof._data.values import (
    as_choice,
    as_mapping,
    as_number,
    as_options,
    as_text,
    as_texts,
    decimal_mark,
    field_of_each,
)
from beacof._errors import InputError

T = TypeVar("T")


class RawRow(NamedTuple):
    """What every format is read into, with the place where a user would look for it."""

    place: str
    header: Header
    values: Mapping[str, Value]
    """By folded field name, without the fields that are blank or null."""


class DataFile:
    def __init__(
        self,
        name: str,
        rows: Iterable[RawRow],
        usual_mark: str | None,
        typed: bool = False,
        delimiter: str = "",
    ) -> None:
        self.name = name
        self.typed = typed  # whether the format tells the number 1 from the text "1"
        self.delimiter = delimiter
        self.rows = list(islice(rows, MAX_ROWS + 1))
        self.usual_mark = usual_mark  # the decimal mark that the format implies, if it implies one
        self._marks: dict[str, str | None] = {}
        if not self.rows:
            raise InputError(f"{name}: the file has no rows of data.")
        if len(self.rows) > MAX_ROWS:
            raise InputError(f"{name}: the file has more than the limit of {MAX_ROWS:,} rows; split it.")

    def mark(self, key: str) -> str | None:
        """The decimal mark of a column, going by those of its values that leave no doubt."""
        if key not in self._marks:
            cells = (row.values.get(key) for row in self.rows)
            marks = {decimal_mark(cell) for cell in cells if isinstance(cell, str)} - {None}
            self._marks[key] = marks.pop() if len(marks) == 1 else None
        return self._marks[key]


@attrs.frozen(eq=False, repr=False)
class Row:
    """One record of a data file, as `read_rows` returns it.

    Names match whatever their letter case, spaces, hyphens and underscores, and "question|text" means the
    first of the two that has a value. A blank cell, a null and a missing field are all absent: a method then
    returns its `default`, or without one raises an `InputError` that names the file and row.
    """

    _file: DataFile
    _raw: RawRow
    id: str
    """The field `id`, `qid` or `case_id`; in a file without one, the row's position from 1."""

    @property
    def fields(self) -> tuple[str, ...]:
        """The field names as the file writes them."""
        return tuple(self._raw.header.names.values())

    def has(self, name: str) -> bool:
        """Whether the field, or one of the columns that it is spread over, has a value."""
        _, header, values = self._raw
        return any(field in values for key in alternatives(name) for field in header.parts(key))

    def text(self, name: str, default: str | None = None) -> str:
        """The text without outer whitespace. The numbers 7 and 7.0 both give "7"."""
        key = find(name, self._raw.values)
        return self._absent(name, default) if key is None else self._read(key, as_text)

    def number(self, name: str, default: float | None = None) -> float:
        """A finite number. Where "1,234" could mean two things, it is an error."""
        key, file = find(name, self._raw.values), self._file
        if key is None:
            return self._absent(name, default)
        return self._read(key, lambda value: as_number(value, lambda: file.mark(key), file.usual_mark))

    def texts(self, name: str, default: Sequence[str] | None = None) -> list[str]:
        """A list, a cell with a list or one item per line, or the columns `name.0`, `name.1`, …

        Empty items are kept, so that positions hold; blank columns at the end are not items. Of a list of
        objects, "documents.text" gives that field of each.
        """
        _, header, values = self._raw
        for key in alternatives(name):
            if key in values:
                return self._read(key, as_texts)
            whole, _, part = key.rpartition(".")
            if whole in values and (found := self._read(whole, functools.partial(field_of_each, part))):
                return found
            items = [self._read(field, as_text) for field in header.numbered(key)]
            while items and not items[-1]:
                items.pop()
            if items:
                return items
        return list(self._absent(name, default))

    def mapping(self, name: str, default: Mapping[str, str] | None = None) -> dict[str, str]:
        """An object, a cell with one, or the columns `name.KEY`. Keys with blank values are left out."""
        _, header, values = self._raw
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
        key = find(OPTION_FIELDS, self._raw.values)
        found = self._cells(self._raw.header.options) if key is None else self._read(key, as_options)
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
        key = find(name, self._raw.values)
        return self._absent(name, None) if key is None else self._read(key, lambda v: as_choice(v, table))

    def error(self, cause: str) -> InputError:
        """An error to raise about this row, with the file and the place in it before the cause."""
        return located(self._file.name, self._raw.place, cause)

    def __repr__(self) -> str:
        return f"<Row {self.id!r}: {self._file.name}, {self._raw.place}>"

    def _read(self, key: str, convert: Callable[[Value], T]) -> T:
        try:
            return convert(self._raw.values.get(key))
        except BadValue as error:
            raise self.error(f"{quote(self._raw.header.names[key])} {error}") from None

    def _cells(self, fields: Mapping[str, str]) -> dict[str, str]:
        return {name: self._read(key, as_text) for name, key in fields.items() if key in self._raw.values}

    def _absent(self, name: str, default: T | None) -> T:
        if default is not None:
            return default
        header = self._raw.header
        if (key := find(name, header.names)) is not None:
            raise self.error(f"{quote(header.names[key])} is empty")
        close = header.nearest(name)
        raise self.error(f"{spell(name)} is missing" + (f". The nearest is {quote(close)}" if close else ""))
