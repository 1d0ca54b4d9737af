"""What a run's statistics count as one observation: a case, or in a population each repeat of one."""

from collections.abc import Iterator

import attrs

from beacof._calls.keys import EpisodeKey
from beacof._store.about import Digest
from beacof._store.store import Store


def unit_of(store: Store) -> str:
    return store.about().unit


def digests_by_unit(store: Store) -> Iterator[tuple[EpisodeKey, Digest]]:
    """Where repeats are the unit, each passes for a case of its own."""
    if unit_of(store) == "case":
        return store.digests()
    return (
        (key._replace(repeat=0), attrs.evolve(digest, case=f"{digest.case}#{key.repeat}"))
        for key, digest in store.digests()
    )
