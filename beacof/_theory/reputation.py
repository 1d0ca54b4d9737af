"""What each member's vote is worth, learnt from cases whose right answer became known.

The model is a conditional logit: an option's log-odds are the summed weights of those who vote for it. So
members who err together share one weight, and the odds of the winning option are a confidence. The belief
about the weights is Gaussian, and forgets as a `Belief` does.
"""

import functools
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Self

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from beacof._theory.belief import Vector
from beacof._theory.voting import plurality

Votes = Mapping[str, str | None]
"""An option's key by member. None is an abstention, and a member that is left out was not heard from."""
FORGETTING = 0.99
_PRIOR_WEIGHT = _PRIOR_PRECISION = 0.5
_LEAST_WEIGHT = 1e-6  # so that members of no weight still break a tie
_NEWTON_STEPS = 25


def _contenders(votes: Votes, options: Sequence[str]) -> Sequence[str]:
    """The options; for an open question, the answers that were given and "" for all others."""
    return options or [*dict.fromkeys(filter(None, votes.values())), ""]


def _array(values: ArrayLike) -> Vector:
    return np.array(values, dtype=np.float64, order="C")


@attrs.frozen(eq=False)
class Reputation:
    """A belief about the weights of a panel's members. Begin with `prior` or `fit`."""

    members: tuple[str, ...] = attrs.field(converter=tuple[str, ...])
    # Internal: what the cases so far add to the prior's precision, and to its precision times its mean.
    information: Vector = attrs.field(converter=_array, repr=False)
    potential: Vector = attrs.field(converter=_array, repr=False)

    def __attrs_post_init__(self) -> None:
        size = len(self.members)
        if (self.information.shape, self.potential.shape) != ((size, size), (size,)):
            raise ValueError("These are not the numbers of a reputation with that many members.")

    @classmethod
    def prior(cls, members: Iterable[str]) -> Self:
        """Before any case, all weigh the same."""
        size = len(names := tuple(members))
        if not size or len(set(names)) != size:
            raise ValueError(f"A reputation needs one or more distinct members; got {names}.")
        return cls(names, np.zeros((size, size)), np.zeros(size))

    @classmethod
    def fit(
        cls,
        members: Iterable[str],
        cases: Iterable[tuple[Votes, Sequence[str], str]],
        counts: Sequence[float] | None = None,
    ) -> Self:
        """From cases, each its votes, its options' keys (if it has any) and the gold.

        Each counts once, unless `counts` says how often.
        """
        fitted = cls.prior(members)
        if not (cases := list(cases)):
            return fitted
        ballots, offered, golds = _tabulate(fitted.members, cases)
        weights = np.zeros(len(fitted.members))
        times = np.ones(len(cases)) if counts is None else _array(counts).reshape(len(cases))
        for _ in range(_NEWTON_STEPS):
            fitted = cls(fitted.members, *_evidence(ballots, offered, golds, weights, times))
            step = fitted._mean(np.arange(len(weights))) - weights
            if (longest := np.abs(step).max()) < 1e-8:
                break
            weights += step / max(longest, 1)  # a full step can overshoot where members agree
        return fitted

    def learn(self, votes: Votes, options: Sequence[str], gold: str, forgetting: float = FORGETTING) -> Self:
        """The reputation after one more case. A smaller `forgetting` discounts the past faster."""
        if not 0 < forgetting <= 1:
            raise ValueError(f"forgetting must lie in (0, 1]; got {forgetting}.")
        heard = self._places(votes)
        table = _tabulate([self.members[place] for place in heard], [(votes, options, gold)])
        mean = self._mean(heard)
        curvature, potential = _evidence(*table, mean, np.ones(1))
        # The case bears on the weights of those heard as they are without the rest, which absorb a share of
        # the others' weights. So it is evidence about that combination of all of them.
        precision = self._precision
        absorbed = np.linalg.solve(precision[np.ix_(heard, heard)], precision[heard])
        return type(self)(
            self.members,
            forgetting * self.information + absorbed.T @ curvature @ absorbed,
            forgetting * self.potential + absorbed.T @ potential,
        )

    def weights(self, among: Iterable[str] | None = None) -> dict[str, float]:
        """The likeliest weights of a panel of these members alone, by default all.

        None is negative: a liar who was counted against an option could steer the panel by telling the truth.
        """
        names = self.members if among is None else tuple(among)
        counted = self._places(names)
        while (mean := self._mean(counted)).min(initial=0) < 0:
            counted = np.delete(counted, mean.argmin())
        found = dict(zip((self.members[place] for place in counted), mean.tolist(), strict=True))
        return {name: max(found.get(name, 0.0), _LEAST_WEIGHT) for name in names}

    def vote(
        self,
        votes: Votes,
        rng: random.Random,
        among: Iterable[str] | None = None,
        note: Callable[[str], object] = str,
    ) -> str | None:
        """The answer with most weight in a panel of `among`, by default the voters. `rng` breaks a tie."""
        weights = self.weights(votes if among is None else among)
        return plurality(((answer, weights[name]) for name, answer in votes.items()), rng, note)

    def chances(self, votes: Votes, options: Sequence[str]) -> dict[str, float]:
        """The chance that each option is right, going by those who were heard."""
        odds = dict.fromkeys(_contenders(votes, options), 0.0)
        for name, weight in self.weights(votes).items():
            if (vote := votes[name]) is not None:
                odds[vote] += weight
        shares = np.exp(np.array([*odds.values()]) - max(odds.values()))
        return dict(zip(odds, (shares / shares.sum()).tolist(), strict=True))

    def joined_by(self, newcomers: Iterable[str]) -> Self:
        """With those of them that are not members yet, at the prior."""
        members = tuple(dict.fromkeys((*self.members, *newcomers)))
        if not (added := len(members) - len(self.members)):
            return self
        return type(self)(members, np.pad(self.information, (0, added)), np.pad(self.potential, (0, added)))

    @functools.cached_property
    def _precision(self) -> Vector:
        return self.information + _PRIOR_PRECISION * np.eye(len(self.members))

    def _places(self, names: Iterable[str]) -> NDArray[np.intp]:
        if strangers := (names := list(names)) and set(names).difference(self.members):
            raise ValueError(f"{min(strangers)} is not one of the members, {', '.join(self.members)}.")
        return np.array([self.members.index(name) for name in names], dtype=np.intp)

    def _mean(self, places: NDArray[np.intp]) -> Vector:
        """Of these weights, given that all others are zero."""
        potential = self.potential[places] + _PRIOR_PRECISION * _PRIOR_WEIGHT
        return np.linalg.solve(self._precision[places][:, places], potential).astype(np.float64)


def spliced(old: Reputation, new: Reputation) -> Reputation:
    """The members of `new`. Those who are also in `old` keep what is believed of them there."""
    if {*old.members} == {*new.members}:
        return old
    size = len(new.members)
    precision, mean = np.zeros((size, size)), np.zeros(size)
    for source, staying in ((old, True), (new, False)):
        names = [name for name in new.members if (name in old.members) == staying]
        theirs, ours = (np.array([*map(one.members.index, names)], np.intp) for one in (source, new))
        covariance = np.linalg.inv(source.information + _PRIOR_PRECISION * np.eye(len(source.members)))
        precision[np.ix_(ours, ours)] = np.linalg.inv(covariance[np.ix_(theirs, theirs)])
        mean[ours] = (covariance @ (source.potential + _PRIOR_PRECISION * _PRIOR_WEIGHT))[theirs]
    information = precision - _PRIOR_PRECISION * np.eye(size)
    return Reputation(new.members, information, precision @ mean - _PRIOR_PRECISION * _PRIOR_WEIGHT)


def _tabulate(
    members: Sequence[str], cases: Sequence[tuple[Votes, Sequence[str], str]]
) -> tuple[Vector, Vector, Vector]:
    """As ones and zeros: votes by case, option and member; the options that exist; and the right ones."""
    cases = [
        (votes, _contenders(votes, options), gold if options or gold in votes.values() else "")
        for votes, options, gold in cases
    ]
    shape = len(cases), max(len(options) for _, options, _ in cases)
    ballots, offered, golds = np.zeros((*shape, len(members))), np.zeros(shape), np.zeros(shape)
    for row, (votes, options, gold) in enumerate(cases):
        places = {key: place for place, key in enumerate(options)}
        for key in {gold, *(vote for vote in votes.values() if vote is not None)} - places.keys():
            raise ValueError(f"{key!r} is not one of the options, {', '.join(options)}.")
        offered[row, : len(places)] = golds[row, places[gold]] = 1
        for column, name in enumerate(members):
            if (vote := votes.get(name)) is not None:
                ballots[row, places[vote], column] = 1
    return ballots, offered, golds


def _evidence(
    ballots: Vector, offered: Vector, golds: Vector, weights: Vector, counts: Vector
) -> tuple[Vector, Vector]:
    """The Gaussian that touches the cases' likelihood at these weights (Laplace's approximation)."""
    odds = ballots @ weights
    chances = offered * np.exp(odds - odds.max(axis=1, keepdims=True))
    chances /= chances.sum(axis=1, keepdims=True)
    expected, flat = np.einsum("co,com->cm", chances, ballots), ballots.reshape(chances.size, -1)
    times = counts[:, None]
    curvature = (flat.T * (times * chances).ravel()) @ flat - expected.T @ (times * expected)
    return curvature, curvature @ weights + (times * (golds - chances)).ravel() @ flat
