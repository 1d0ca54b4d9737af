"""What the encounters of one episode share."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from beacof._events.mechanism import Start
from beacof._evidence.evaluator import Evaluator
from beacof._population.people import Person
from beacof._scenario.episode import Episode
from beacof._trust.beliefs import Beliefs

PAYOFF = "payoff"
"""The dimension on which a game's payoffs are evidence."""


@attrs.frozen(eq=False, kw_only=True)
class Society:
    episode: Episode[Any]
    people: Sequence[Person]
    start: Start
    beliefs: Beliefs
    evaluator: Evaluator
    dimensions: Mapping[str, str]
    """Those on which speeches are evaluated: none where the scenario has a game and none of its own."""
    meta_agent_prompts: Mapping[str, str]
    checked_against: str | None
    listeners_check: bool
    shows_beliefs: bool
