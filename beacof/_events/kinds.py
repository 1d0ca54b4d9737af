"""The kinds of event."""

from typing import Any

import attrs

from beacof._events.evaluation import Evaluation
from beacof._events.mechanism import BeliefState, Mechanism
from beacof._theory.game import Strategy

META = "meta"
"""The Meta-Agent, as an author and as a seat."""
NARRATOR = "narrator"
"""The author of what a scenario announces."""
FLOOR = ""
"""In an audience, all who are present without a seat: the Meta-Agent, a judge, a moderator."""


@attrs.frozen(kw_only=True)
class Event:
    round: int
    author: str
    audience: tuple[str, ...] | None = ()
    """Who perceives it besides its author: by default nobody, and with None everyone."""

    def reaches(self, name: str) -> bool:
        return self.audience is None or name in self.audience or name == self.author


@attrs.frozen(kw_only=True)
class StrategyChoice(Event):
    """How an agent chose to treat the others in a round, and why. `Turn` says what each figure is."""

    strategy: Strategy
    payoffs: dict[Strategy, float]
    forecast: dict[Strategy, float]
    advantages: dict[str, float]
    expected_utilities: dict[Strategy, float]
    residual: float | None
    regret: float
    epsilon: float
    brier: float


@attrs.frozen(kw_only=True)
class Message(Event):
    number: int = 0
    """Its place in the log."""
    text: str
    answer: str | None = None
    confidence: float | None = None
    model: str = ""
    strategy: Strategy | None = None
    choice: StrategyChoice | None = None
    """The choice that it carries out."""
    error: str = ""
    """Why the author said nothing."""
    standing: str = ""
    """In one listener's view, what became of its claims."""
    aside: bool = False
    """Whether it was addressed to some, so that those who hear it know that others do not."""


@attrs.frozen(kw_only=True)
class ToolCall(Event):
    """An agent called a tool, and it alone is told the result. Without an author, the scenario did."""

    message: int | None = None
    """The number of the message that it prepared."""
    tool: str
    arguments: dict[str, Any]
    result: Any = None
    error: str = ""


@attrs.frozen(kw_only=True)
class Evidence(Event):
    """It moves its audience's beliefs about the subject, at the next update of its round or a later one."""

    audience: tuple[str, ...]
    subject: str
    evaluation: Evaluation
    message: int | None = None
    """The number of the message that was evaluated."""
    observer: str = ""
    """In a debate, the one agent whose evidence it is, if it is not that of all who heard."""


@attrs.frozen(kw_only=True)
class Removal(Event):
    """Its author is out of the game."""


@attrs.frozen(kw_only=True)
class BeliefUpdate(Event):
    """The evidence up to its round was applied, and these beliefs came of it."""

    states: tuple[BeliefState, ...]


@attrs.frozen(kw_only=True)
class Answer(Event):
    """What an agent's model gave in private."""

    value: Any


@attrs.frozen(kw_only=True)
class BestResponse(Event):
    """The action that pays an agent most, given its beliefs about the subjects."""

    subjects: tuple[str, ...]
    action: str
    expected: dict[str, float]
    heeding: bool = False
    """Whether it chose to heed or ignore, and not an action of the game."""


@attrs.frozen(kw_only=True)
class Payoff(Event):
    action: str
    against: tuple[str, ...]
    """The others' actions."""
    payoff: float


@attrs.frozen(kw_only=True)
class Ruling(Event):
    """A judge's reasons for its verdict."""

    reasons: str


@attrs.frozen(kw_only=True)
class Seating(Event):
    """A debate's agents begin to hold beliefs."""

    mechanism: Mechanism


@attrs.frozen(kw_only=True)
class Measurement(Event):
    """What a population's `measure` gave after a round."""

    measures: dict[str, float]
