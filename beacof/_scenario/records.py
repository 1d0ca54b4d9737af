"""What is kept of an episode."""

from typing import Any, Literal

import attrs

from beacof._calls.usage import Usage
from beacof._theory.game import StageGame, Strategy
from beacof._theory.network import Evaluation, Observer


@attrs.frozen(kw_only=True)
class Turn:
    """One speech, with the reasons for its strategy where one was chosen."""

    round: int
    speaker: str
    strategy: Strategy | None = None
    text: str
    answer: str | None = None
    confidence: float | None = None
    model: str = ""
    evaluation: Evaluation | None = None
    payoffs: dict[Strategy, float] | None = None
    forecast: dict[Strategy, float] | None = None
    """What this speaker was forecast to play."""
    advantages: dict[str, float] | None = None
    """For each peer heard, the speaker's belief that the peer is the more capable."""
    expected_utilities: dict[Strategy, float] | None = None
    residual: float | None = None
    """How far the forecast is from a fixed point, with `forecast=equilibrium`."""
    regret: float | None = None
    epsilon: float | None = None
    brier: float | None = None


@attrs.frozen(kw_only=True)
class BeliefState:
    """One agent's belief about another at the end of a round."""

    round: int
    observer: str
    subject: str
    mean: dict[str, float]
    precision: dict[str, float]


@attrs.frozen(kw_only=True)
class Mechanism:
    """All that an audit needs, beside the turns, to recompute beliefs and choices."""

    dimensions: tuple[str, ...]
    observers: dict[str, Observer]
    game: StageGame
    policy: str
    forecast: str
    choice_temperature: float
    seed: str


@attrs.frozen(kw_only=True)
class Record:
    """One finished or failed episode: a case, played under one arm."""

    case: str
    arm: str
    repeat: int
    status: Literal["done", "failed"]
    turns: tuple[Turn, ...] = ()
    beliefs: tuple[BeliefState, ...] = ()
    outcome: dict[str, Any] = attrs.field(factory=dict)
    metrics: dict[str, float] = attrs.field(factory=dict)
    setup: dict[str, Any] = attrs.field(factory=dict)
    usage: Usage = attrs.field(factory=Usage)
    notes: tuple[str, ...] = ()
    error: str | None = None
    mechanism: Mechanism | None = None
