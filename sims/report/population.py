"""What the report shows of one population: a sample of its network, over a sample of its rounds."""

import functools
import itertools
import math
import random
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any

from beacof._calls.keys import EpisodeKey
from beacof._events.mechanism import Start
from beacof._events.telling import told
from beacof._store.store import Store

MOST_PEOPLE = 200
_MOST_TIES = 1500
_MOST_FRAMES = 40
_MOST_ENCOUNTERS = 1200
_DRAWN_IN_FULL = 12  # people of a complete network whose ties are drawn


def population(store: Store, key: EpisodeKey) -> dict[str, Any] | None:
    if not (start := store.events.start(key)):
        return None
    shown = _sample(start)
    places = {person: place for place, person in enumerate(shown)}
    if start.ties is None:
        ties = list(itertools.combinations(range(len(shown)), 2)) if len(shown) <= _DRAWN_IN_FULL else []
    else:
        ties = [(places[a], places[b]) for a, b in start.ties if a in places and b in places]
    thinned = len(ties) > _MOST_TIES
    ties = sorted(random.Random(0).sample(ties, _MOST_TIES)) if thinned else ties
    frames = [
        {
            "round": one["round"],
            **{name: _of(one[name], shown) for name in ("opinions", "trust") if name in one},
        }
        for one in store.events.snapshots(key)
    ]
    step, committed = math.ceil(len(frames) / _MOST_FRAMES) or 1, set(start.committed)
    # Whole histories of the first people, rather than the beginnings of everyone's.
    followed = shown[: max(1, _MOST_ENCOUNTERS // (2 * max(frames[-1]["round"], 1)))] if frames else []
    meetings = list(itertools.islice(store.events.meetings_of(key, set(followed)), 2 * _MOST_ENCOUNTERS))
    return {
        "size": len(start.names),
        "sides": start.sides,
        "complete": start.ties is None,
        "people": [
            {"name": start.names[one], "persona": start.personas[one][:1000], "committed": one in committed}
            | {"model": start.models[one] if start.models else None}
            for one in shown
        ],
        "followed": len(followed) if len(meetings) < 2 * _MOST_ENCOUNTERS else 0,
        "thinned": thinned,
        "ties": ties,
        "places": _layout(len(shown), tuple(ties) if start.ties else ()),
        "frames": [*frames[:-1:step], *frames[-1:]],
        "encounters": [
            {
                "round": meeting.round,
                "people": [places.get(one) for one in meeting.people],
                "names": [start.names[one] for one in meeting.people],
                "opinions": [round(opinion, 3) for opinion in meeting.opinions],
                "lines": list(told(meeting.events(start), meeting.error, len(meeting.people))),
            }
            for meeting in meetings
            if len(meeting.people) > 1
        ],
    }


def _of(values: Sequence[float | None], shown: Sequence[int]) -> list[float | None]:
    return [value and round(value, 2) for value in map(values.__getitem__, shown)]


def _sample(start: Start) -> list[int]:
    """Everyone, or else whole neighbourhoods, so that the ties among those shown are kept."""
    size = len(start.names)
    if size <= MOST_PEOPLE or start.ties is None:
        return sorted(random.Random(0).sample(range(size), min(size, MOST_PEOPLE)))
    neighbours = defaultdict(list)
    for first, second in start.ties:
        neighbours[first].append(second)
        neighbours[second].append(first)
    seen: dict[int, None] = {}
    roots = iter(range(size - 1, -1, -1))
    queue: deque[int] = deque()
    while len(seen) < MOST_PEOPLE:
        if (person := queue.popleft() if queue else next(roots)) not in seen:
            seen[person] = None
            queue.extend(neighbours[person][:10])
    return list(seen)


@functools.lru_cache(maxsize=16)
def _layout(count: int, ties: tuple[tuple[int, int], ...]) -> list[list[float]]:
    """Points from -1 to 1. Without ties, a sunflower, which fills a disc evenly."""
    if not ties and count > _DRAWN_IN_FULL:
        turns = ((math.sqrt((n + 0.5) / count), n * math.pi * (3 - math.sqrt(5))) for n in range(count))
        return [[round(radius * part(angle), 3) for part in (math.cos, math.sin)] for radius, angle in turns]
    import networkx as nx

    graph = nx.empty_graph(count)
    graph.add_edges_from(ties)
    places = nx.circular_layout(graph)
    if ties:
        places = (nx.kamada_kawai_layout if nx.is_connected(graph) else nx.spring_layout)(graph, pos=places)
    return [[round(float(value), 3) for value in places[person]] for person in range(count)]
