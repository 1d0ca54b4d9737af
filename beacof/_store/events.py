"""The stored events of populations."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import attrs
import orjson

from beacof._calls.keys import EpisodeKey
from beacof._calls.recorder import StoredEvent
from beacof._events.mechanism import Start
from beacof._json import from_json, from_plain
from beacof._scenario.encounters import EncounterRecord
from beacof._store.calls import EPISODE

_AT_ONCE = 180  # SQLite may allow a statement as few as 999 values
_PAGE = 2000


@attrs.frozen
class Events:
    _run: Callable[..., list[Any]]

    def add(self, episode: EpisodeKey, events: Sequence[StoredEvent]) -> None:
        """An episode that is played again tells them all again, from its stored replies."""
        if events and events[0].kind == "start":
            self._run(f"DELETE FROM events WHERE {EPISODE}", *episode)
        for start in range(0, len(events), _AT_ONCE):
            some = events[start : start + _AT_ONCE]
            values = [value for event in some for value in (*episode, *event)]
            self._run(f"INSERT INTO events VALUES {', '.join(['(?, ?, ?, ?, ?)'] * len(some))}", *values)

    def _bodies(self, episode: EpisodeKey, kind: str, page: int) -> Iterator[str]:
        # In pages, so that no statement stays open while others write.
        where = f"{EPISODE} AND kind = ? AND rowid > ?"
        sql = f"SELECT rowid, body FROM events WHERE {where} ORDER BY rowid LIMIT ?"
        last = -1
        while rows := self._run(sql, *episode, kind, last, page):
            yield from (body for _, body in rows)
            last = rows[-1][0]

    def start(self, episode: EpisodeKey) -> Start | None:
        """None if the episode is no population's, or has not begun."""
        return next((from_json(body, Start) for body in self._bodies(episode, "start", 1)), None)

    def meetings(self, episode: EpisodeKey) -> Iterator[EncounterRecord]:
        return (from_json(body, EncounterRecord) for body in self._bodies(episode, "encounter", _PAGE))

    def meetings_of(self, episode: EpisodeKey, people: Collection[int]) -> Iterator[EncounterRecord]:
        """Those in which one of these people took part."""
        bodies = map(orjson.loads, self._bodies(episode, "encounter", _PAGE))
        return (
            from_plain(body, EncounterRecord)
            for body in bodies
            if any(one in people for one in body["people"])
        )

    def snapshots(self, episode: EpisodeKey) -> Iterator[dict[str, Any]]:
        return map(orjson.loads, self._bodies(episode, "snapshot", 8))
