"""An episode in numbered parts. Only those in play hold replies, so memory does not grow with the calls."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

import attrs

from beacof._calls.asker import Asker
from beacof._calls.keys import CallKey, EpisodeKey, part_of
from beacof._calls.recorder import Replies
from beacof._calls.sharing import Groups, Known

T = TypeVar("T")
StoredParts = Callable[[EpisodeKey, int], Replies]


def by_part(calls: Mapping[CallKey, T]) -> dict[int, dict[CallKey, T]]:
    parts: dict[int, dict[CallKey, T]] = defaultdict(dict)
    for key, value in calls.items():
        parts[part_of(key.step)][key] = value
    return parts


@attrs.define(eq=False)
class Parts:
    _whole: Asker
    _episode: EpisodeKey
    _groups: Groups
    _stored: StoredParts | None
    """None where the store is out of reach, and the episode was handed all its replies."""
    _known: Mapping[CallKey, Known]
    _handed: tuple[dict[int, Replies], dict[int, dict[CallKey, Known]]] | None = None

    @contextlib.contextmanager
    def asker(self, number: int) -> Iterator[Asker]:
        """What it uses and lacks is added to the episode's own."""
        whole, (position, _, repeat) = self._whole.recorder, self._episode
        self._handed = own, known = self._handed or (by_part(whole.take_replies()), by_part(self._known))
        replies = self._stored(self._episode, number) if self._stored else own.pop(number, {})
        with self._groups.joined((position, repeat, number)) as commons:
            commons.known.update(known.pop(number, ()))
            recorder = whole.part(replies, commons)
            try:
                yield self._whole.part(number, recorder)
            finally:
                whole.absorb(recorder)
