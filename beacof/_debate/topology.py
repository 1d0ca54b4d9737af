"""Who hears whom."""

import re
from collections.abc import Sequence
from pathlib import Path

from beacof._data.decoding import read_text
from beacof._errors import InputError, unknown

SHAPES = ("complete", "ring", "star")
_EDGES = "edges:"
_EDGE = re.compile(r"([\w.]+)\s*(->|>|[-,;\s])\s*([\w.]+)")


def resolve_topology(value: str) -> str:
    """A shape's name, or an edge-list file's content in one line, so that the run keeps it."""
    if value.lower() in SHAPES or value.startswith(_EDGES):
        return value if value.startswith(_EDGES) else value.lower()
    if not Path(value).exists():
        raise unknown("topology or edge-list file", value, SHAPES)
    edges = []
    for number, line in enumerate(read_text(Path(value)).splitlines(), 1):
        if text := line.partition("#")[0].strip():
            if not (edge := _EDGE.fullmatch(text)):
                raise InputError(
                    f"{value}, line {number}: write `1 2` (they hear each other) or `1 > 2` (2 hears 1)."
                )
            edges.append(f"{edge[1]}{'>' if '>' in edge[2] else '-'}{edge[3]}")
    return _EDGES + " ".join(edges)


def hearing(topology: str, names: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """For each agent, those it hears, in seat order. A star's centre is the first seat."""
    size, seats = len(names), range(len(names))
    if topology.startswith(_EDGES):
        links = set()
        for edge in topology.removeprefix(_EDGES).split():
            speaker, listener = (_seat(end, names) for end in re.split("[->]", edge, maxsplit=1))
            links |= {(speaker, listener)} if ">" in edge else {(speaker, listener), (listener, speaker)}
    else:
        linked = {
            "complete": lambda a, b: True,
            "ring": lambda a, b: (a - b) % size in (1, size - 1),
            "star": lambda a, b: 0 in (a, b),
        }[topology]
        links = {(a, b) for a in seats for b in seats if linked(a, b)}  # type: ignore[no-untyped-call]
    return {names[b]: tuple(names[a] for a in seats if a != b and (a, b) in links) for b in seats}


def _seat(end: str, names: Sequence[str]) -> int:
    if end in names:
        return names.index(end)
    if end.isdecimal() and 1 <= int(end) <= len(names):
        return int(end) - 1
    raise InputError(f"The edge list names '{end}', but the seats are 1 to {len(names)}: {', '.join(names)}.")
