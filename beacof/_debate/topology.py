"""Who hears whom."""

import re
from collections.abc import Sequence
from pathlib import Path

from beacof._data.limits import quote
from beacof._data.networks.graph import name_key
from beacof._data.networks.reader import read_graph
from beacof._errors import InputError, unknown

SHAPES = ("complete", "ring", "star")
_EDGES = "edges:"
_SEAT = re.compile(r"[\w.]+")


def resolve_topology(value: str) -> str:
    """A shape's name, or an edge-list file's content in one line, so that the run keeps it."""
    if value.lower() in SHAPES or value.startswith(_EDGES):
        return value if value.startswith(_EDGES) else value.lower()
    if not Path(value).exists():
        raise unknown("topology or edge-list file", value, SHAPES)
    edges = []
    # Agents may be called anything, and a name that is no seat is refused later, so no header is guessed.
    for tie in read_graph(Path(value), guess_header=False).ties:
        for name in (name for name in (tie.source, tie.target) if not _SEAT.fullmatch(name)):
            raise InputError(f"{value}: {quote(name)} is neither a seat's number nor an agent's name.")
        if tie.weight != 1:
            raise InputError(
                f"{value}: the tie of {tie.source} and {tie.target} has the weight {tie.weight:g}, and a "
                "debate's ties have none. Write `1 2` (they hear each other) or `1 > 2` (2 hears 1)."
            )
        edges.append(f"{tie.source}{'>' if tie.directed else '-'}{tie.target}")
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
    if len(alike := [seat for seat, name in enumerate(names) if name_key(name) == name_key(end)]) == 1:
        return alike[0]
    if end.isdecimal() and 1 <= int(end) <= len(names):
        return int(end) - 1
    raise InputError(f"The edge list names '{end}', but the seats are 1 to {len(names)}: {', '.join(names)}.")
