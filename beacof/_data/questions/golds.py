"""Which option an answer names. A column is read as keys, texts or indices, whatever its few strays say."""

import itertools
import re
import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from beacof._data.header import OPTION_FIELDS, alternatives, fold
from beacof._data.limits import MAX_FIELDS, BadValue, Value, quote
from beacof._data.questions import names
from beacof._data.questions.entry import Entry, loosely
from beacof._data.questions.faults import attempt
from beacof._data.questions.options import LABELS, Offered, highest
from beacof._data.values import as_choice, as_text, letters, matching_texts
from beacof._errors import InputError

T = TypeVar("T")
LETTER = re.compile(r"(?:option\s+)?\(?([a-z])[.):]?", re.IGNORECASE)
_WHOLE = re.compile(r"(-?[0-9]{1,6})(?:[.,]0)?")
_WITHHELD = -1  # as Hugging Face's test sets have it
_CLEARLY = 3  # a way of reading is ruled out if it fails so many times as often as the best
_WAYS = {"0": "count from 0", "1": "count from 1", "text": "are the options' texts"}


class Answer(NamedTuple):
    entry: Entry
    offered: Offered
    name: str
    value: Value

    def read(self, convert: Callable[[Value], T]) -> T:
        return self.entry.read(self.name, lambda: convert(self.value))


Keys = tuple[str | None, ...]
"""What one answer can mean under one reading: nothing, if that reading fails."""


def whole_number(value: Value) -> int | None:
    match = None if isinstance(value, list | dict) else _WHOLE.fullmatch(as_text(value))
    return int(match[1]) if match else None


def _by_key(answer: Answer) -> Keys:
    text, number = as_text(answer.value), whole_number(answer.value)
    key = match[1].upper() if (match := LETTER.fullmatch(text)) else answer.offered.own.get(str(number), text)
    return (key,) if key in answer.offered.options else ()


def _by_text(answer: Answer) -> Keys:
    return tuple(matching_texts(as_text(answer.value), answer.offered.options))


def _by_index(base: int) -> Callable[[Answer], Keys]:
    def read(answer: Answer) -> Keys:
        if (number := whole_number(answer.value)) is None:
            return ()
        if number == _WITHHELD:
            return (None,)
        options, position = answer.offered.options, number - base
        keys = options if answer.offered.source == LABELS else letters()  # a blank option has its place too
        key = next(itertools.islice(keys, position, None), None) if 0 <= position < MAX_FIELDS else None
        return (key,) if key in options else ()

    return read


_READINGS = {"key": _by_key, "text": _by_text, "0": _by_index(0), "1": _by_index(1)}


def keys_named(answers: Sequence[Answer], base: str | None, typed: bool) -> list[str | InputError | None]:
    """Each answer's key, or why it has none.

    `base` is the user's word on how to read them. In a `typed` file a text differs from a number.
    """
    singles = [attempt(_as_single, one) for one in answers]
    given = [one for one in singles if isinstance(one, Answer) and one.value is not None]
    ways = [base] if base else _ways(given, typed)
    return [attempt(_key, one, ways, bool(base)) if isinstance(one, Answer) else one for one in singles]


def _as_single(answer: Answer) -> Answer:
    return answer._replace(value=answer.read(lambda value: _single(answer.offered, value)))


def _single(offered: Offered, value: Value) -> Value:
    """A list is a score for each option, or has the one answer."""
    options = offered.options
    if not isinstance(items := loosely(value), list) or value in options.values():
        as_text(value)
        return value
    indices = [whole_number(item) for item in items]
    counting = len(items) > 2 and indices in ([*range(len(items))], [*range(1, len(items) + 1)])
    if len(items) == len(options) and not counting:
        return None if (best := highest(items)) is None else offered.printed(list(options)[best])
    if len(items) > 1:
        raise BadValue("names several options, and a question can have only one right answer")
    return as_text(items[0]) if items and not isinstance(items[0], int) else next(iter(items), None)


def _ways(answers: Sequence[Answer], typed: bool) -> list[str]:
    """The readings that fit the column. Where there are several, they agree or the first is preferred."""
    ways = list(_READINGS)
    if not (answers := [one for one in answers if any(read(one) for read in _READINGS.values())]):
        return ways
    numbered = [one for one in answers if whole_number(one.value) is not None]
    if 2 * len(numbered) < len(answers):
        ways = ways[:2]
    elif all(fold(one.name) in alternatives(names.INDEX) for one in numbered):
        ways.remove("text")
    if numbered and all(one.offered.own and _by_key(one) for one in numbered):
        ways = ["key"] if fold(answers[0].name).endswith("key") else [way for way in ways if way not in "01"]
    read = {way: list(map(_READINGS[way], answers)) for way in ways}
    misfits = {way: keys.count(()) for way, keys in read.items()}
    fewest = min(misfits.values())
    ways = [way for way in ways if misfits[way] == fewest or misfits[way] < _CLEARLY * fewest]
    for position, answer in enumerate(answers):
        meanings = {way: keys for way in ways if (keys := read[way][position])}
        counted = {"0", "1"} <= {*ways} and meanings.get("0") != meanings.get("1")
        if counted or len({*meanings.values()}) > 1:
            _doubt(answers, answer, ways, whole_number(answer.value) is not None, typed)
            break
    return ways


def _key(answer: Answer, ways: Sequence[str], told: bool) -> str | None:
    if answer.value is None:
        return None
    for way in ways:
        if not (keys := _READINGS[way](answer)):
            continue
        if way in "01" and keys[0] and answer.offered.printed(keys[0]) != keys[0]:
            raise answer.entry.error(
                f"{quote(answer.name)} counts the options, whose letters are out of order. Give the letter"
            )
        return keys[0] if len(keys) == 1 else _twice(answer)
    counting = [way for way in ways if way in "01" and whole_number(answer.value) is not None]
    if told or counting:
        raise _unfit(answer, (counting or ways)[0])
    # Files that people typed mix keys, texts and both together.
    if keys := _by_key(answer):
        return keys[0]
    return answer.read(lambda value: as_choice(value, answer.offered.options))


def _twice(answer: Answer) -> str:
    text = quote(as_text(answer.value))
    raise answer.entry.error(f"{quote(answer.name)} is {text}, which fits more than one option")


def _unfit(answer: Answer, way: str) -> Exception:
    count, said = len(answer.offered.options), f"{quote(answer.name)} is {quote(as_text(answer.value))}"
    if way in ("key", "text"):
        return answer.entry.error(f"{said}, which is not among the options")
    return answer.entry.error(f"{said}, which is not among the options, {way} to {count - 1 + int(way)}")


def _doubt(answers: Sequence[Answer], at: Answer, ways: list[str], numbers: bool, typed: bool) -> None:
    """Refuse, but for the two readings that files have always had, which are taken with a warning."""
    said = f"{quote(at.name)} is {quote(as_text(at.value))}"
    if not numbers:
        cause = f"{said}, read as a letter, and is also an option's text. For texts, add --answer-base text"
        return warnings.warn(str(at.entry.error(cause)), stacklevel=1)
    likelier = (
        "1"
        if at.offered.source.endswith("1") or ("1" in at.offered.own and "0" not in at.offered.own)
        else "0"
    )
    if "key" in ways and at.offered.own:
        ways = [likelier, "text"]
    ways = [way for way in ways if way in _WAYS]
    ordered = sorted(ways, key=lambda way: (way == "text", way != likelier))
    advice = [f"--answer-base {way} if the answers {_WAYS[way]}" for way in ordered]
    quoted = (
        typed and all(isinstance(one.value, str) for one in answers) and fold(at.name) in ("answer", "gold")
    )
    if quoted and "text" in ways and at.offered.source in alternatives(OPTION_FIELDS) and not at.offered.own:
        cause = f"{said}, which is read as an option's text. Add {', or '.join(advice[:-1])}"
        return warnings.warn(str(at.entry.error(cause)), stacklevel=1)
    raise at.entry.error(
        f"{said}, and the file does not settle which option that is. Add {', or '.join(advice)}"
    )
