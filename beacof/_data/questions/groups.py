"""Records that hold several questions about one passage."""

import re
from collections import defaultdict
from collections.abc import Iterator

from beacof._data.header import ID_FIELDS, alternatives, fold
from beacof._data.limits import Value, located, quote
from beacof._data.questions import names
from beacof._data.questions.entry import as_row, first_in, loosely, written
from beacof._data.row import RawRow

_NUMBERED = re.compile(r"question[ _-]?([0-9]{1,4})(?![0-9])[ _.-]*(.*)", re.IGNORECASE)
_PER_QUESTION = f"{names.OPTIONS}|{names.ANSWER}|{names.OTHER_ANSWERS}|labels"
Cells = dict[str, Value]


def questions_in(row: RawRow, question: str, file: str) -> list[RawRow]:
    """A row for each question, with the fields that they share. Its id is its own, if it has one."""
    _, asked = first_in(row, question.replace("|text|", "|"))
    if asked is not None and not isinstance(asked, list):
        return [row]
    fields = {
        name: value for name, value in written(row).items() if fold(name) not in alternatives(ID_FIELDS)
    }
    shared, parts = _numbered(fields) or _listed(row, fields, question, file) or (fields, [])
    found = []
    for number, own in enumerate(parts, 1):
        hidden = set(map(fold, own))
        inherited = {name: value for name, value in shared.items() if fold(name) not in hidden}
        found += questions_in(as_row(inherited | own, f"{row.place}, question {number}"), question, file)
    return found or [row]


def _numbered(fields: Cells) -> tuple[Cells, list[Cells]] | None:
    """`question1`, `question1option1`, `question1_gold_label`, `question2` and so on."""
    shared: Cells = {}
    parts: dict[int, Cells] = defaultdict(dict)
    for name, value in fields.items():
        if match := _NUMBERED.fullmatch(name):
            parts[int(match[1])][match[2] or "question"] = value
        else:
            shared[name] = value
    if all(len(own) == 1 for own in parts.values()):  # two questions to compare, not two to answer
        return None
    return shared, [own for _, own in sorted(parts.items()) if any(v is not None for v in own.values())]


def _listed(row: RawRow, fields: Cells, question: str, file: str) -> tuple[Cells, list[Cells]] | None:
    """A list of questions as objects; or as texts, beside lists of their options and answers."""
    for key in dict.fromkeys(fold(name).partition(".")[0] for name in fields):
        items = loosely(first_in(row, key)[1])
        if not isinstance(items, list) or not items:
            continue
        shared = {name: value for name, value in fields.items() if fold(name).partition(".")[0] != key}
        objects = [item for item in items if isinstance(item, dict)]
        telling = f"{question.replace('|text|', '|')}|{names.GROUP}"
        if len(objects) == len(items) and (key == "questions" or first_in(as_row(objects[0]), telling)[0]):
            return shared, objects
        if key == "questions":
            return shared, list(_side_by_side(as_row(shared, row.place), items, file))
    return None


def _side_by_side(row: RawRow, questions: list[Value], file: str) -> Iterator[Cells]:
    lists = {}
    for key in alternatives(_PER_QUESTION):
        if isinstance(items := loosely(first_in(row, key)[1]), list):
            if len(items) != len(questions):
                cause = f"there are {len(questions)} questions, but {quote(key)} has {len(items)} items"
                raise located(file, row.place, cause)
            lists[key] = items
    for position, question in enumerate(questions):
        yield {"question": question, **{key: items[position] for key, items in lists.items()}}
