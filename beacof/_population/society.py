"""What the encounters of one episode share."""

import statistics
from collections.abc import Sequence
from typing import Any

import attrs

from beacof._population.beliefs import EdgeBeliefs
from beacof._population.evidence import SpeechEvaluator
from beacof._population.people import Person
from beacof._scenario.episode import Episode
from beacof._scenario.population_events import Start

PAYOFF = "payoff"
"""The dimension on which a game's payoffs are evidence."""


def trust_in(start: Start, means: Sequence[float]) -> float:
    """The mean over the dimensions that are not a game's actions, which come last."""
    return statistics.fmean(means[: len(means) - len(start.game)])


@attrs.frozen(eq=False)
class Society:
    episode: Episode[Any]
    people: Sequence[Person]
    start: Start
    beliefs: EdgeBeliefs
    evaluator: SpeechEvaluator | None
    """None where the scenario has a game and no dimensions of its own."""
