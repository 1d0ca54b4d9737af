"""Splitting a text into sentences."""

import re

import sentencex

_LIST_MARK = re.compile(r"^(?:[-*•]|\d+[.)]) ")
# The library takes a lone capital before a capitalised word for an initial. After these words it is a label.
_LABEL = re.compile(
    r"\b(?i:is|be|was|not|or|answer:?|option|choice|choose|pick|vitamin|hepatitis|type|group|grade|stage|"
    r"class|plan|exhibit|factor|protein) [A-Z]\. (?=[A-Z](?!\.)|\d)"
)
_LONE_CAPITAL = re.compile(r"\. (?<= [A-Z]\. )")  # far quicker to look for
_CLOSERS = "\"'”’」）)]*"


def sentences(text: str) -> list[str]:
    """A text's sentences, as evaluators check them. A line break ends one, and list marks are dropped."""
    found: list[str] = []
    for line in (lines := _encodable(text).strip().splitlines()):
        line = " ".join(line.split())
        for part in sentencex.segment("en", _LIST_MARK.sub("", line) if len(lines) > 1 else line):
            start = 0
            for label in _LABEL.finditer(part) if _LONE_CAPITAL.search(part) else ():
                found.append(part[start : label.end()].strip())
                start = label.end()
            found.append(part[start:].strip())
    return [sentence for sentence in found if any(map(str.isalnum, sentence))]


def whole_sentences(text: str) -> str:
    """A text that was cut off, up to the end of its last whole sentence."""
    parts = sentencex.segment("en", _encodable(text))
    while parts and not parts[-1].rstrip().rstrip(_CLOSERS).endswith((*".!?。！？",)):
        parts.pop()
    return "".join(parts).rstrip()


def _encodable(text: str) -> str:
    return text.encode("utf-8", "replace").decode()
