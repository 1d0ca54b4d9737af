"""What every format is read into: a file's records, each with the place a user would look for it."""

from typing import NamedTuple

import attrs

from beacof._data.header import Header
from beacof._data.limits import Value
from beacof._data.values import decimal_mark
from beacof._errors import InputError


def located(file: str, place: str, cause: object) -> InputError:
    text = str(cause)
    return InputError(f"{file}, {place}: {text}{'' if text.endswith(('.', '?')) else '.'}")


class Record(NamedTuple):
    place: str
    header: Header
    values: dict[str, Value]
    """By folded field name, without the fields that are blank or null."""


@attrs.frozen(eq=False)
class Source:
    file: str
    records: list[Record]
    usual_mark: str | None = "."
    """The decimal mark that the format implies, if it implies one."""
    _marks: dict[str, str | None] = attrs.field(factory=dict, init=False)

    def mark(self, key: str) -> str | None:
        """The decimal mark of a column, going by those of its values that leave no doubt."""
        if key not in self._marks:
            cells = (record.values.get(key) for record in self.records)
            marks = {decimal_mark(cell) for cell in cells if isinstance(cell, str)} - {None}
            self._marks[key] = marks.pop() if len(marks) == 1 else None
        return self._marks[key]
