"""Options that prose names by their letter, as in `(C)`, `C)` and `option C`."""

import contextlib
import re
from collections.abc import Iterator

from beacof._calls.fields import Field
from beacof._calls.sentences import sentences
from beacof._calls.text import Unreadable

BREAK = re.compile(r"[.,;:!。，](?:\s|$)|[。，]| (?:because|since|as|given|[-–—(])")
SUPPOSED = re.compile(r"\b(?:if|unless|suppos\w+|assuming|at first|initially)\b", re.IGNORECASE)

_MARK = re.compile(
    r"(?<!\w)\(([A-Z])\)|(?<![\w(])(?<![-+*/=,] )([A-Z])\)|\b(?:[Oo]ption|[Cc]hoice) ([A-Z])\b(?!\))"
)
_CLOSING = re.compile(r"(?:^|(?<=[.!?:])[\"”']? )[ *]*\(\**([A-Z])\**\)[*. ]*$", re.MULTILINE)
_SEVERAL = re.compile(r"\([A-Z]\)?(?:(?:, ?| ?[/+&] ?| and | or )\(?[A-Z]\)?)+\)[*. ]*\Z")
_JOINED = re.compile(
    r"(?:\b(?:or|and|maybe|perhaps|possibly) |[,;/+&] ?|\) )(?:option )?\(?([A-Z])(?:\)|\.?$)"
    r"(?! (?:is|was|are|does)\b)"
)
_DISMISSED = re.compile(r"\b(?:or|not|except|incorrect|wrong|ruled out|eliminated?)[.:]?$", re.IGNORECASE)
_CONCLUDES = re.compile(
    r"\b(?:therefore|thus|hence|so,|in (?:conclusion|summary)|based on|ultimately|correct|best|most|answer)",
    re.IGNORECASE,
)
_REJECTS = re.compile(
    r"\b(?:incorrect|wrong|mistaken|tempting|trap|distractor|eliminat\w+|rul\w+ out|reject\w*|exclude[sd]?|"
    r"unsure|uncertain|cannot|none|neither|either|whether|maybe|perhaps|might|some|agents?|others|both|"
    r"disagree|unlikely|least|less|fails?|but|however|not|no|unlike|than|instead of|discard\w*|dismiss\w*)\b|"
    r"\b(?:says?|said|claim\w*|argue[sd]?|thinks|thought|believe[sd]|chose|picked|they|he|she|you)\b|"
    r"n['’]t\b|\b(?:or|and) \(?(?-i:[A-Z])\b",
    re.IGNORECASE,
)


def key_of(text: str, field: Field) -> str:
    """Empty if the text is no value of the field."""
    with contextlib.suppress(Unreadable):
        return str(field.read(text.strip(" *")))
    return ""


def letter_of(mark: re.Match[str], field: Field) -> str:
    return key_of(mark[mark.lastindex or 0], field)


def closings(text: str, field: Field) -> Iterator[tuple[re.Match[str], str]]:
    """Each letter that stands alone after a sentence, with its key: "" for several, as in `(A, C)`."""
    if (several := _SEVERAL.search(text)) and len({*several[0]} & {*field.schema["enum"]}) > 1:
        yield several, ""
    alone = [(found, key) for found in _CLOSING.finditer(text) if (key := letter_of(found, field))]
    if len({key for _, key in alone}) > 1:  # the text goes through the options
        return
    for found, key in alone:
        before = text[: found.start()]
        heading = not before.rpartition("\n")[2] and found.end() < len(text) and len(_marked(text, field)) > 1
        if not heading and not _DISMISSED.search(before.rstrip()[-40:]):
            yield found, key


def leading_mark(line: str, field: Field) -> tuple[int, str]:
    """For a line such as `(C) the liver, which…` or `the liver (C)`: where the letter ends, and its key."""
    sentence = _first_sentence(line)
    if not (mark := _MARK.search(sentence)) or not (key := letter_of(mark, field)):
        return 0, ""
    before, after = sentence[: mark.start()].strip(" *:\"'"), sentence[mark.end() :]
    named = [key_of(words.strip(" .:-"), field) for words in (before, after, BREAK.split(after)[0])]
    if before.lower() not in ("", "option", "choice") and named[0] != key:
        return 0, ""
    return (mark.end(), key) if next(filter(None, named), key) == key else (0, "")


def adds_another(line: str, key: str, field: Field) -> bool:
    """As `A) and C)` does."""
    joined = _JOINED.finditer(_first_sentence(line))
    return any(letter_of(other, field) not in ("", key) for other in joined)


def concluded(text: str, field: Field) -> tuple[int, str]:
    """The one option that the last paragraph marks, if it does so in a conclusion, and where that ends."""
    paragraph = text.rpartition("\n\n")[2]
    if len(keys := _marked(paragraph, field)) != 1:
        return 0, ""
    (key,) = keys
    sentence = [one for one in sentences(paragraph) if _MARK.search(one)][-1]
    mark = next(_MARK.finditer(sentence))
    before, after = sentence[: mark.start()], sentence[mark.end() :]
    # The option's own words reject nothing, though they may be "not guilty".
    named = key_of(after.strip(" .:-"), field)
    near = before.rpartition(", ")[2] + " " + ("" if named else after.lstrip(",").partition(", ")[0])
    alone = named and not before.strip(" *") and len(_marked(text, field)) == 1
    concludes = _CONCLUDES.search(before if named else sentence) and not _REJECTS.search(near)
    if named not in ("", key) or not (alone or concludes) or SUPPOSED.search(before) or "?" in after:
        return 0, ""
    return text.rindex(sentence) + len(sentence), key


def _marked(text: str, field: Field) -> set[str]:
    return {letter_of(mark, field) for mark in _MARK.finditer(text)} - {""}


def _first_sentence(line: str) -> str:
    return next(iter(sentences(line)), "")
