"""A population's events as flat rows."""

from collections.abc import Iterator
from typing import Any

from beacof._calls.keys import EpisodeKey
from beacof._json import to_json
from beacof._population.telling import steps_of, told
from beacof._scenario.population_events import EncounterRecord, Learnt, Spoke, Start
from beacof._store.store import Store

FlatRow = dict[str, Any]


def population_rows(store: Store, kind: str) -> Iterator[FlatRow]:
    for key, digest in store.digests():
        if start := store.events.start(key):
            place = {"case": digest["case"], "arm": key.arm, "repeat": key.repeat}
            if kind == "snapshots":
                yield from (place | row for row in _snapshots(store, key, start))
                continue
            for meeting in store.events.meetings(key):
                when = place | {"round": meeting.round, "encounter": meeting.number}
                yield from (when | row for row in _OF_MEETING[kind](meeting, start))


def _snapshots(store: Store, key: EpisodeKey, start: Start) -> Iterator[FlatRow]:
    committed, blanks = set(start.committed), [None] * len(start.names)
    for snapshot in store.events.snapshots(key):
        columns = (start.names, *(snapshot.get(name, blanks) for name in ("opinions", "trust", "payoffs")))
        for place, values in enumerate(zip(*columns, strict=True)):
            named = dict(zip(("person", "opinion", "trust", "payoff"), values, strict=True))
            yield {"round": snapshot["round"], **named, "committed": place in committed}


def _encounters(meeting: EncounterRecord, start: Start) -> Iterator[FlatRow]:
    row: FlatRow = {}
    for place, side in enumerate(("first", "second")):
        state = to_json(meeting.states[place]).decode() if meeting.states else None
        row |= {side: start.names[meeting.people[place]], f"{side}_opinion": meeting.opinions[place]}
        row |= {f"{side}_state": state}
    yield row | {
        "steps": "\n".join(told(meeting, start.names, start.dimensions)),
        "error": meeting.error or None,
    }


def _turns(meeting: EncounterRecord, start: Start) -> Iterator[FlatRow]:
    for step in (step for step in steps_of(meeting) if isinstance(step, Spoke)):
        who = {"speaker": start.names[step.person], "listener": start.names[meeting.other(step.person)]}
        yield who | {"text": step.text, "model": start.models[step.person]}


def _beliefs(meeting: EncounterRecord, start: Start) -> Iterator[FlatRow]:
    for step in (step for step in steps_of(meeting) if isinstance(step, Learnt)):
        who = {"observer": start.names[step.person], "subject": start.names[meeting.other(step.person)]}
        for values in zip(start.dimensions, step.mean, step.precision, strict=True):
            yield who | dict(zip(("dimension", "mean", "precision"), values, strict=True))


_OF_MEETING = {"encounters": _encounters, "turns": _turns, "beliefs": _beliefs}
