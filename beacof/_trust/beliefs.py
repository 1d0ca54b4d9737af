"""Who believes what about whom, in a group of any size."""

import copy
from array import array
from collections.abc import Callable, Sequence
from typing import Self

from beacof._events.kinds import Evidence
from beacof._events.mechanism import BeliefState, Mechanism, Observer, Start
from beacof._theory.belief import Belief, updated

BeliefRule = Callable[[Belief, list[float], list[float], float], Belief]
"""From a belief, scores and confidences by dimension, and the forgetting factor, to the next belief."""
Held = tuple[list[float], list[float]]
"""The means and the precisions."""


class Beliefs:
    """A pair is stored from its first evidence, so a complete network costs only those who have met."""

    def __init__(
        self,
        dimensions: Sequence[str],
        observer: Callable[[str], Observer],
        rule: BeliefRule | None = None,
        fixed: Sequence[str] = (),
    ) -> None:
        """The `fixed` dimensions come last. Evidence leaves them alone, and they are not forgotten."""
        self.dimensions, self._moving = (*dimensions, *fixed), len(dimensions)
        self._observer, self._rule = observer, rule
        self._held: dict[str, dict[str, array[float]]] = {}

    @classmethod
    def prior(cls, mechanism: Mechanism | Start, rule: BeliefRule | None = None) -> Self:
        """Before an episode's first evidence."""
        if isinstance(mechanism, Start):
            anyone = Observer((), mechanism.prior_mean, mechanism.prior_precision, mechanism.forgetting)
            return cls(mechanism.dimensions, lambda _: anyone, rule)
        given = mechanism.inherited
        beliefs = cls(
            mechanism.dimensions, mechanism.observers.__getitem__, rule, given.fixed if given else ()
        )
        for state in given.priors if given else ():
            beliefs._put(state.observer, state.subject, ([*state.mean.values()], [*state.precision.values()]))
        return beliefs

    def copy(self) -> Self:
        other = copy.copy(self)
        other._held = {observer: dict(held) for observer, held in self._held.items()}  # noqa: SLF001
        return other

    def has(self, observer: str, subject: str) -> bool:
        return subject in self._held.get(observer, ())

    def held(self, observer: str, subject: str) -> Held:
        size = len(self.dimensions)
        if (own := self._held.get(observer)) and (row := own.get(subject)):
            values = row.tolist()
            return values[:size], values[size:]
        prior = self._observer(observer)
        return [float(prior.prior_mean)] * size, [float(prior.prior_precision)] * size

    def belief(self, observer: str, subject: str) -> Belief:
        return Belief(self.dimensions, *self.held(observer, subject))

    def state(self, round: int, observer: str, subject: str) -> BeliefState:
        means, precisions = self.held(observer, subject)
        return BeliefState(
            round=round,
            observer=observer,
            subject=subject,
            mean=dict(zip(self.dimensions, means, strict=True)),
            precision=dict(zip(self.dimensions, precisions, strict=True)),
        )

    def take(self, evidence: Evidence) -> None:
        given, moving = evidence.evaluation, self._moving
        scores = [given.scores.get(name, 0.0) for name in self.dimensions]
        confidence = [given.confidence.get(name, 0.0) for name in self.dimensions]
        for observer in evidence.audience:
            before, forgetting = self.held(observer, evidence.subject), self._observer(observer).forgetting
            if self._rule:
                after = self._by_rule(self._rule, before, scores, confidence, forgetting)
            else:
                after = updated(*before, scores, confidence, forgetting)
            after[0][moving:], after[1][moving:] = before[0][moving:], before[1][moving:]
            self._put(observer, evidence.subject, after)

    def _by_rule(
        self, rule: BeliefRule, before: Held, scores: list[float], confidence: list[float], forgetting: float
    ) -> Held:
        belief = rule(Belief(self.dimensions, *before), [*scores], [*confidence], forgetting)
        if not isinstance(belief, Belief) or belief.dimensions != self.dimensions:
            raise TypeError(f"a belief rule must return a Belief on the same dimensions: {belief!r:.60}")
        return belief.mean.tolist(), belief.precision.tolist()

    def _put(self, observer: str, subject: str, held: Held) -> None:
        self._held.setdefault(observer, {})[subject] = array("d", held[0] + held[1])
