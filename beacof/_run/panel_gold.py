"""The gold that a panel is told, read by the code that reads a file's."""

import math
from collections.abc import Mapping

from beacof._data.open_answers import LONGEST, OpenAnswer, normal
from beacof._data.questions.entry import Entry, as_row
from beacof._data.questions.golds import Answer
from beacof._data.questions.open_golds import open_gold
from beacof._data.questions.options import Offered
from beacof._data.values import as_choice, as_text


def right_answers(gold: str | float, options: Mapping[str, str], kind: OpenAnswer) -> set[str]:
    """An option's key, or the forms that a right vote may have where an answer of that kind was asked for."""
    entry = Entry("Panel.learn", as_row({}, "gold"), "", set())
    if not isinstance(gold, str | int | float) or (isinstance(gold, float) and not math.isfinite(gold)):
        raise entry.error(f"it must be a text or a number, not {gold!r:.60}")
    answer = Answer(entry, Offered(dict(options)), "gold", gold)
    if options:
        return {answer.read(lambda value: as_choice(value, options))}
    _, read = open_gold(answer, semicolons=False)
    # A file's gold decides what kind of answer is asked for. Here that was decided first.
    texts = [*(read if isinstance(read, list) else [read or ""]), as_text(gold)]
    if not read or not (
        forms := {form for text in texts if len(text) <= LONGEST and (form := normal(text, kind))}
    ):
        raise entry.error(f"{gold!r:.60} cannot be read as a short answer of the kind '{kind}'")
    return forms
