"""A question's options, in each shape that files give them."""

import functools
import random
import re
from collections.abc import Mapping, Sequence
from string import ascii_lowercase

import attrs

from beacof._data.header import Header, alternatives, fold
from beacof._data.limits import BadValue, Value, quote
from beacof._data.questions import names
from beacof._data.questions.entry import Entry, as_row, first_in, loosely, without_blank_end
from beacof._data.values import as_options, as_text, as_texts, letters, printed_letters, unpack

LABELS = "(labels)"
"""The source of options that are a file's labels."""
_STEMS = ("op", "opt", "ans", "answer", "mcanswer", "ending", "sol", "alternative", "candidate")
_TEXT, _LABEL = "text|choices|option|content|value|answer", "label|key|letter|id"
_SCORE = "correct|is_correct|score|scores|labels"
_KEY = re.compile(r"\(?([A-Za-z]|[0-9]{1,3})[.):]?")
_MARKS = (r"(?:^|\n) *\(?({})[).:] *", r"(?:^|\s)\(({})\) *", r"(?:^|\s)({})\) *", r"(?:^|\s)({})[.:] +")
_HEADING = re.compile(r"\s*\b(?:answer )?(?:options|choices):\s*$", re.IGNORECASE)
_CUE = re.compile(r"\n\s*(?:answer|a) *:\s*$", re.IGNORECASE)


@attrs.frozen
class Offered:
    options: Mapping[str, str]
    """By letter. A blank option is left out, and those after it keep their letters."""
    own: Mapping[str, str] = attrs.field(factory=dict)
    """The letter for each number that the file itself puts on an option."""
    right: str | None = None
    """Where the options say which is right."""
    source: str = ""
    """The folded name of their field, or of their first column."""
    moved: Mapping[str, str] = attrs.field(factory=dict)
    """Where letters are printed out of order: the letter on the option in each letter's place."""

    def printed(self, key: str) -> str:
        return self.moved.get(key, key)


def offered(entry: Entry, given: Sequence[str] | None) -> Offered | None:
    """From a field or from columns. `given` are the user's names for them."""
    if given is not None and len(given) != 1:
        cells = [entry.take(name)[1] for name in given]
        return _checked(entry, entry.read("options", lambda: _lettered(cells))) if given else None
    name, value = entry.take(given[0] if given else names.OPTIONS)
    if value is not None:
        found = entry.read(name, lambda: _in_value(unpack(value), fold(name)))
        return _checked(entry, attrs.evolve(found, source=fold(name)))
    stems = (fold(given[0]),) if given else _STEMS
    columns = ({} if given else entry.row.header.options) or _columns(entry.row.header, stems)
    entry.used.update(columns.values())
    texts = entry.read("options", lambda: {k: as_text(entry.row.values.get(f)) for k, f in columns.items()})
    found = Offered(
        {key: text for key, text in texts.items() if text}, source=next(iter(columns.values()), "")
    )
    return _checked(entry, entry.read("options", lambda: _as_printed(found)))


def _checked(entry: Entry, found: Offered) -> Offered | None:
    if len(found.options) == 1:
        raise entry.error(
            f"there is only one option, {quote(next(iter(found.options.values())))}. "
            "Give at least two: as a list, one per line or one per column"
        )
    return found if found.options else None


@functools.lru_cache(256)
def _columns(header: Header, stems: tuple[str, ...]) -> dict[str, str]:
    for stem in stems:
        lettered = [stem + letter for letter in ascii_lowercase]
        count = next((n for n, field in enumerate(lettered) if field not in header.names), len(lettered))
        if len(fields := lettered[:count] or header.numbered(stem)) > 1:
            return dict(zip(letters(), fields, strict=False))
    return {}


def _in_value(value: Value, name: str) -> Offered:
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        rows = [as_row(item if isinstance(item, dict) else {}) for item in value]
        texts, labels, scores = ([first_in(row, part)[1] for row in rows] for part in (_TEXT, _LABEL, _SCORE))
        if None in texts:
            raise BadValue('has an option without its "text"')
        return _labelled(texts, labels, scores)
    if not isinstance(value, dict):
        return _lettered(as_texts(value))
    texts, labels, scores = (_list_in(value, part) for part in (_TEXT, _LABEL, _SCORE))
    if texts:
        if {len(labels), len(scores)} - {0, len(texts)}:
            raise BadValue("has lists of different lengths")
        return _labelled(texts, labels, scores)
    if name not in alternatives(names.SCORES) and all(_KEY.fullmatch(key) for key in value):
        return _labelled([*value.values()], [*value], [])
    if not all(_score(score) is not None for score in value.values() if score is not None):
        as_options(value)  # names the key that is no letter
    scored = {text: score for text, score in value.items() if score is not None}
    return _labelled([*scored], [], [*scored.values()])


def _list_in(lists: dict[str, Value], part: str) -> list[Value]:
    found = loosely(first_in(as_row(lists), part)[1])
    return found if isinstance(found, list) else []


def _lettered(cells: Sequence[Value]) -> Offered:
    pairs = zip(letters(), map(as_text, cells), strict=False)
    return _as_printed(Offered({key: text for key, text in pairs if text}))


def _labelled(texts: Sequence[Value], labels: Sequence[Value], scores: Sequence[Value]) -> Offered:
    marks = [match[1].upper() for label in labels if (match := _KEY.fullmatch(as_text(label)))]
    keys = marks if marks and all(map(str.isalpha, marks)) else letters_for(texts)
    if any(label is not None for label in labels) and not len(texts) == len(marks) == len(set(marks)):
        if repeated := [mark for mark in marks if marks.count(mark) > 1]:
            raise BadValue(f"has option {repeated[0]} twice")
        raise BadValue("has an option whose label is neither a letter nor a number")
    options = {key: as_text(text) for key, text in zip(keys, texts, strict=True) if as_text(text)}
    return _as_printed(
        Offered(
            dict(sorted(options.items(), key=lambda item: (len(item[0]), item[0]))),
            own={} if keys is marks else dict(zip(marks, keys, strict=False)),
            right=keys[best] if (best := highest(scores)) is not None else None,
        )
    )


def letters_for(items: Sequence[object]) -> list[str]:
    return [key for key, _ in zip(letters(), items, strict=False)]


def _score(value: Value) -> float | None:
    text = as_text(value).lower() if not isinstance(value, list | dict) else ""
    return float(text) if re.fullmatch(r"-?\d+(\.\d+)?", text) else {"true": 1, "false": 0}.get(text)


def highest(scores: Sequence[Value]) -> int | None:
    """The position of the right option, given a score for each. None if no option has one."""
    if any(value is not None and _score(value) is None for value in scores):
        raise BadValue("has a score that is not a number")
    if not any(numbers := [_score(value) or 0 for value in scores]):
        return None
    if numbers.count(max(numbers)) > 1:
        raise BadValue("marks several options as right, and a question can have only one")
    return numbers.index(max(numbers))


def _as_printed(found: Offered) -> Offered:
    """The letter that is printed on an option counts, and not its position."""
    if not (printed := printed_letters(found.options)):
        return found
    moved = {key: letter for key, (letter, _) in printed.items() if key != letter}
    return attrs.evolve(
        found,
        options=dict(sorted(printed.values())),
        own={number: moved.get(key, key) for number, key in found.own.items()},
        right=found.right and moved.get(found.right, found.right),
        moved=moved,
    )


def inside(question: str) -> tuple[str, Offered] | None:
    """The question proper and the options that end it."""
    question = _CUE.sub("", question)
    for pattern in _MARKS:
        if not (marks := _shuffled_marks(question, pattern) or _marks(question, pattern)):
            continue
        ends = [*(mark.start() for mark in marks[1:]), len(question)]
        texts = [question[mark.end() : end].strip() for mark, end in zip(marks, ends, strict=True)]
        stem = _HEADING.sub("", question[: marks[0].start()]).strip()
        if len(texts) > 1 and stem and all(texts):
            last, _, after = texts[-1].partition("\n")
            if after and not any("\n" in text for text in texts[:-1]):  # an instruction follows the options
                texts[-1], stem = last.strip(), f"{stem}\n{after.strip()}"
            keys = [mark[1].upper() for mark in marks]
            moved = {place: key for place, key in zip(letters(), keys, strict=False) if place != key}
            return stem, Offered(dict(sorted(zip(keys, texts, strict=True))), moved=moved)
    return None


def sets_out_options(question: str) -> bool:
    """Whether its letters can be nothing else, such as the parts (a) and (b) of a sum."""
    return bool(re.search(r"(?i:options|choices):\s*\(?[Aa][).:]|\n *\(?A[).:].*\n *\(?B[).:]", question))


def _marks(question: str, pattern: str) -> list[re.Match[str]]:
    """The last A, and the B, C and so on that follow it."""
    marks = list(re.finditer(pattern.format("[Aa]"), question))[-1:]
    while (
        marks
        and (letter := chr(ord(marks[-1][1]) + 1)).isalpha()
        and (following := re.compile(pattern.format(letter)).search(question, marks[-1].end()))
    ):
        marks.append(following)
    return marks


def _shuffled_marks(question: str, pattern: str) -> list[re.Match[str]]:
    """All the marks, if they are the first few letters, once each and in any order."""
    marks = list(re.finditer(pattern.format("[A-Z]"), question))
    return marks if sorted(mark[1] for mark in marks) == letters_for(marks) else []


def distractors(entry: Entry, given: Sequence[str] | None) -> list[str]:
    """The wrong options, where the right one has a field of its own."""
    if given is not None and len(given) != 1:
        cells = [entry.take(name)[1] for name in given]
        return entry.read("distractors", lambda: list(filter(None, map(as_text, cells))))
    name, value = entry.take(wanted := given[0] if given else names.DISTRACTORS)
    cells = next(filter(None, map(entry.numbered, alternatives(wanted))), [])

    def listed() -> list[str]:
        if cells or not fold(name).endswith("s"):
            return [as_text(cell) for cell in without_blank_end([value, *cells])]
        if isinstance(value, str) and unpack(value) is value and "\n" not in value:
            return [part.strip() for part in value.split(";")]
        return as_texts(value)

    return list(filter(None, entry.read(name or "distractors", listed)))


def shuffled(right: str, wrong: Sequence[str], rng: random.Random) -> Offered:
    texts = list(dict.fromkeys([right, *wrong]))
    rng.shuffle(texts)
    return Offered(dict(zip(letters(), texts, strict=False)), right=letters_for(texts)[texts.index(right)])
