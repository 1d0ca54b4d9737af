"""Who is tied to whom, and drawing those who meet."""

import heapq
import itertools
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Self

import attrs
import numpy as np
from numpy.typing import NDArray

from beacof._data.networks.graph import name_key
from beacof._errors import InputError
from beacof._population.edge_lists import EdgeList
from beacof._population.people import GivenPerson
from beacof._population.settings import PopulationSettings
from beacof._theory.belief import Vector

Indices = NDArray[np.intp]
_MOST_TIES = 5_000_000


@attrs.frozen(eq=False)
class Ties:
    """Each in both directions, sorted by `source`."""

    source: Indices
    target: Indices
    weight: Vector
    bounds: Vector
    """The running sum of the weights, from 0."""
    first: Indices
    """Where each person's ties begin, and then where the last one's end."""
    sociable: Indices
    """Those who have any."""


@attrs.frozen(eq=False)
class Network:
    size: int
    ties: Ties | None
    """None where everyone is tied to everyone."""

    @classmethod
    def of(cls, size: int, ties: Sequence[tuple[int, int, float]]) -> Self:
        if not ties:
            raise InputError("The network came out with no ties. Raise `degree` or `agents`.")
        table = np.array(ties, dtype=np.float64)
        both = np.concatenate([table, table[:, [1, 0, 2]]])
        both = both[np.lexsort((both[:, 1], both[:, 0]))]
        source, target, weight = both[:, 0].astype(np.intp), both[:, 1].astype(np.intp), both[:, 2]
        first = np.searchsorted(source, np.arange(size + 1))
        return cls(
            size, Ties(source, target, weight, np.append(0, weight.cumsum()), first, np.unique(source))
        )

    def pairs(self) -> list[tuple[int, int]] | None:
        if not (ties := self.ties):
            return None
        once = ties.source < ties.target
        return list(zip(ties.source[once].tolist(), ties.target[once].tolist(), strict=True))

    def round(self, seed: int) -> tuple[list[int], list[int]]:
        """As many pairs as there are people: one at random, and then a neighbour by the weight of the tie."""
        who, whom = np.random.default_rng(seed).random((2, self.size))
        if not (ties := self.ties):
            first = (who * self.size).astype(np.intp)
            return first.tolist(), (
                (first + 1 + (whom * (self.size - 1)).astype(np.intp)) % self.size
            ).tolist()
        first = ties.sociable[(who * len(ties.sociable)).astype(np.intp)]
        start, end = ties.first[first], ties.first[first + 1]
        drawn = ties.bounds[start] + whom * (ties.bounds[end] - ties.bounds[start])
        chosen = np.clip(np.searchsorted(ties.bounds, drawn, side="right") - 1, start, end - 1)
        return first.tolist(), ties.target[chosen].tolist()

    def groups(self, seed: int, size: int) -> Iterator[tuple[int, ...]]:
        """The pairs of `round`, each joined by more. A group is smaller where too few are connected."""
        pairs, rng = zip(*self.round(seed), strict=True), random.Random(seed)
        return pairs if size == 2 else (self._joined(pair, size, rng) for pair in pairs)

    def _joined(self, pair: tuple[int, int], size: int, rng: random.Random) -> tuple[int, ...]:
        group = list(pair)
        if not (ties := self.ties):
            drawn = rng.sample(range(self.size), min(size, self.size))
            return (*pair, *(one for one in drawn if one not in pair))[:size]
        for member in group:  # which grows, so that the first one's neighbours come before theirs
            if len(group) == size:
                break
            span = slice(ties.first[member], ties.first[member + 1])
            near = zip(ties.target[span].tolist(), ties.weight[span].tolist(), strict=True)
            waits = ((rng.expovariate(weight), one) for one, weight in near if weight and one not in group)
            group += [one for _, one in heapq.nsmallest(size - len(group), waits)]
        return tuple(group)

    def neighbours_mean(self, values: Vector) -> Vector:
        """By the weight of each tie. Someone without ties keeps its own value."""
        if not (ties := self.ties):
            return np.asarray((values.sum() - values) / (self.size - 1))
        total = np.bincount(ties.source, ties.weight, self.size)
        summed = np.bincount(ties.source, ties.weight * values[ties.target], self.size)
        return np.asarray(np.divide(summed, total, out=values.copy(), where=total > 0))


def check_shape(settings: PopulationSettings, size: int) -> None:
    degree = _degree(settings, size)
    if settings.network == "complete":
        return
    if settings.degree and (degree >= size or size * degree > 2 * _MOST_TIES):
        raise InputError(
            f"degree must be less than the {size:,} agents, and make at most {_MOST_TIES:,} ties."
        )
    if settings.degree and degree % 2 and settings.network != "random":
        raise InputError(f"A {settings.network} network needs an even degree, not {degree}.")


def _degree(settings: PopulationSettings, size: int) -> int:
    return settings.degree or (2 if settings.network == "ring" or size < 6 else 4)


def drawn(settings: PopulationSettings, size: int, seed: int) -> Network:
    """A network of one of the `SHAPES`."""
    if settings.network == "complete" or size == 2:
        return Network(size, None)
    import networkx as nx

    degree = _degree(settings, size)
    if settings.network == "scale-free":
        graph = nx.barabasi_albert_graph(size, degree // 2, seed)
    elif settings.network == "random":
        graph = nx.gnm_random_graph(size, size * degree // 2, seed)
    else:
        graph = nx.watts_strogatz_graph(
            size, degree, 0 if settings.network == "ring" else settings.rewire, seed
        )
    return Network.of(size, [(first, second, 1.0) for first, second in graph.edges])


def places(given: EdgeList, people: Sequence[GivenPerson] | None, size: int) -> list[int]:
    """The position of each node among `size` people: by id, by name, or as a number from 0 or from 1."""
    nodes, listed = given["nodes"], (people or [])[:size]
    ids, names = [person["id"] for person in listed], [person["name"] for person in listed]
    by_row = ids == [str(n + 1) for n in range(len(ids))]
    spellings: tuple[Callable[[str], str], ...] = (str, name_key)
    for key, labels in itertools.product(spellings, (names, ids) if by_row else (ids, names)):
        known = {key(label): place for place, label in enumerate(labels)}
        if len(known) == len(listed) and len(known.keys() & map(key, nodes)) == len(nodes):
            return [known[key(node)] for node in nodes]
    if not people and len(nodes) == size:
        return list(range(size))
    # Where people have numbers of their own, a number is never a row.
    numbered = not by_row and all(map(str.isdecimal, ids))
    if (
        not numbered
        and all(map(str.isdecimal, nodes))
        and int(nodes[-1]) - (base := min(int(nodes[0]), 1)) < size
    ):
        return [int(node) - base for node in nodes]
    if not people:
        raise InputError(f"The network has {len(nodes):,} people, and agents is {size:,}. Leave agents out.")
    if size < len(people):
        raise InputError(f"The network names people beyond the first {size:,}. Leave agents out.")
    keys = {*map(name_key, ids), *map(name_key, names)}
    stranger = max((node for node in nodes if name_key(node) not in keys), default=nodes[0])
    raise InputError(
        f"The network names '{stranger:.60}', who is not one of the {size:,} people. Name each by its id, by "
        "a name of its own, or by its row from 0 or 1, and all in the same way."
    )
