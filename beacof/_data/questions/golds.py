"""Which option an answer names. A column is read in one way throughout: as keys, texts or indices."""

import functools
import itertools
import re
import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from beacof._data.header import OPTION_FIELDS, alternatives, fold
from beacof._data.limits import MAX_FIELDS, BadValue, Value, quote
from beacof._data.questions import names
from beacof._data.questions.entry import Entry, loosely
from beacof._data.questions.options import LABELS, Offered, highest
from beacof._data.values import as_choice, as_text, letters, matching_texts

T = TypeVar("T")
LETTER = re.compile(r"(?:option\s+)?\(?([a-z])[.):]?", re.IGNORECASE)
_WHOLE = re.compile(r"(-?[0-9]{1,6})(?:[.,]0)?")
_WITHHELD = -1  # as Hugging Face's test sets have it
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


def keys_named(answers: Sequence[Answer], base: str | None, typed: bool) -> list[str | None]:
    """`base` is the user's word on how to read them. In a `typed` file a text differs from a number."""
    answers = [one._replace(value=one.read(functools.partial(_single, one.offered))) for one in answers]
    given = [one for one in answers if one.value is not None]
    found = iter(_settled(given, base, typed) if given else ())
    return [None if one.value is None else next(found) for one in answers]


def _single(offered: Offered, value: Value) -> Value:
    """A list is a score for each option, or has the one answer."""
    options = offered.options
    if not isinstance(items := loosely(value), list) or value in options.values():
        as_text(value)
        return value
    indices = [whole_number(item) for item in items]
    counting = len(items) > 2 and indices in ([*range(len(items))], [*range(1, len(items) + 1)])
    if len(items) == len(options) and not counting:
        return None if (best := highest(items)) is None else list(options)[best]
    if len(items) > 1:
        raise BadValue("names several options, and a question can have only one right answer")
    return as_text(items[0]) if items and not isinstance(items[0], int) else next(iter(items), None)


def _settled(answers: Sequence[Answer], base: str | None, typed: bool) -> list[str | None]:
    ways = [base] if base else list(_READINGS)
    numbers = all(whole_number(one.value) is not None for one in answers)
    if not base and numbers and all(fold(one.name) in alternatives(names.INDEX) for one in answers):
        ways.remove("text")
    if not base and all(one.offered.own for one in answers) and all(map(_by_key, answers)):
        ways = ["key"] if fold(answers[0].name).endswith("key") else ways[:-2]
    read = {way: list(map(_READINGS[way], answers)) for way in ways}
    if not (whole := {way: keys for way, keys in read.items() if all(keys)}):
        if not base and not (numbers and any(read.get("0", []))):
            return [_as_written(one) for one in answers]
        way = max(read, key=lambda way: sum(map(bool, read[way])))
        raise _unfit(next(one for one, keys in zip(answers, read[way], strict=True) if not keys), way)
    first, *others = whole
    if differing := [
        n for n, keys in enumerate(whole[first]) if any(whole[way][n] != keys for way in others)
    ]:
        _doubt(answers, answers[differing[0]], list(whole), numbers, typed)
    return [
        keys[0] if len(keys) == 1 else _twice(one) for one, keys in zip(answers, whole[first], strict=True)
    ]


def _as_written(answer: Answer) -> str:
    """Files that people typed mix keys, texts and both together."""
    if keys := _by_key(answer):
        return str(keys[0])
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
    if "key" in ways:
        ways = [likelier, "text"]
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
