"""Finding the option that a reply chooses in its own words. What could mean two things is not read."""

import contextlib
import itertools
import re
from collections.abc import Iterator

from beacof._calls.fields import Field
from beacof._calls.text import Unreadable
from beacof._data.open_answers import BOXED

_LEAD = (
    r"(?:(?:so|thus|therefore|hence|and|but|then|actually|wait|no|sorry|correction|overall|clearly|"
    r"in (?:conclusion|short|summary)|on (?:second thoughts?|reflection)|"
    r"i (?:still )?(?:think|believe|conclude|agree|maintain)(?: that)?)[,:]? +)*"
)
_START = rf"(?:^|(?<=[.!?;] )|, (?=so |therefore ))[*#>\- ]{{0,6}}{_LEAD}\**"
_QUALITIES = r"(?:(?:the|my|our) )?(?:(?:final|correct|right|best|most likely|revised) )*"
_TYPESET = re.compile(r"\s*\\(?:text|math)[a-z]*\{([^{}]*)\}\s*")
_FINAL = re.compile(r"^#### *(-?\$?[\d.,/]+) *$", re.MULTILINE)
_BREAK = re.compile(r"[.,;:!。，](?:\s|$)|[。，]| (?:because|since|as|given|[-–—(])")
_HEDGE = re.compile(r"\W*(?:or|and|but (?:maybe|perhaps|possibly)|maybe|perhaps|possibly|if|unless)\b", re.I)
_SECOND_THOUGHTS = re.compile(
    r"(?:^|[.!?,;—] ?|\n)\W*(?:(?:but|oh|no|hmm+),? )?"
    r"(?:wait|actually|correction|oops|sorry|hold on|no(?=[,.!])|(?:on|upon) (?:second|reflection|review))\b"
    r"|\b(?:i was wrong|i meant|i made a mistake|my mistake|scratch that|reconsider|"
    r"(?:that|this)(?:['’]s| is| was) (?:wrong|incorrect|not right|a mistake)|"
    r"(?:chang|revis|correct)\w* my (?:mind|answer|self))|更正|不对",
    re.IGNORECASE,
)
_CHOOSING = r"(?i:answer|choose|pick|go with|switch|it is|it['’]s|be|rather|instead)\W+(?:\w+\W+){0,3}?"
_LONGEST = 400  # characters of a statement that are looked at


def stated(text: str, name: str, field: Field) -> str | None:
    """The key that the text gives as its `name`, or None if it makes no such statement."""
    found = sorted(_statements(text, name, field))
    if not found:
        return None
    _, end, last = found[-1]
    for (_, before, earlier), (_, after, later) in itertools.pairwise(found):
        between = text[before:after]
        if earlier != later and not (_SECOND_THOUGHTS.search(between) or "final" in between.lower()):
            raise Unreadable("it gave several different answers")
    if last:
        require_no_retraction(text[end:], last, field)
        return last
    if field.is_open_answer:
        raise Unreadable(f'for "{name}", it must be {field.hint[2:-2]}')
    raise Unreadable(f'for "{name}", it must be exactly one of {", ".join(field.schema["enum"])}')


def require_no_retraction(rest: str, chosen: str, field: Field) -> None:
    """`rest` is what follows an answer."""
    others = "|".join(re.escape(key) for key in field.schema.get("enum", ()) if key != chosen)
    if _SECOND_THOUGHTS.search(rest) or (
        others and re.search(rf"\b{_CHOOSING}(?:{others})(?:[^\w\s]|\s*$| instead)", rest)
    ):
        raise Unreadable("it took its answer back; give only the final one")


def _statements(text: str, name: str, field: Field) -> Iterator[tuple[int, int, str]]:
    """Where each begins and ends, and its key: "" for a label that no single option follows."""
    for box in itertools.chain(BOXED.finditer(text), _FINAL.finditer(text) if field.is_open_answer else ()):
        yield box.start(), box.end(), _key((_TYPESET.fullmatch(box[1]) or box)[1], field)
    label = rf"{_START}{_QUALITIES}{re.escape(name)}\**(?:[:：]| (?:is|remains|(?:should|must|would) be)\b:?)"
    label += r"|(?:正确|最终)?答案[是为：:]+" if name == "answer" else ""
    for found in re.finditer(rf"(?:{label})[\s*]*", text, re.IGNORECASE | re.MULTILINE):
        line = text[found.end() : found.end() + _LONGEST].partition("\n")[0]
        if not line.lstrip("$\\[( ").startswith("boxed") and line.strip("$\\[ "):
            length, key = _leading(line, field)
            yield found.start(), found.end() + length, key


def _leading(line: str, field: Field) -> tuple[int, str]:
    """The longest beginning of a line that is an option and ends a clause."""
    for end in sorted({len(line), *(stop.start() for stop in _BREAK.finditer(line))}, reverse=True):
        if key := _key(line[:end], field):
            rest = line[end:].lstrip(" .,;:-–—(")
            clause = _BREAK.split(rest, maxsplit=1)[0].rstrip(")")
            following = "" if field.is_open_answer else _key(clause, field)
            hedged = line[end : end + 1] != "." and _HEDGE.match(rest)
            return end, "" if hedged or following not in ("", key) else key
    return 0, ""


def _key(text: str, field: Field) -> str:
    with contextlib.suppress(Unreadable):
        return str(field.read(text.strip(" *")))
    return ""
