"""From a file to one entry for each question, each with an id."""

from collections.abc import Sequence
from pathlib import Path

from beacof._data.header import ID_FIELDS, Hints, alternatives, fold
from beacof._data.limits import listing, quote
from beacof._data.loader import read_file, rows_of
from beacof._data.questions import names
from beacof._data.questions.entry import Entry, as_prose, as_row, first_in
from beacof._data.questions.groups import questions_in
from beacof._data.questions.reading import NONE, Reading, flag
from beacof._data.row import DataFile, RawRow
from beacof._errors import InputError


def read_entries(path: Path, question: str, reading: Reading) -> tuple[DataFile, list[Entry]]:
    given = [name for own in reading.fields.values() for name in own]
    roots = [name.partition(".")[0] for name in question.split("|")]
    hints = Hints(
        ["|".join([question, *roots, names.GROUP])],
        whole="|".join([names.PASSAGE, names.OPTIONS, "answers", *given]),
        headless=bool(given) and all(map(str.isdecimal, given)) and "question" in reading.fields,
    )
    file = read_file(path, hints)
    groups = [questions_in(row, question, file.name) for row in file.rows]
    rows = [row for group in groups for row in group]
    for role, own in reading.fields.items():
        for name in own:
            _require(name, role, rows, file.name)
    used = {*alternatives(ID_FIELDS), *map(fold, reading.fields.get("id", ()))}
    ids = _ids(file, groups, reading.fields.get("id"))
    return file, [Entry(file.name, row, id, used) for row, id in zip(rows, ids, strict=True)]


def _require(name: str, role: str, rows: Sequence[RawRow], file: str) -> None:
    headers, key = {row.header for row in rows}, fold(name)
    spread = role in ("options", "distractors", "passage")
    if any(key in h.names or (spread and (h.numbered(key) or f"{key}a" in h.names)) for h in headers):
        return
    if not any(first_in(row, name)[0] for row in rows):
        close = rows[0].header.nearest(name)
        hint = (
            f"The nearest is {quote(close)}"
            if close
            else f"Fields found: {listing([*rows[0].header.names.values()])}"
        )
        raise InputError(f"{file}: there is no field {quote(name)}, which --field gives as {role}. {hint}.")


def _ids(file: DataFile, groups: Sequence[Sequence[RawRow]], given: Sequence[str] | None) -> list[str]:
    """A question's own; else its record's, with its number if that has several; else its position."""
    rows = []
    for record, group in zip(file.rows, groups, strict=True):
        for number, row in enumerate(group, 1):
            if given is not None:
                id = "-".join(as_prose(first_in(row, name)[1]) for name in given)
            elif not (id := as_prose(first_in(row, ID_FIELDS)[1])):
                id = as_prose(first_in(record, ID_FIELDS)[1])
                id += f".{number}" if id and len(group) > 1 else ""
            rows.append(as_row({"id": id}, row.place))
    try:
        return [row.id for row in rows_of(DataFile(file.name, rows, None))]
    except InputError as error:
        raise InputError(f"{error} Or number them by position, with {flag('id', NONE)}") from None
