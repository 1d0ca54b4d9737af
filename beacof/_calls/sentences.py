"""Splitting a text into sentences."""

import re

import sentencex

from beacof._json import encodable

_LIST_MARK = re.compile(r"^(?:[-*•]|\d+[.)]) ")
# The library takes these for an initial or an abbreviation, so that two claims would share one check.
_ENDS = re.compile(
    r"(?:\b(?i:is|be|was|not|or|answer:?|option|choice|choose|pick|vitamin|hepatitis|type|group|grade|stage|"
    r"class|plan|exhibit|factor|protein) [A-Z]\. (?=[A-Z](?!\.)|\d)"
    r"|\b(?:[Nn]o|[Mm]ay|me|art|fed|ill|miss|ok|etc)\. (?=[A-Z][a-z ]))"
)
_GOES_ON = re.compile(r"\b(?:Ms|Mx|approx)\. $")  # and after these it ends a sentence too soon
_CLOSERS = "\"'”’」）)]*"


def sentences(text: str) -> list[str]:
    """A text's sentences, as evaluators check them. A line break ends one, and list marks are dropped."""
    found: list[str] = []
    for line in (lines := encodable(text).strip().splitlines()):
        line = " ".join(line.split())
        for part in _segments(_LIST_MARK.sub("", line) if len(lines) > 1 else line):
            start = 0
            for end in _ENDS.finditer(part) if ". " in part[:-2] else ():
                found.append(part[start : end.end()].strip())
                start = end.end()
            found.append(part[start:].strip())
    return [sentence for sentence in found if any(map(str.isalnum, sentence))]


def whole_sentences(text: str) -> str:
    """A text that was cut off, up to the end of its last whole sentence."""
    parts = _segments(encodable(text))
    while parts and not parts[-1].rstrip().rstrip(_CLOSERS).endswith((*".!?。！？",)):
        parts.pop()
    return "".join(parts).rstrip()


def _segments(text: str) -> list[str]:
    parts: list[str] = []
    for part in sentencex.segment("en", text):
        parts.append(parts.pop() + part if parts and _GOES_ON.search(parts[-1][-9:]) else part)
    return parts
