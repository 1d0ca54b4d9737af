"""Ranking panels by cross-validation, and measuring the winner on cases that had no part in picking it."""

import functools
import heapq
import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from beacof import Reputation
from scenarios.panel.ballots import Ballots, Numbers, Rows

_FOLDS = 5
_MOST_PANELS = 3000
_KEPT = 20
Members = tuple[str, ...]
Folds = frozenset[int]
Split = tuple[Reputation, Rows]
"""Weights, and the cases that they were not fitted on."""


class Scores(NamedTuple):
    """How a panel did on each case, with weights that were fitted on others."""

    right: Numbers
    plain: Numbers
    """With equal weights."""
    turned: Numbers
    """Once its worst-placed member has turned, and has lost its weight for it."""
    unnoticed: Numbers
    """While its worst-placed member lies at full weight."""
    calls: Numbers
    cost: Numbers


class Liars(NamedTuple):
    """The worst-placed member for each of those two scores."""

    turned: str
    unnoticed: str


class Trial(NamedTuple):
    members: Members
    liars: Liars
    scores: Scores


class Selection:
    def __init__(self, ballots: Ballots, order: Sequence[int], size: int, robust: bool) -> None:
        """The cases are dealt into folds in this `order`."""
        self._ballots, self._size, self._robust = ballots, size, robust
        self._candidates = tuple(ballots.votes)
        self._folds = [np.array(order[n::_FOLDS], np.intp) for n in range(min(_FOLDS, len(order)))]
        self.every: Folds = frozenset(range(len(self._folds)))
        self.searches = math.comb(len(self._candidates), size) > _MOST_PANELS
        # One fit of all the candidates gives any panel's weights, by conditioning on the others' being zero.
        self._fitted = functools.cache(lambda folds: ballots.fit(self._candidates, self.rows(folds)))

    def rows(self, folds: Folds) -> Rows:
        return np.array([row for fold in sorted(folds) for row in self._folds[fold]], np.intp)

    def ranked(self, folds: Folds) -> list[Trial]:
        """The best panels, going by these folds alone."""
        splits = [(self._fitted(folds - {fold}), self._folds[fold]) for fold in sorted(folds)]

        def merit(members: Members) -> float:
            if self._robust and len(members) > 1:
                panels = list(itertools.combinations(members, len(members) - 1))
            else:
                panels = [members]
            right = self._ballots.right
            return min(sum(right(fit.weights(some), rows).sum() for fit, rows in splits) for some in panels)

        def rank(trial: Trial) -> tuple[float, ...]:
            right, _, turned, _, calls, cost = (round(one.sum(), 9) for one in trial.scores)
            return (-turned, -right, cost, calls) if self._robust else (-right, -turned, cost, calls)

        return sorted((self._trial(members, splits) for members in self._best(merit)), key=rank)

    def held_out(self) -> Scores:
        """Each fold under the panel that the others pick, in the order of `rows(every)`."""
        picks = []
        for fold, rows in enumerate(self._folds):
            others = self.every - {fold}
            members, liars, _ = self.ranked(others)[0]
            fitted = self._ballots.fit(members, self.rows(others))
            picks.append(self._trial(members, [(fitted, rows)], liars).scores)
        return Scores(*map(np.concatenate, zip(*picks, strict=True)))

    def alone(self) -> dict[str, Numbers]:
        """Whether each candidate is right by itself, in the same order."""
        return {name: self._ballots.right({name: 1}, self.rows(self.every)) for name in self._candidates}

    def _best(self, merit: Callable[[Members], float]) -> list[Members]:
        """Where there are too many panels to try, the best few of each size grow by one member at a time."""
        if not self.searches:
            return heapq.nlargest(_KEPT, itertools.combinations(self._candidates, self._size), key=merit)
        best: list[Members] = [()]
        for _ in range(self._size):
            grown = {
                tuple(name for name in self._candidates if name in (*members, added)): None
                for members in best
                for added in self._candidates
                if added not in members
            }
            best = heapq.nlargest(_KEPT, grown, key=merit)
        return best

    def _trial(self, members: Members, splits: Sequence[Split], liars: Liars | None = None) -> Trial:
        """Without `liars`, the worst-placed members are those who do most harm on these very cases."""
        ballots = self._ballots

        def over(score: Callable[[Reputation, Rows], Numbers]) -> Numbers:
            return np.concatenate([score(fit, rows) for fit, rows in splits])

        def turned(liar: str) -> Numbers:
            rest = [name for name in members if name != liar]
            return over(
                lambda fit, rows: ballots.right(fit.weights(rest), rows) if rest else np.zeros(len(rows))
            )

        def unnoticed(liar: str) -> Numbers:
            return over(lambda fit, rows: ballots.right(fit.weights(members), rows, liar))

        def paid(prices: dict[str, Numbers] | None, fit: Reputation, rows: Rows) -> Numbers:
            asked = ballots.asked(fit.weights(members), rows)
            return np.asarray(sum(asked[name] * (prices[name][rows] if prices else 1.0) for name in members))

        liars = liars or Liars(
            turned=min(members, key=lambda name: turned(name).sum()),
            unnoticed=min(members, key=lambda name: unnoticed(name).sum()),
        )
        scores = Scores(
            right=over(lambda fit, rows: ballots.right(fit.weights(members), rows)),
            plain=over(lambda _, rows: ballots.right(dict.fromkeys(members, 1), rows)),
            turned=turned(liars.turned),
            unnoticed=unnoticed(liars.unnoticed),
            calls=over(functools.partial(paid, None)),
            cost=over(functools.partial(paid, ballots.costs)),
        )
        return Trial(members, liars, scores)
