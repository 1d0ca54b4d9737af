"""What has been said in a debate."""

import functools
from collections.abc import Iterable

from beacof._calls.text import title
from beacof._scenario.records import Turn


class Transcript:
    """A turn's place is held from when it is asked for, so that it does not matter who finishes first."""

    def __init__(self, earlier: Iterable[Turn] = ()) -> None:
        self._places: list[Turn | None] = list(earlier)
        self._unspoken_before: dict[int, list[int]] = {}

    @property
    def turns(self) -> list[Turn]:
        return [turn for turn in self._places if turn]

    def hold(self) -> int:
        self._unspoken_before[len(self._places)] = [n for n, turn in enumerate(self._places) if not turn]
        self._places.append(None)
        return len(self._places) - 1

    def put(self, place: int, turn: Turn) -> None:
        self._places[place] = turn

    def place(self, turn: Turn) -> int:
        for place, other in enumerate(self._places):
            if other is turn:
                return place
        raise ValueError("that turn is not in the transcript, or has been evaluated already")

    def up_to(self, turn: Turn) -> list[Turn]:
        """What had been said when the turn was asked for, and the turn."""
        place = self.place(turn)
        beside = self._unspoken_before.get(place, ())
        return [other for n, other in enumerate(self._places[: place + 1]) if other and n not in beside]


def line(turn: Turn) -> str:
    """A turn as prompts show it."""
    answer = f" (answer: {turn.answer})" if turn.answer else ""
    return f"{title(turn.speaker)}{answer}: {_flat(turn.text)}"


@functools.lru_cache(maxsize=4096)  # every later prompt of the debate repeats the speech
def _flat(speech: str) -> str:
    """One line a turn, so that no speech can pass for several."""
    return " ".join(speech.split())
