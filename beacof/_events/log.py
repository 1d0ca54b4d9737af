"""The log of an episode, or of one part of it."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from beacof._events.kinds import Event, Message

E = TypeVar("E", bound=Event)


class EventLog:
    """An event's place is held from when it is asked for, so it does not matter which reply comes first."""

    def __init__(self) -> None:
        self._places: list[Event | None] = []
        self._open: set[int] = set()
        self._beside: dict[int, frozenset[int]] = {}

    def __iter__(self) -> Iterator[Event]:
        return filter(None, self._places)

    def add(self, event: Event) -> None:
        self._places.append(event)

    def hold(self) -> int:
        place = len(self._places)
        if self._open:
            self._beside[place] = frozenset(self._open)
        self._open.add(place)
        self._places.append(None)
        return place

    def put(self, place: int, event: Event) -> None:
        self._open.discard(place)
        self._places[place] = event

    def of(self, kind: type[E]) -> list[E]:
        return [event for event in self._places if type(event) is kind]

    def view(self, *names: str) -> list[Message]:
        """The messages that have reached any of these. Every prompt's transcript is taken from a view."""
        return [one for one in self.of(Message) if one.audience is None or any(map(one.reaches, names))]

    def before(self, message: Message, names: Sequence[str]) -> list[Message]:
        """What all of these had heard when a message was asked for."""
        beside = self._beside.get(message.number, ())
        earlier = (
            one for one in self.of(Message) if one.number < message.number and one.number not in beside
        )
        return [one for one in earlier if one.audience is None or all(map(one.reaches, names))]
