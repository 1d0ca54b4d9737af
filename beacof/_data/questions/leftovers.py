"""The fields that were given no role: saying so, and guessing the flag that would give them one."""

import itertools
import re
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence

from beacof._data.header import alternatives, fold
from beacof._data.limits import Value, listing, quote
from beacof._data.questions import names
from beacof._data.questions.entry import Entry, as_prose
from beacof._data.questions.golds import LETTER, Answer, whole_number
from beacof._data.questions.labels import texts_of
from beacof._data.questions.reading import NONE, flag
from beacof._errors import InputError

_LONG = 60  # characters
_SAMPLE = 1000  # rows


def left_over(entries: Sequence[Entry]) -> Mapping[str, list[Value]]:
    """Each one's values, in rows from all over the file."""
    found = defaultdict(list)
    for entry in entries[:: len(entries) // _SAMPLE + 1]:
        for name, value in entry.left_over():
            found[name].append(value)
    return found


def _length(values: Sequence[Value]) -> int:
    return max(len(as_prose(value)) for value in values)


def _harmless(fields: Mapping[str, list[Value]]) -> dict[str, list[Value]]:
    return {name: values for name, values in fields.items() if not re.search(names.GIVES_AWAY, fold(name))}


def _numbers_rows(name: str, values: Sequence[Value]) -> bool:
    numbers = [number for value in values if (number := whole_number(value)) is not None]
    rising = len(numbers) == len(values) > 2 and all(a < b for a, b in itertools.pairwise(numbers))
    return rising or bool(re.fullmatch(names.ROW_NUMBER, fold(name)))


def no_question(entry: Entry, entries: Sequence[Entry]) -> InputError:
    fields = left_over(entries)
    harmless = _harmless(fields)
    asking = [name for name, values in harmless.items() if any("?" in as_prose(value) for value in values)]
    guess = max(asking or harmless, key=lambda name: _length(fields[name]), default="NAME")
    if " " in guess and len(guess) > 20:
        return entry.error(
            "the table seems to have no header. Name its columns by number, as in "
            "--field question=1 --field options=2,3,4 --field answer=5"
        )
    pair = [name for name in fields if name[:-1] == guess[:-1] and name[-1].isdecimal()] or [guess]
    return entry.error(
        f"there is no field 'question' or 'text'. Fields found: {listing([*fields]) or 'none'}. "
        f"If {quote(guess)} is the question, add {flag('question', *pair)}"
    )


def no_answers(entries: Sequence[Entry], keys: Sequence[Mapping[str, str]]) -> str:
    """What is left, and the flag for the field whose values are most like answers."""
    if not (fields := left_over(entries)):
        return "no row has an answer"
    known = {text.casefold() for options in keys for pair in options.items() for text in pair}
    known |= {"yes", "no", "true", "false", *map(str, range(max(map(len, keys)) + 1))}

    def fit(name: str) -> tuple[float, int]:
        values = fields[name]
        return sum(as_prose(value).casefold() in known for value in values) / len(values), -_length(values)

    guess = max((name for name in fields if not _numbers_rows(name, fields[name])), key=fit, default=None)
    advice = f". If {quote(guess)} is the answer, add {flag('answer', guess)}" if guess else ""
    return f"no row has an answer. Fields left over: {listing([*fields])}{advice}"


def warn_unshown(entries: Sequence[Entry]) -> None:
    """It proposes no field as the passage, since any long text may be the answer or the way to it."""
    fields, telling = _harmless(left_over(entries)), alternatives(f"{names.QUESTION}|{names.PASSAGE}")
    long = [
        name
        for name, values in fields.items()
        if fold(name) in telling or any(_is_prose(as_prose(value)) for value in values)
    ]
    if long:
        warnings.warn(
            f"{entries[0].file}: no prompt will show the text in {listing(long)}. If the questions need it, "
            "and it does not give their answers away, name it with --field passage=NAME.",
            stacklevel=1,
        )


def _is_prose(text: str) -> bool:
    return (len(text) >= _LONG and text.count(" ") > 4) or len(text.encode()) - len(text) >= _LONG


def refuse_hidden_options(answers: Sequence[Answer]) -> None:
    """Answers that point at options must not pass for labels or numbers because the options were missed."""
    if not (given := [(one, texts[0]) for one in answers if (texts := texts_of(one))]):
        return
    first, fields = given[0][0], left_over([one.entry for one in answers])
    lettered = 2 * sum(bool(LETTER.fullmatch(text)) for _, text in given) > len(given)
    numbers = [whole_number(text) for _, text in given]
    lists = [
        name for name, values in fields.items() if all(isinstance(v, list) and len(v) > 1 for v in values)
    ]
    cells = [name for name, values in fields.items() if not any(isinstance(v, list) for v in values)]
    families = defaultdict(list)
    for name in cells:
        families[re.sub(r"(?:\d+|[a-z])$", "", fold(name))].append(name)
    family = max(families.values(), key=len, default=[])
    if len(family) < 2 and fold(first.name) not in alternatives(names.CLASS):
        family = [
            name for name, values in _harmless(fields).items() if all(isinstance(v, str) for v in values)
        ]
    for guess in (*([name] for name in lists), *[family] * (len(family) > 1)):
        held = [_held(one.entry, guess) for one, _ in given[:_SAMPLE]]
        indices = sum(n is not None and -1 <= n <= len(own) for n, own in zip(numbers, held, strict=False))
        among = sum(text in own for (_, text), own in zip(given, held, strict=False))
        if lettered or max(indices, among) >= 0.9 * len(held):
            raise first.entry.error(
                f"{quote(first.name)} seems to name an option, and no options were found. Add "
                f"{flag('options', *guess)} if those are the options, or else {flag('options', NONE)}"
            )
    if lettered:
        raise first.entry.error(
            f"{quote(first.name)} is a letter, and there are no options. Add --field options=NAME; or, if "
            f"the letters are the answers themselves, {flag('options', NONE)}"
        )


def _held(entry: Entry, fields: Sequence[str]) -> list[str]:
    values = [value for name, value in entry.left_over() if name in fields]
    return [as_prose(item) for value in values for item in (value if isinstance(value, list) else [value])]
