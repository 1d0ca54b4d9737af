"""All that an evaluator is given."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from beacof._calls.question import Recurs
from beacof._events.kinds import Message
from beacof._evidence.sources import Sources

TRUTHFUL = "Is it free of false or invented claims?"
GROUNDED = "Does it state facts that the record bears out?"
"""Two questions that the check of a message's sentences answers at no further cost."""


@attrs.frozen
class AsListener:
    """What a user's evaluator is handed when one listener checks: the discussion, with that one's sources."""

    _discussion: Any
    observer: str
    _sources: Sources

    def sources(self, turn: object) -> Sources:
        return self._sources

    def __getattr__(self, name: str) -> Any:
        return getattr(self._discussion, name)


@attrs.frozen
class Exhibit:
    """A message to be evaluated."""

    message: Message
    sources: Sources
    dimensions: Mapping[str, str]
    """Each with its question."""
    step: str
    """What the names of its calls begin with."""
    context: str = ""
    """The case, as the speaker and its listeners read it."""
    earlier: Sequence[Message] = ()
    shows_sources: bool = False
    """Whether the context holds the shared sources, so that a prompt need not repeat them."""
    only: Sequence[str] | None = None
    """The claims to check, if not all."""
    answer: str = ""
    """The message's answer in words, on which its evidence must bear."""
    recurs: Recurs = ""
    """How much of its prompt the next evaluation will share."""
    partial: bool = False
    """Whether the sources are one listener's. Only what they refute is then false, not what they lack."""
