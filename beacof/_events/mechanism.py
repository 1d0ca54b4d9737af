"""The rules that an episode is played by. With its events, they are all that an audit needs."""

import functools
from collections.abc import Collection

import attrs

from beacof._json import OPTIONAL
from beacof._theory.game import StageGame
from beacof._theory.group_game import GroupGame, Outcomes


@attrs.frozen
class Observer:
    """How one agent forms beliefs, and about whom."""

    hears: tuple[str, ...]
    prior_mean: float = 0.5
    prior_precision: float = 0.5
    forgetting: float = 0.6


@attrs.frozen(kw_only=True)
class BeliefState:
    """One agent's belief about another after an update."""

    round: int
    observer: str
    subject: str
    mean: dict[str, float]
    precision: dict[str, float]


@attrs.frozen
class Inheritance:
    """What an episode is given under `carry`."""

    priors: tuple[BeliefState, ...]
    fixed: tuple[str, ...]
    """Further dimensions, which move only between cases."""


@attrs.frozen(kw_only=True)
class Mechanism:
    """A debate's."""

    dimensions: tuple[str, ...]
    observers: dict[str, Observer]
    game: StageGame
    policy: str
    forecast: str
    choice_temperature: float
    seed: str
    belief_rule: str = attrs.field(default="", metadata=OPTIONAL)
    """The name of the user's own, if there was one."""
    inherited: Inheritance | None = attrs.field(default=None, metadata=OPTIONAL)

    def believers(self, speaker: str, audience: Collection[str] | None = None) -> tuple[str, ...]:
        """Those whose beliefs a speech moves. The speaker is one, so that a lenient evaluator cancels out."""
        holding = (name for name, observer in self.observers.items() if speaker in observer.hears)
        hearing = (name for name in holding if audience is None or name in audience)
        return (speaker, *hearing) if speaker in self.observers else ()


@attrs.frozen(kw_only=True)
class Start:
    """A population's, with who takes part. People go by their position."""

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
    """By a player's action, its payoff against each action of one other. A group gets the sum of those."""
    outcomes: Outcomes = attrs.field(factory=list, metadata=OPTIONAL)
    """Where the payoffs were functions of everyone's actions, their values. `game` then has none."""

    @functools.cached_property
    def group_game(self) -> GroupGame:
        return GroupGame(tuple(self.game), {tuple(counts): payoffs for counts, payoffs in self.outcomes})
