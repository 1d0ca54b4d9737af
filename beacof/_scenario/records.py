"""What is kept of an episode."""

from collections.abc import Iterable
from typing import Any, Literal

import attrs

from beacof._calls.usage import Usage
from beacof._json import OPTIONAL
from beacof._theory.belief import Belief
from beacof._theory.game import StageGame, Strategy
from beacof._theory.network import BeliefNetwork, Evaluation, Observer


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
    error: str = attrs.field(default="", metadata=OPTIONAL)
    """Why the speaker said nothing, if it failed while others could still vote."""


@attrs.frozen(kw_only=True)
class BeliefState:
    """One agent's belief about another at the end of a round."""

    round: int
    observer: str
    subject: str
    mean: dict[str, float]
    precision: dict[str, float]


def belief_states(network: BeliefNetwork, round: int, own: bool = False) -> list[BeliefState]:
    """The agents' beliefs about others, or else about themselves."""
    return [
        BeliefState(
            round=round,
            observer=observer,
            subject=subject,
            mean=dict(zip(belief.dimensions, belief.mean.tolist(), strict=True)),
            precision=dict(zip(belief.dimensions, belief.precision.tolist(), strict=True)),
        )
        for observer, held in network.beliefs.items()
        for subject, belief in held.items()
        if (subject == observer) == own
    ]


def _beliefs(states: Iterable[BeliefState]) -> dict[tuple[str, str], Belief]:
    return {
        (one.observer, one.subject): Belief(one.mean, [*one.mean.values()], [*one.precision.values()])
        for one in states
    }


@attrs.frozen
class Inheritance:
    """What an episode is given under `carry`."""

    priors: tuple[BeliefState, ...]
    fixed: tuple[str, ...]
    """Further dimensions, which move only between cases."""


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
    unspoken: tuple[Turn, ...] = attrs.field(default=(), metadata=OPTIONAL)
    """Choices that no speech followed."""
    belief_rule: str = attrs.field(default="", metadata=OPTIONAL)
    """The name of the user's own, if there was one."""
    inherited: Inheritance | None = attrs.field(default=None, metadata=OPTIONAL)
    own: tuple[BeliefState, ...] = attrs.field(default=(), metadata=OPTIONAL)
    """Under `carry`, each agent's belief about itself at the end."""

    def prior(self) -> BeliefNetwork:
        """The beliefs before the first round."""
        if not (given := self.inherited):
            return BeliefNetwork.prior(self.observers, self.dimensions)
        network = BeliefNetwork.prior(self.observers, (*self.dimensions, *given.fixed))
        return network.continuing(_beliefs(given.priors), given.fixed)


@attrs.frozen(kw_only=True)
class Memory:
    """An episode's place among cases that pass something on: all that an audit needs to recompute it."""

    kind: Literal["reputation", "carry"]
    forgetting: float
    options: tuple[str, ...]
    revealed: str | None
    """The gold answer, if it was fed back after the decision."""
    seed: str
    weights: dict[str, float] = attrs.field(factory=dict, metadata=OPTIONAL)
    """Under `reputation`, those of the vote."""
    late: bool = attrs.field(default=False, metadata=OPTIONAL)
    """Under `carry`, whether later cases had been played without it, so that it passes nothing on."""


@attrs.frozen
class Trace:
    """What a discussion leaves for the record, and for any that follows it in the episode."""

    turns: tuple[Turn, ...] = ()
    beliefs: tuple[BeliefState, ...] = ()
    mechanism: Mechanism | None = None
    network: BeliefNetwork | None = None
    reasons: dict[str, str] = attrs.field(factory=dict)
    course: dict[str, list[tuple[int, float]]] = attrs.field(factory=dict)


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
    reasons: dict[str, str] = attrs.field(factory=dict, metadata=OPTIONAL)
    """Those that a judge gave for its verdict, by its seat."""
    memory: Memory | None = attrs.field(default=None, metadata=OPTIONAL)
    missing: dict[str, int] = attrs.field(factory=dict, metadata=OPTIONAL)
    """How many `evaluations`, `outlooks` and members' `answers` it went without, and the `refusals`."""
    course: dict[str, list[tuple[int, float]]] = attrs.field(factory=dict, metadata=OPTIONAL)
    """In a population, each measure's value by round, at up to about 200 rounds."""
