"""Sending a request once, however many arms make it.

Every request's seed comes from its case and its repeat, so only episodes with both in common can share.
"""

import contextlib
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import anyio
import attrs

from beacof._calls.keys import CallKey, EpisodeKey
from beacof._models.interface import Reply

Group = tuple[int, ...]
"""A case's position and a repeat; and the number of a part, where episodes have parts."""


class Known(NamedTuple):
    """A reply that has been paid for."""

    reply: Reply
    source: str
    """The arm or the other run that has it."""


def group_of(episode: EpisodeKey) -> Group:
    return episode.position, episode.repeat


@attrs.define(eq=False)
class SharedReplies:
    """The replies of one group's episodes, and the requests that they have in flight."""

    known: dict[CallKey, Known] = attrs.field(factory=dict)
    members: int = 0
    of_whole: Mapping[CallKey, Known] = attrs.field(factory=dict)
    """For a part, those of whole episodes."""
    _in_flight: dict[CallKey, anyio.Event | None] = attrs.field(factory=dict)

    async def find(self, key: CallKey) -> Known | None:
        """With None, the caller is to send the request and then call `landed`, whatever comes of it."""
        while key in self._in_flight:
            self._in_flight[key] = landing = self._in_flight[key] or anyio.Event()
            await landing.wait()
        if not (known := self.known.get(key) or self.of_whole.get(key)):
            self._in_flight[key] = None
        return known

    def landed(self, key: CallKey, known: Known | None) -> None:
        """After a failure, the next episode that waits sends the request itself."""
        if known:
            self.known.setdefault(key, known)
        if landing := self._in_flight.pop(key, None):
            landing.set()


class Groups:
    """The shared replies of each group in play. `stored` gives what its episodes have left in the store."""

    def __init__(self, stored: Callable[[Group], Mapping[CallKey, Known]], kept: int = 0) -> None:
        """The last `kept` stay after their episodes have ended, for a process whose store lags behind."""
        self._stored, self._kept = stored, kept
        self._playing: dict[Group, SharedReplies] = {}
        self._ended: OrderedDict[Group, SharedReplies] = OrderedDict()

    def join(self, group: Group) -> SharedReplies:
        if not (shared := self._playing.get(group)):
            shared = self._playing[group] = self._ended.pop(group, SharedReplies())
            shared.known.update(self._stored(group))
        shared.members += 1
        return shared

    def leave(self, group: Group) -> None:
        shared = self._playing[group]
        shared.members -= 1
        if not shared.members:
            self._ended[group] = self._playing.pop(group)
            if len(self._ended) > self._kept:
                self._ended.popitem(last=False)

    @contextlib.contextmanager
    def joined(self, group: Group) -> Iterator[SharedReplies]:
        shared = self.join(group)
        try:
            yield shared
        finally:
            self.leave(group)
