"""The table of answers that models gave earlier: a column for each model, and a row for each id."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Self

import attrs

from beacof._data.header import ID_FIELDS, alternatives, fold
from beacof._data.limits import BadValue, listing, printable, quote
from beacof._data.loader import read_rows
from beacof._data.open_answers import OpenAnswer, normal
from beacof._data.sample_logs import holds_sample_logs, read_sample_logs
from beacof._data.values import as_choice
from beacof._errors import InputError, unknown

# How R, pandas, SQL and spreadsheets write a blank. One that is also an option is read as that option.
_BLANKS = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none")


@attrs.frozen
class Answers:
    """Cells stay as they were written, since what one means depends on its question's options."""

    file: str
    rows: dict[str, int]
    """The position of each id in the columns."""
    columns: dict[str, list[str]]

    @classmethod
    def read(cls, path: Path, wanted: Iterable[str]) -> Self:
        """The `wanted` columns of a table, or the `wanted` models' answers in per-sample logs."""
        if holds_sample_logs(path):
            return cls._of_logs(path, wanted)
        rows = read_rows(path, [ID_FIELDS])
        written = {fold(name): name for row in rows for name in row.fields}
        written = {key: name for key, name in written.items() if key not in alternatives(ID_FIELDS)}
        columns = {}
        for name in wanted:
            if fold(name) not in written:
                raise InputError(f"{printable(path)}: {unknown('column', name, written.values())}")
            columns[name] = [row.text(name, "") for row in rows]
        return cls(printable(path), {row.id: position for position, row in enumerate(rows)}, columns)

    @classmethod
    def _of_logs(cls, path: Path, wanted: Iterable[str]) -> Self:
        """A model goes by its whole name, or by what follows a slash in it."""
        logged, chosen = read_sample_logs(path), {}
        for name in wanted:
            meant = [name] if name in logged else [one for one in logged if one.endswith(f"/{name}")]
            if len(meant) != 1:
                raise InputError(f"{printable(path)}: {unknown('model', name, logged)}")
            chosen[name] = logged[meant[0]]
        # A sample that one log lacks was not run, which is no abstention.
        ids = sorted(set.intersection(*map(set, chosen.values())))
        columns = {name: [answers[id] for id in ids] for name, answers in chosen.items()}
        return cls(printable(path), {id: position for position, id in enumerate(ids)}, columns)

    def require(self, ids: Collection[str]) -> None:
        if missing := [one for one in ids if one not in self.rows]:
            raise InputError(
                f"{self.file} has no row with the id {listing(missing)}. "
                f"Its ids are {listing(list(self.rows))}."
            )

    def answer(
        self, column: str, id: str, options: Mapping[str, str], kind: OpenAnswer | None = None
    ) -> str | None:
        """An option's key or an open answer of that `kind`, or None for an abstention."""
        self.require([id])
        cell = self.columns[column][self.rows[id]]
        if kind and not options:
            return None if cell.casefold() in _BLANKS else normal(cell, kind)
        try:
            return as_choice(cell, options) if cell else None
        except BadValue as error:
            if cell.casefold() in _BLANKS:
                return None
            raise InputError(
                f"{self.file}, id {quote(id)}: {quote(column)} {error}. Mend it, or leave it blank."
            ) from None
