"""Checking a sentence's quotations by matching words, which takes no model."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterator

import attrs

from beacof._calls.sentences import sentences
from beacof._evidence.excerpt import terms

_QUOTED = re.compile(r'"([^"]*)"|“([^“”]*)”|「([^「」]*)」')
_OMISSION = re.compile(r"\.\.\.|…|\[[^\]]*\]")
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+")
_SHORTEST = 4  # words. Fewer are a name or a turn of phrase.
_REWORDED = 1 / 4  # the share of its terms that a careless quotation may change


@attrs.frozen
class Citation:
    """What matching shows of one sentence."""

    quoted: str = ""
    """Its quotations, if it has any."""
    passage: str = ""
    """The sentences of the sources that hold them, if all were found."""
    bare: bool = False
    """Whether it says nothing of its own."""
    whole: bool = False
    """Whether it is bare and leaves nothing out of the passage, so that it is true to the sources."""
    invented: bool = False
    """Whether it quotes figures, or many words, that nobody has used."""


def is_quoted_from(quotation: str, source: str) -> bool:
    """Whether the source has these words, ignoring case, punctuation and spacing. Half a word is not one."""
    return _place(quotation, source) is not None


def cite(sentence: str, sources: str, heard: str = "") -> Citation:
    """A speaker may also quote what it has `heard`. That invents nothing, and verifies nothing."""
    spans = [match[match.lastindex or 0] for match in _QUOTED.finditer(sentence)]
    if not (spans := [span for span in spans if len(_words(span)) >= _SHORTEST]):
        return Citation()
    quoted = " ".join(spans)
    bare = _words(quoted) == _words(sentence)
    parts = [part for span in spans for part in _OMISSION.split(span) if _words(part)]
    places = [place for part in parts if (place := _place(part, sources))]
    if parts and len(places) == len(parts):
        passage = " ".join(dict.fromkeys(line for place in places for line in _lines_at(place, sources)))
        whole = bare and _words(passage) == _words(quoted) and not passage.endswith(("?", "？"))
        return Citation(quoted, passage, bare, whole)
    used = terms(" ".join(parts))
    new = used - terms(sources) - terms(heard)
    invented = len(new) > _REWORDED * len(used) or any(map(str.isdigit, new))
    return Citation(quoted, bare=bare, invented=invented)


def _words(text: str) -> list[str]:
    # A decimal point is part of its figure: 15 is not 1.5.
    return _WORD.findall(re.sub(r"(?<=\d)\.(?=\d)", "point", unicodedata.normalize("NFKC", text).casefold()))


@functools.lru_cache(maxsize=16)
def _run_together(source: str) -> tuple[str, frozenset[int]]:
    """Its words with nothing between them, and where each ends."""
    words = _words(source)
    return "".join(words), frozenset((0, *itertools.accumulate(map(len, words))))


def _place(quotation: str, source: str) -> tuple[int, int] | None:
    wanted, (text, edges) = "".join(_words(quotation)), _run_together(source)
    start = text.find(wanted) if wanted else -1
    while start >= 0 and not (start in edges and start + len(wanted) in edges):
        start = text.find(wanted, start + 1)
    return None if start < 0 else (start, start + len(wanted))


def _lines_at(place: tuple[int, int], source: str) -> Iterator[str]:
    return (line for line, start, end in _lines(source) if start < place[1] and place[0] < end)


@functools.lru_cache(maxsize=16)
def _lines(source: str) -> list[tuple[str, int, int]]:
    """Each sentence, with its place among the words run together. List marks belong to no sentence."""
    found, end, text = [], 0, _run_together(source)[0]
    for line in sentences(source):
        letters = "".join(_words(line))
        if (start := text.find(letters, end)) >= 0:
            found.append((line, start, end := start + len(letters)))
    return found
