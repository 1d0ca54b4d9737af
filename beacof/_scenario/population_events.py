"""What a population stores as it plays: its start, each encounter, and a snapshot after each round."""

from typing import Any

import attrs

from beacof._json import OPTIONAL


@attrs.frozen(kw_only=True)
class Start:
    """Who takes part, and all that an audit needs beside the encounters. People go by their position."""

    names: list[str]
    personas: list[str]
    models: list[str]
    committed: list[int]
    ties: list[tuple[int, int]] | None
    """None where everyone is tied to everyone."""
    sides: tuple[str, str]
    """What an opinion of 0 and of 1 mean."""
    dimensions: tuple[str, ...]
    prior_mean: float
    prior_precision: float
    forgetting: float
    caution: float
    game: dict[str, dict[str, float]]


@attrs.frozen
class Spoke:
    person: int
    text: str


@attrs.frozen
class Answered:
    """What a model gave in private."""

    person: int
    value: Any


@attrs.frozen
class Chose:
    """A best response."""

    person: int
    action: str
    expected: dict[str, float]
    heeding: bool = attrs.field(default=False, metadata=OPTIONAL)
    """Whether it chose to heed or ignore, and not an action of the game."""


@attrs.frozen
class Paid:
    person: int
    action: str
    payoff: float


@attrs.frozen
class Learnt:
    """One person's evidence about the other, and its belief afterwards, by dimension."""

    person: int
    scores: list[float]
    confidence: list[float]
    mean: list[float]
    precision: list[float]
    unsupported: tuple[str, ...] = attrs.field(default=(), metadata=OPTIONAL)


Step = Spoke | Answered | Chose | Paid | Learnt
STEPS: dict[str, type[Step]] = {cls.__name__.lower(): cls for cls in (Spoke, Answered, Chose, Paid, Learnt)}


@attrs.frozen(kw_only=True)
class EncounterRecord:
    """The record of one encounter."""

    number: int
    round: int
    people: tuple[int, int]
    steps: list[tuple[str, Any]]
    """Each a `Step`, after its name in `STEPS`."""
    opinions: tuple[float, float]
    states: list[dict[str, Any]] = attrs.field(factory=list, metadata=OPTIONAL)
    """Like the opinions, as the encounter left them."""
    error: str = attrs.field(default="", metadata=OPTIONAL)
    """Why it ended early, if it did."""

    def other(self, person: int) -> int:
        return self.people[self.people[0] == person]
