"""Where a run branches off another."""

from typing import Any

import attrs

from beacof._events.mechanism import Inheritance


@attrs.frozen(kw_only=True)
class Branch:
    """An episode of another run, the speech in it that is changed, and all that playing it again needs."""

    run: str
    case: str
    arm: str
    repeat: int
    round: int
    speaker: str
    speech: int
    """Which of the speaker's in that round, from 1."""
    text: str
    answer: str | None
    setup: dict[str, Any]
    inherited: Inheritance | None
    outcome: dict[str, Any]
    """How the episode ended."""
    part: int | None = None
    """In a population, the encounter of the speech. All before it are kept."""
    kept: tuple[tuple[str, str], ...] = ()
    """The seat and step of each other call that does not depend on the speech."""
