"""The beliefs of a whole group, round by round."""

import functools
import math
from collections.abc import Mapping, Sequence

import attrs

from beacof._theory.belief import Belief, advantage

STILL = 0.05
STILL_ROUNDS = 3


@attrs.frozen
class Evaluation:
    """The Meta-Agent's reading of one speech, by dimension."""

    scores: Mapping[str, float]
    confidence: Mapping[str, float]


@attrs.frozen
class Observer:
    """How one agent forms beliefs, and about whom."""

    hears: tuple[str, ...]
    prior_mean: float = 0.5
    prior_precision: float = 0.5
    forgetting: float = 0.6


@attrs.frozen
class BeliefNetwork:
    """Every agent's beliefs about those it hears and about itself."""

    observers: Mapping[str, Observer]
    beliefs: Mapping[str, Mapping[str, Belief]]
    still_for: Mapping[str, int]

    @classmethod
    def prior(cls, observers: Mapping[str, Observer], dimensions: Sequence[str]) -> "BeliefNetwork":
        prior = functools.cache(functools.partial(Belief.prior, dimensions))
        beliefs = {
            name: dict.fromkeys((*o.hears, name), prior(o.prior_mean, o.prior_precision))
            for name, o in observers.items()
        }
        return cls(observers, beliefs, dict.fromkeys(observers, 0))

    def after(self, evaluations: Mapping[str, Evaluation]) -> "BeliefNetwork":
        """The group after a round in which each speaker got one evaluation."""
        # Observers that agreed about a speaker and forget alike still agree, so they share one update.
        updated: dict[tuple[int, str, float], Belief] = {}

        def update(belief: Belief, subject: str, forgetting: float) -> Belief:
            key = (id(belief), subject, forgetting)
            if key not in updated:
                evaluation = evaluations[subject]
                scores = [evaluation.scores[name] for name in belief.dimensions]
                confidence = [evaluation.confidence[name] for name in belief.dimensions]
                updated[key] = belief.update(scores, confidence, forgetting)
            return updated[key]

        beliefs, still_for = {}, {}
        for name, observer in self.observers.items():
            old = self.beliefs[name]
            beliefs[name] = new = {who: update(held, who, observer.forgetting) for who, held in old.items()}
            steps = [step for peer in observer.hears for step in (new[peer].mean - old[peer].mean).tolist()]
            still = bool(steps) and math.hypot(*steps) / math.sqrt(len(steps)) < STILL
            still_for[name] = self.still_for[name] + 1 if still else 0
        return BeliefNetwork(self.observers, beliefs, still_for)

    def advantages(self, name: str) -> dict[str, float]:
        """For each peer that `name` hears, its chance of being the more capable."""
        held = self.beliefs[name]
        return {peer: advantage(held[peer], held[name]) for peer in self.observers[name].hears}

    def weights(self) -> dict[str, float]:
        """Each speaker's weight in a vote: its mean advantage among those who heard it."""
        views = [self.advantages(name) for name in self.observers]
        heard = {name: [view[name] for view in views if name in view] for name in self.observers}
        return {name: sum(ps) / len(ps) if ps else 0.5 for name, ps in heard.items()}

    def settled(self, within: int = 0) -> bool:
        """Whether the stopping rule is met, or could be `within` that many more rounds."""
        return max(self.still_for.values()) + within >= STILL_ROUNDS
