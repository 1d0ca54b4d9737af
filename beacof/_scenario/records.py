"""What is kept of an episode."""

import reprlib
from typing import Any, Literal

import attrs

from beacof._calls.usage import Usage
from beacof._display import Displayed
from beacof._events.evaluation import Evaluation
from beacof._events.kinds import NARRATOR
from beacof._events.mechanism import BeliefState, Mechanism
from beacof._json import OPTIONAL
from beacof._theory.game import Strategy

_BRIEFLY = reprlib.Repr()
_BRIEFLY.maxstring, _BRIEFLY.maxlevel, _BRIEFLY.maxdict = 60, 1, 3


@attrs.frozen(kw_only=True, repr=False)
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
    heard_by: tuple[str, ...] = attrs.field(default=(), metadata=OPTIONAL)
    """The speaker and those whom it reached, unless that was every agent."""
    aside: bool = attrs.field(default=False, metadata=OPTIONAL)
    """Whether it was addressed to them, so that no judge heard it either."""
    evaluations: dict[str, Evaluation] = attrs.field(factory=dict, metadata=OPTIONAL)
    """By listener, the evidence that it alone took from the speech."""

    @property
    def is_speech(self) -> bool:
        """False for the narrator's words, and for what an agent was asked in private."""
        return not (self.aside and len(self.heard_by) == 1) and (self.speaker != NARRATOR or bool(self.model))

    def __repr__(self) -> str:
        return f"<Turn of {self.speaker} in round {self.round}: {_BRIEFLY.repr(self.text)}>"


@attrs.frozen(kw_only=True)
class RecordedCall:
    """A call of a tool, or of `episode.call`."""

    turn: int | None
    """The position in `turns` of the speech that it prepared."""
    round: int
    caller: str
    """An agent, or "" for the scenario."""
    tool: str
    arguments: dict[str, Any]
    result: Any
    error: str


@attrs.frozen(kw_only=True)
class RecordedMechanism(Mechanism):
    """With the events that are neither in a turn nor among the beliefs about others."""

    unspoken: tuple[Turn, ...] = attrs.field(default=(), metadata=OPTIONAL)
    """Choices that no speech followed."""
    own: tuple[BeliefState, ...] = attrs.field(default=(), metadata=OPTIONAL)
    """Under `carry`, each agent's belief about itself at the end."""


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
    inert: bool = attrs.field(default=False, metadata=OPTIONAL)
    """Whether it changes no outcome, as in a review."""


@attrs.frozen(kw_only=True, repr=False)
class Record(Displayed):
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
    mechanism: RecordedMechanism | None = None
    reasons: dict[str, str] = attrs.field(factory=dict, metadata=OPTIONAL)
    """Those that a judge gave for its verdict, by its seat."""
    tool_calls: tuple[RecordedCall, ...] = attrs.field(default=(), metadata=OPTIONAL)
    removed: dict[str, int] = attrs.field(factory=dict, metadata=OPTIONAL)
    """Each agent that was taken out of the game, with the number of turns before that."""
    memory: Memory | None = attrs.field(default=None, metadata=OPTIONAL)
    missing: dict[str, int] = attrs.field(factory=dict, metadata=OPTIONAL)
    """How many `evaluations`, `outlooks` and members' `answers` it went without, and the `refusals`."""
    course: dict[str, list[tuple[int, float]]] = attrs.field(factory=dict, metadata=OPTIONAL)
    """In a population, each measure's value by round, at up to about 200 rounds."""

    def __repr__(self) -> str:
        ending = f"failed: {_BRIEFLY.repr(self.error)}" if self.error else _BRIEFLY.repr(self.outcome)
        episode = f"case {self.case}, {self.arm}, repeat {self.repeat}"
        return f"<Record of {episode}: {len(self.turns)} turns, {ending}>"
