"""Searching a growing text by the terms that it shares with a sentence."""

import heapq
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator

from beacof._calls.sentences import sentences
from beacof._evidence.excerpt import terms

_WORD = re.compile(r"[\w-]{3,}")
_BETWEEN_RECORDS = re.compile(r"(?<=\},)|\\n")
_PASSAGE = 400  # characters
_POSTINGS = 32  # of a common term, those read from each end, so that a search does not slow as the text grows


class Index:
    def __init__(self) -> None:
        self.passages: list[str] = []
        self.size = 0
        self._holding: dict[str, list[int]] = defaultdict(list)

    def add(self, passages: Iterable[str]) -> None:
        for passage in passages:
            for term in _keys(passage):
                self._holding[term].append(len(self.passages))
            self.passages.append(passage)
            self.size += len(passage)

    def nearest(self, sentence: str, count: int) -> list[int]:
        """Places in `passages`, best first. A term counts 1 over the number of passages that hold it."""
        scores: dict[int, float] = defaultdict(float)
        for held in (self._holding.get(term, ()) for term in sorted(_keys(sentence))):
            for place in held if len(held) <= 2 * _POSTINGS else (*held[:_POSTINGS], *held[-_POSTINGS:]):
                scores[place] += 1 / len(held)
        return heapq.nsmallest(count, scores, key=lambda place: (-scores[place], place))


def _keys(text: str) -> set[str]:
    """Whole words too, since names and codes often begin alike."""
    return terms(text) | {f" {word}" for word in _WORD.findall(text.casefold())}


def passages_of(text: str) -> Iterator[str]:
    """Short lines stay together, as the fields of one record do. A long one is cut between records."""
    held = ""
    for line in text.splitlines():
        for part in [line] if len(line) <= _PASSAGE else _pieces(line):
            if held and len(held) + len(part) > _PASSAGE:
                yield held
                held = ""
            held = f"{held}\n{part}".strip()
    if held:
        yield held


def _pieces(line: str) -> Iterator[str]:
    for record in _BETWEEN_RECORDS.split(line):
        for sentence in [record] if len(record) <= _PASSAGE else sentences(record):
            yield from [sentence] if len(sentence) <= _PASSAGE else textwrap.wrap(sentence, _PASSAGE)
