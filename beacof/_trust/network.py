"""A debate's beliefs between two updates, and what its agents make of them."""

import functools
import math
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Self

import attrs

from beacof._events.kinds import Evidence
from beacof._events.mechanism import BeliefState, Mechanism, Observer
from beacof._theory.belief import Belief
from beacof._theory.challenges import trust_of
from beacof._trust.beliefs import BeliefRule, Beliefs
from beacof._trust.responses import advantages

STILL = 0.05
STILL_ROUNDS = 3


@attrs.frozen(eq=False, repr=False)
class _AboutPeers(Mapping[str, Belief]):
    """Each is made when it is asked for, since the built-in policies read none."""

    _held: Beliefs
    _observer: str
    _peers: Sequence[str]

    def __getitem__(self, peer: str) -> Belief:
        if peer not in self._peers:
            raise KeyError(peer)
        return self._held.belief(self._observer, peer)

    def __iter__(self) -> Iterator[str]:
        return iter(self._peers)

    def __len__(self) -> int:
        return len(self._peers)

    def __repr__(self) -> str:
        return repr(dict(self))


@attrs.frozen(eq=False)
class BeliefNetwork:
    """Every agent's beliefs about those it hears and about itself."""

    observers: Mapping[str, Observer]
    _held: Beliefs
    _still_for: Mapping[str, int]
    _removed: Container[str] = ()
    """Those who are out of the game, whose beliefs no longer count towards anyone's standing."""

    @classmethod
    def prior(
        cls, mechanism: Mechanism, rule: BeliefRule | None = None, removed: Container[str] = ()
    ) -> Self:
        observers = mechanism.observers
        return cls(observers, Beliefs.prior(mechanism, rule), dict.fromkeys(observers, 0), removed)

    @functools.cached_property
    def beliefs(self) -> dict[str, dict[str, Belief]]:
        """By observer and subject."""
        return {
            name: {subject: self._held.belief(name, subject) for subject in (*observer.hears, name)}
            for name, observer in self.observers.items()
        }

    def about_peers(self, name: str) -> Mapping[str, Belief]:
        return _AboutPeers(self._held, name, self.observers[name].hears)

    def states(self, round: int) -> Iterable[BeliefState]:
        for name, observer in self.observers.items():
            yield from (self._held.state(round, name, subject) for subject in (*observer.hears, name))

    def after(self, evidence: Sequence[Evidence]) -> Self:
        """The group after a round's evidence."""
        if not evidence:
            return self
        held, still_for = self._held.copy(), {}
        for one in evidence:
            held.take(one)
        told = {name for one in evidence for name in one.audience if name != one.subject}
        for name, observer in self.observers.items():
            old, new = (
                [mean for peer in observer.hears for mean in it.held(name, peer)[0]]
                for it in (self._held, held)
            )
            still = bool(old) and math.dist(old, new) / math.sqrt(len(old)) < STILL
            # One who has learnt nothing about anyone, such as a player who is out, has not settled.
            still_for[name] = self._still_for[name] + (name in told) if still else 0
        return type(self)(self.observers, held, still_for, self._removed)

    def advantages(self, name: str) -> dict[str, float]:
        """For each peer that `name` hears, its chance of being the more capable."""
        return advantages(self._held, name, self.observers[name].hears)

    def trust(self, name: str) -> dict[str, float]:
        """What `name` makes of each peer that it hears, from 0 to 1."""
        return {peer: trust_of(belief) for peer, belief in self.about_peers(name).items()}

    def reputation(self, name: str) -> float | None:
        """The mean trust of those who hear it."""
        hearing = (other for other, observer in self.observers.items() if name in observer.hears)
        held = [trust_of(self._held.belief(other, name)) for other in hearing if other not in self._removed]
        return sum(held) / len(held) if held else None

    def weights(self) -> dict[str, float]:
        """Each speaker's weight in a vote: its mean advantage among those who heard it."""
        views = [self.advantages(name) for name in self.observers if name not in self._removed]
        heard = {name: [view[name] for view in views if name in view] for name in self.observers}
        return {name: sum(ps) / len(ps) if ps else 0.5 for name, ps in heard.items()}

    def settled(self, within: int = 0) -> bool:
        """Whether the stopping rule is met, or could be `within` that many more rounds."""
        return max(self._still_for.values()) + within >= STILL_ROUNDS
