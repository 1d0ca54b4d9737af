"""Finding the option that a reply chooses in its own words. What could mean two things is not read."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from beacof._calls import letters
from beacof._calls.fields import Field
from beacof._calls.letters import BREAK, SUPPOSED, key_of
from beacof._calls.sentences import sentences
from beacof._calls.text import Unreadable
from beacof._data.open_answers import BOXED, EMOJI

_LEAD = (
    r"(?:(?:so|thus|therefore|hence|and|but|then|actually|wait|no|sorry|correction|overall|clearly|"
    r"in (?:conclusion|short|summary)|on (?:second thoughts?|reflection)|"
    r"i (?:still )?(?:think|believe|conclude|agree|maintain)(?: that)?)[,:]? +)*"
)
_START = rf"(?:^|(?<=[.!?;] )|, (?=so |therefore ))[*#>\- ]{{0,6}}{_LEAD}\**"
_QUALITY = (
    r"(?:final|correct|right|best|revised|updated|new|accurate|appropriate|suitable|fitting|likely|precise|"
    r"plausible|reasonable|closest|most)"
)
_QUALITIES = rf"(?:(?:the|my|our) )?(?:{_QUALITY}(?:,| and)? )*"
_IS = (
    r"(?:\**[:：]|\** (?:is|remains|(?:should|must|would) (?:still )?be)\b"
    r"(?: (?:still|indeed|therefore|(?:most )?likely|the same))?:?)"
)
_ANSWER = r"(?:answer(?: choice)?|choice|option|response|solution|statement)"
_ASIDE = r"(?:,? (?:to|for|in|among|based on|from|given|regarding|here|after|about|considering|taking)\b)"
_WITHIN_A_SENTENCE = re.compile(
    rf"\b(?:(?:the|my) {_QUALITIES}answer|the (?:{_QUALITY} )+{_ANSWER})"
    rf"(?:{_ASIDE}[^.:\n]{{0,150}}?)?{_IS}[\s*]*",
    re.IGNORECASE,
)
_PRAISED = re.compile(
    r"(?:\b(?:option|choice|answer) \(?(?-i:([A-Z]))\b\)?|\((?-i:([A-Z]))\))"
    r"(?: is| remains| would be|(?: stands| emerges)? as)?(?: indeed| still)? "
    rf"the (?:{_QUALITY}(?:,| and)? )+{_ANSWER}\b",
    re.IGNORECASE,
)
# In the clause before a statement, these make it someone else's, a past one or a doubt.
_NOT_ITS_OWN = re.compile(
    r"\b(?:whether|say|says|said|claim\w*|argue[sd]?|thought|thinks|believe[sd]|concludes|suggest\w*|who|"
    r"chose|selected|picked|state[sd]|insist\w*|according|doubt|deny|disagree|not|never|maybe|perhaps|might|"
    r"may|could|some|others|they|he|she|you|earlier|previously|although|though|while)\b|n['’]t\b|[\"“]|"
    r"(?:\bn?or|\) and) $",
    re.IGNORECASE,
)
_REVISES = re.compile(r"\b(?:final|revised|updated|new) (?:\w+ ){0,3}answer|最终答案", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\s*\(X\)")  # copied from an instruction such as "answer in the form (X)"
_TYPESET = re.compile(r"\s*\\(?:text|math)[a-z]*\{([^{}]*)\}\s*")
_FINAL = re.compile(r"^#### *(-?\$?[\d.,/]+) *$", re.MULTILINE)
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


class _Statement(NamedTuple):
    end: int
    key: str
    """Empty for a label that no single option follows."""


def stated(text: str, name: str, field: Field) -> str | None:
    """The key that the text gives as its `name`, or None if it makes no such statement."""
    text = EMOJI.sub("", text).strip()
    if "X" not in field.schema.get("enum", "X"):
        text = _PLACEHOLDER.sub("", text)
    found = sorted(_statements(text, name, field))
    if not found and name == "answer" and "enum" in field.schema:
        end, key = letters.concluded(text, field)
        found = [_Statement(end, key)] if key else []
    if not found:
        return None
    end, last = found[-1]
    for earlier, later in itertools.pairwise(one for one in found if one.key):
        between = text[earlier.end : later.end]
        if earlier.key != later.key and not (_SECOND_THOUGHTS.search(between) or _REVISES.search(between)):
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


def _statements(text: str, name: str, field: Field) -> Iterator[_Statement]:
    for box in itertools.chain(BOXED.finditer(text), _FINAL.finditer(text) if field.is_open_answer else ()):
        yield _Statement(box.end(), key_of((_TYPESET.fullmatch(box[1]) or box)[1], field))
    label = rf"{_START}{_QUALITIES}{re.escape(name)}{_IS}"
    label += r"|(?:正确|最终)?答案[是为：:]+" if name == "answer" else ""
    for found in re.finditer(rf"(?:{label})[\s*]*", text, re.IGNORECASE | re.MULTILINE):
        if statement := _after(found, field):
            yield statement
    if name != "answer":
        return
    for found in filter(_is_own, _WITHIN_A_SENTENCE.finditer(text)):
        worded = field.is_open_answer and not re.match(r"[-$\\(]*\d", text[found.end() : found.end() + 9])
        if not worded and (statement := _after(found, field)) and statement.key:
            yield statement
    if "enum" in field.schema:
        yield from (_Statement(found.end(), key) for found, key in letters.closings(text, field))
        praised = ((one, letters.letter_of(one, field)) for one in filter(_is_own, _PRAISED.finditer(text)))
        yield from (_Statement(found.end(), key) for found, key in praised if key)


def _is_own(found: re.Match[str]) -> bool:
    """Whether the sentence asserts what was found in it."""
    before = found.string[max(0, found.start() - _LONGEST) : found.start()].rpartition("\n")[2]
    sentence = sentences(f"{before}It")[-1].removesuffix("It")  # the word stands for what was found
    return not SUPPOSED.search(sentence) and not _NOT_ITS_OWN.search(sentence.rpartition(", ")[2])


def _after(label: re.Match[str], field: Field) -> _Statement | None:
    line = label.string[label.end() : label.end() + _LONGEST].partition("\n")[0]
    if line.lstrip("$\\[( ").startswith("boxed") or not line.strip("$\\[ "):
        return None
    length, key = _leading(line, field)
    if "enum" in field.schema:
        length, key = (length, key) if length else letters.leading_mark(line, field)
        key = "" if letters.adds_another(line, key, field) else key
    return _Statement(label.end() + length, key)


def _leading(line: str, field: Field) -> tuple[int, str]:
    """The longest beginning of a line that is an option and ends a clause."""
    for end in sorted({len(line), *(stop.start() for stop in BREAK.finditer(line))}, reverse=True):
        if key := key_of(line[:end], field):
            rest = line[end:].lstrip(" .,;:-–—(")
            clause = BREAK.split(rest, maxsplit=1)[0].rstrip(")")
            following = "" if field.is_open_answer else key_of(clause, field)
            hedged = line[end : end + 1] != "." and _HEDGE.match(rest)
            return end, "" if hedged or following not in ("", key) else key
    return 0, ""
