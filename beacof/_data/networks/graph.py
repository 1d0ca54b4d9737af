"""What every format of network is read into, and when two names are one person's."""

import functools
import re
import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from beacof._data.limits import BadValue, quote
from beacof._data.values import as_number
from beacof._errors import InputError

_SCIENTIFIC = re.compile(r"(\d)\.(\d+)[eE]\+(\d\d)")
_MISSING = re.compile(r"NA|<NA>|NaN|nan|None|NULL|null|n/a|#?N/A|#[A-Z/0]+[!?]")


class Tie(NamedTuple):
    source: str
    target: str
    weight: float = 1.0
    directed: bool = False


class Graph(NamedTuple):
    nodes: Sequence[str]
    """Everyone, also those without a tie, in the order in which they first come."""
    ties: Sequence[Tie]
    """As they were given: a tie may repeat, or lead from someone to itself."""


class Line(NamedTuple):
    """A row of a table of ties."""

    place: str
    cells: Sequence[str]

    def filled(self) -> list[str]:
        """Without the blank cells at its end."""
        cells = list(self.cells)
        while cells and not cells[-1]:
            cells.pop()
        return cells


@functools.lru_cache(4096)
def weight_of(text: str) -> float | None:
    """A number of 0 or more, or None."""
    with suppress(BadValue):
        if (number := as_number(text, lambda: None, ".")) >= 0:
            return number
    return None


def node_name(text: str) -> str:
    """Whole numbers that went through floating point come back as 1.0, or from NumPy as 1.000e+00."""
    if (parts := _SCIENTIFIC.fullmatch(text)) and len(parts[2].rstrip("0")) <= (
        power := int(parts[3])
    ) <= len(parts[2]):
        return parts[1] + parts[2][:power]
    return text[:-2] if text.endswith((".0", ",0")) and text[:-2].isdecimal() else text


def name_key(name: str) -> str:
    """What is left of a name without letter case, spacing and a number's leading zeros."""
    key = re.sub(r"[\s\u200b]+", "", unicodedata.normalize("NFKC", name).casefold())
    return key.lstrip("0") or "0" if key.isdecimal() else key


def from_ties(ties: Sequence[Tie], file: str) -> Graph:
    """Where only the ties name the people, names that differ in case or spacing are one person's."""
    spellings = _first_spellings(name for tie in ties for name in (tie.source, tie.target))
    codes = all(len(name) == 2 and name.isupper() for name in spellings)  # NA is also Namibia
    if not codes and (missing := next(filter(_MISSING.fullmatch, spellings), None)):
        raise InputError(
            f"{file}: {quote(missing)} stands for a missing value. Remove its ties, or rename it."
        )
    if alike := _alike(spellings):
        warnings.warn(f"{file}: {alike} are read as one person.", stacklevel=1)
        ties = [tie._replace(source=spellings[tie.source], target=spellings[tie.target]) for tie in ties]
    return Graph(list(dict.fromkeys(spellings.values())), ties)


def from_nodes(nodes: Sequence[str], ties: Sequence[Tie], file: str) -> Graph:
    """Where the people are listed, each entry is a person, however like another its name is."""
    if alike := _alike(_first_spellings(nodes)):
        warnings.warn(f"{file}: {alike} are listed apart, and so are read as two people.", stacklevel=1)
    return Graph(nodes, ties)


def _first_spellings(names: Iterable[str]) -> dict[str, str]:
    first: dict[str, str] = {}
    return {name: first.setdefault(name_key(name), name) for name in dict.fromkeys(names)}


def _alike(spellings: dict[str, str]) -> str:
    pairs = [f"{quote(first)} and {quote(name)}" for name, first in spellings.items() if name != first]
    return f"{pairs[0]} (and {len(pairs) - 1:,} more such)" if pairs[1:] else "".join(pairs)
