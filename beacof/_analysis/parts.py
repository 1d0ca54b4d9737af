"""A stored episode's events: all at once for a debate, and an encounter at a time for a population."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from beacof._calls.keys import EpisodeKey
from beacof._events.kinds import Event
from beacof._events.mechanism import Mechanism, Start
from beacof._scenario.encounters import EncounterRecord
from beacof._scenario.projection import events_of
from beacof._scenario.records import Record
from beacof._store.store import Store


class Part(NamedTuple):
    mechanism: Mechanism | Start | None
    events: Sequence[Event]
    meeting: EncounterRecord | None = None


def parts_of(record: Record) -> Iterator[Part]:
    yield Part(record.mechanism, list(events_of(record)))


def stored_parts(store: Store, key: EpisodeKey, record: Record) -> Iterator[Part]:
    if not (start := store.events.start(key)):
        return parts_of(record)
    return (Part(start, meeting.events(start), meeting) for meeting in store.events.meetings(key))
