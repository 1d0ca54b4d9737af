"""The population as it stood after each round, although its people run ahead of one another."""

import math
import numbers
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from beacof._calls.recorder import StoredEvent
from beacof._events.kinds import META, Measurement, Payoff
from beacof._events.mechanism import Start
from beacof._json import to_json
from beacof._population.people import Person, checked_state
from beacof._scenario.encounters import EncounterRecord
from beacof._scenario.episode import Episode
from beacof._theory.belief import Vector

_MOST_POINTS = 200  # of a course in the episode's record
_MOST_STORED = 1000  # snapshots
_MOST_OPINIONS = 20_000_000  # in all of them
_STORE_EVERY = 0.2  # seconds


class Shift(NamedTuple):
    """Of one person's trust in another. Before its first evidence it had none."""

    observer: int
    subject: int
    before: float | None
    after: float


class Ended(NamedTuple):
    """An encounter, with what a snapshot needs of it."""

    meeting: EncounterRecord
    payoffs: Sequence[tuple[int, Payoff]]
    """Each after its person's position."""
    shifts: Sequence[Shift]
    removed: Sequence[int]


@attrs.frozen(eq=False)
class Snapshot:
    """A population after a round, or in round 0 before the first. Each array has a value for each person."""

    round: int
    opinions: Vector
    committed: NDArray[np.bool_]
    payoffs: Vector
    """The sum so far."""
    trust: Vector
    """How far the uncommitted who have evidence about a person trust it, on average; else NaN."""
    states: Sequence[Mapping[str, Any]]
    actions: Mapping[str, int]
    """How often each of the game's actions was played in this round."""
    setup: Mapping[str, Any]
    """What `prepare` gave."""
    removed: NDArray[np.bool_]
    group_size: int


class Snapshots:
    """It is told of encounters in their order, and stores them and the snapshots."""

    def __init__(
        self,
        episode: Episode[Any],
        start: Start,
        people: Sequence[Person],
        measure: Callable[[Snapshot], Mapping[str, float | None]],
    ) -> None:
        self._episode, self._measure, self._game = episode, measure, start.game
        self.opinions = [float(person.opinion) for person in people]
        self._states: list[Mapping[str, Any]] = [checked_state(person) for person in people]
        self._committed = np.array([person.committed for person in people])
        self._removed = np.zeros(len(people), bool)
        self._payoffs, self._trust, self._trusters = np.zeros((3, len(people)))
        self._actions = Counter(dict.fromkeys(start.game, 0))
        self._unstored, self._stored_at = [StoredEvent("start", to_json(start).decode())], -math.inf
        self.measures: dict[str, float] = {}

    def count(self, ended: Ended) -> None:
        meeting, payoffs, shifts, removed = ended
        for person in removed:
            self._removed[person] = True
        for place, person in enumerate(meeting.people):
            self.opinions[person] = meeting.opinions[place]
            self._states[person] = meeting.states[place] if meeting.states else {}
        for person, paid in payoffs:
            self._payoffs[person] += paid.payoff
            self._actions[paid.action] += 1
        for observer, subject, before, after in shifts:
            if not self._committed[observer]:
                self._trust[subject] += after - (before or 0)
                self._trusters[subject] += before is None
        self._keep("encounter", meeting)
        if not meeting.number % len(self.opinions):
            self.close(meeting.round)

    def close(self, round: int) -> None:
        """A long run is measured at evenly spaced rounds, the last among them."""
        rounds = self._episode.settings.rounds
        actions, self._actions = self._actions, Counter(dict.fromkeys(self._game, 0))
        step = math.ceil(rounds / min(_MOST_STORED, _MOST_OPINIONS // len(self.opinions)))
        if round % step and round != rounds:
            return
        opinions, unknown = np.array(self.opinions), np.full(len(self.opinions), np.nan)
        trust = np.divide(self._trust, self._trusters, out=unknown, where=self._trusters > 0)
        arrays = opinions, self._committed.copy(), self._payoffs.copy(), trust
        rest = self._episode.setup, self._removed.copy(), self._episode.settings.group_size
        given = self._measure(Snapshot(round, *arrays, tuple(self._states), actions, *rest))
        self.measures = _numbers(given)
        for name in given.keys() - self.measures.keys() if round == rounds else ():
            if given[name] is not None:
                self._episode.note(
                    f"{name} ended as NaN, and is left out. An array such as `trust` may need nanmean"
                )
        if round == rounds or not round % (step * math.ceil(rounds / step / _MOST_POINTS)):
            self._episode.runtime.log.add(Measurement(round=round, author=META, measures=self.measures))
        stored = {"round": round, "measures": self.measures, "opinions": opinions.round(4)}
        stored |= {"trust": trust.round(4)} if self._trusters.any() else {}
        self._keep("snapshot", stored | ({"payoffs": self._payoffs} if self._payoffs.any() else {}))
        self._episode.runtime.watcher.round_ended(
            self._episode.arm, self._episode.repeat, round, rounds, self.measures
        )

    def _keep(self, kind: str, event: object) -> None:
        self._unstored.append(StoredEvent(kind, to_json(event).decode()))
        if time.monotonic() - self._stored_at > _STORE_EVERY:
            self.flush()

    def flush(self) -> None:
        events, self._unstored, self._stored_at = self._unstored, [], time.monotonic()
        self._episode.runtime.asker.recorder.keep_events(events)


def _numbers(measures: object) -> dict[str, float]:
    """None and NaN leave a measure out."""
    if not isinstance(measures, Mapping):
        raise TypeError(f"measure() must return a dictionary of numbers, not {measures!r:.60}")
    for name, value in measures.items():
        if value is not None and not (isinstance(value, numbers.Real | np.bool_) and not math.isinf(value)):
            raise TypeError(f"measure() must give a finite number or None for '{name}', not {value!r:.60}")
    return {
        str(name): float(value) for name, value in measures.items() if value is not None and value == value
    }
