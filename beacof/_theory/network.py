"""The beliefs of a whole group, round by round."""

import functools
import math
import numbers
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import attrs
import numpy as np

from beacof._json import OPTIONAL
from beacof._theory.belief import Belief, advantage

STILL = 0.05
STILL_ROUNDS = 3
BeliefRule = Callable[[Belief, list[float], list[float], float], Belief]
"""From a belief, scores and confidences by dimension, and the forgetting factor, to the next belief."""


def _sentences(given: Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(map(str, given))


@attrs.frozen
class Evaluation:
    """Evidence from one speech: scores and confidences from 0 to 1, by dimension.

    A dimension without a score is no evidence, and a score without a confidence has confidence 1.
    """

    scores: Mapping[str, float]
    confidence: Mapping[str, float] = attrs.field(factory=dict)
    unsupported: tuple[str, ...] = attrs.field(default=(), converter=_sentences, metadata=OPTIONAL)
    """The sentences that state what the record does not."""

    def checked(self, dimensions: Collection[str]) -> "Evaluation":
        """With plain numbers, and a confidence for each score."""
        if not isinstance(self.scores, Mapping) or not isinstance(self.confidence, Mapping):
            raise TypeError("an evaluation's scores and confidence are dictionaries, by dimension")
        for name, value in (*self.scores.items(), *self.confidence.items()):
            if name not in dimensions:
                raise ValueError(f"'{name}' is not a dimension; they are {', '.join(dimensions)}")
            if not isinstance(value, (float, numbers.Real)) or not 0 <= float(value) <= 1:
                raise ValueError(f"an evaluation needs a number from 0 to 1 for '{name}', not {value!r}")
        scores = {name: float(value) for name, value in self.scores.items()}
        return Evaluation(
            scores, {name: float(self.confidence.get(name, 1)) for name in scores}, self.unsupported
        )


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
    fixed: Collection[str] = ()
    """Dimensions that evaluations leave alone, and that are not forgotten from round to round."""

    @classmethod
    def prior(cls, observers: Mapping[str, Observer], dimensions: Sequence[str]) -> "BeliefNetwork":
        prior = functools.cache(functools.partial(Belief.prior, dimensions))
        beliefs = {
            name: dict.fromkeys((*o.hears, name), prior(o.prior_mean, o.prior_precision))
            for name, o in observers.items()
        }
        return cls(observers, beliefs, dict.fromkeys(observers, 0))

    def continuing(
        self, earlier: Mapping[tuple[str, str], Belief], fixed: Collection[str]
    ) -> "BeliefNetwork":
        """With the beliefs that are in `earlier`, by observer and subject, in the place of its own."""
        beliefs = {
            name: {who: earlier.get((name, who), belief) for who, belief in held.items()}
            for name, held in self.beliefs.items()
        }
        return attrs.evolve(self, beliefs=beliefs, fixed=fixed)

    def after(
        self, evaluations: Iterable[tuple[str, Evaluation]], rule: BeliefRule = Belief.update
    ) -> "BeliefNetwork":
        """The group after a round's evaluations, each with its speaker."""
        evidence: dict[str, list[Evaluation]] = {}
        for speaker, evaluation in evaluations:
            evidence.setdefault(speaker, []).append(evaluation)
        if not evidence:
            return self
        # Observers that agreed about a speaker and forget alike still agree, so they share one update.
        updated: dict[tuple[int, str, float], Belief] = {}

        def update(belief: Belief, subject: str, forgetting: float) -> Belief:
            key = (id(belief), subject, forgetting)
            if key not in updated:
                before = belief
                for evaluation in evidence.get(subject, ()):
                    scores = [evaluation.scores.get(name, 0.0) for name in belief.dimensions]
                    confidence = [evaluation.confidence.get(name, 0.0) for name in belief.dimensions]
                    names, belief = belief.dimensions, rule(belief, scores, confidence, forgetting)
                    if not isinstance(belief, Belief) or belief.dimensions != names:
                        raise TypeError(
                            f"a belief rule must return a Belief on the same dimensions: {belief!r:.60}"
                        )
                updated[key] = _keeping(self.fixed, before, belief) if self.fixed else belief
            return updated[key]

        beliefs, still_for = {}, {}
        for name, observer in self.observers.items():
            old = self.beliefs[name]
            beliefs[name] = new = {who: update(held, who, observer.forgetting) for who, held in old.items()}
            steps = [step for peer in observer.hears for step in (new[peer].mean - old[peer].mean).tolist()]
            still = bool(steps) and math.hypot(*steps) / math.sqrt(len(steps)) < STILL
            still_for[name] = self.still_for[name] + 1 if still else 0
        return BeliefNetwork(self.observers, beliefs, still_for, self.fixed)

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


def _keeping(dimensions: Collection[str], old: Belief, new: Belief) -> Belief:
    kept = [name in dimensions for name in old.dimensions]
    return Belief(
        old.dimensions, np.where(kept, old.mean, new.mean), np.where(kept, old.precision, new.precision)
    )
