"""Finding what a record says on the matter of a sentence, by the words that they share."""

import functools
import itertools
import math
import re
from collections import Counter

from beacof._calls.sentences import sentences

_TERM = re.compile(r"[\u3400-\u9fff]|\d+|[^\W\d\u3400-\u9fff]{4,}")  # Chinese has no spaces between words
_STEM = 4
_LONGEST = 600  # characters; the excerpt must fit in the context beside the record


def excerpt(record: str, sentence: str) -> str:
    """The record's nearest sentence, and a second if the rest of this one leans on it about as much.

    A shared word counts 1 over the number of sentences that hold it. Less than 1 in all is no match.
    """
    lines, held, frequency = _index(record)
    if not lines:
        return ""

    def nearest(wanted: set[str]) -> tuple[int, float]:
        overlaps = [math.fsum(1 / frequency[term] for term in wanted & own) for own in held]
        best = max(range(len(lines)), key=lambda number: (overlaps[number], -len(held[number])))
        return best, overlaps[best]

    first, overlap = nearest(wanted := terms(sentence))
    if overlap < 1:
        return ""
    second, more = nearest(wanted - held[first])
    chosen = [first, second] if more >= max(1.5, 0.6 * overlap) else [first]
    return " ".join(lines[number] for number in sorted(chosen))


@functools.lru_cache(maxsize=16)
def _index(record: str) -> tuple[list[str], list[set[str]], Counter[str]]:
    lines = [line for line in sentences(record) if len(line) <= _LONGEST]
    held = [terms(line) for line in lines]
    return lines, held, Counter(itertools.chain(*held))


def terms(text: str) -> set[str]:
    """Its figures, and the stems of its longer words."""
    return {term[:_STEM] for term in _TERM.findall(text.casefold())}
