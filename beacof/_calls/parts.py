"""An episode in numbered parts. Only those in play hold replies, so memory does not grow with the calls."""

import contextlib
from collections.abc import Callable, Iterator, Mapping

import attrs

from beacof._calls.asker import Asker
from beacof._calls.keys import CallKey, EpisodeKey
from beacof._calls.recorder import Replies
from beacof._calls.sharing import Groups, Known

StoredParts = Callable[[EpisodeKey, int], Replies]


@attrs.frozen(eq=False)
class Parts:
    _whole: Asker
    _episode: EpisodeKey
    _groups: Groups
    _stored: StoredParts | None
    """None where the store is out of reach, and the episode was handed all its replies."""
    _known: Mapping[CallKey, Known]

    @contextlib.contextmanager
    def asker(self, number: int) -> Iterator[Asker]:
        """What it uses and lacks is added to the episode's own."""
        whole, (position, _, repeat) = self._whole.recorder, self._episode
        with self._groups.joined((position, repeat, number)) as shared:
            shared.of_whole = self._known
            recorder = whole.part(self._stored(self._episode, number) if self._stored else None, shared)
            try:
                yield self._whole.part(number, recorder)
            finally:
                whole.absorb(recorder)
