"""What every candidate answered to every case, and what any weighted vote among them would have given."""

from collections.abc import Mapping
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from beacof import Reputation, Study

Numbers = NDArray[np.float64]
Rows = NDArray[np.intp]
"""Positions of cases."""
_TIE = 1e-12


@attrs.frozen(eq=False)
class Ballots:
    """Options are numbered within their case, and -1 is an abstention."""

    ids: list[str]
    labelled: list[tuple[dict[str, str | None], list[str], str]]
    """Each case as `Reputation.fit` takes it."""
    votes: dict[str, Rows]
    golds: Rows
    lies: Rows
    """The wrong option that a member who has turned gives."""
    costs: dict[str, Numbers] | None
    """None unless every price is known and some are paid."""

    @classmethod
    def of(cls, study: Study[Any]) -> Self:
        """From the cases on which no candidate's episode failed."""
        done = {(one.case, one.arm): one for one in study.records() if one.status == "done"}
        cases = [case for case in study.cases if all((case.id, model) in done for model in study.models)]
        records = {model: [done[case.id, model] for case in cases] for model in study.models}
        said = [{model: done[case.id, model].outcome["answer"] for model in records} for case in cases]
        # An open question's options are whatever was said, the gold, and one more for a liar.
        offered = [
            [*case.options] or [*dict.fromkeys(filter(None, [*votes.values(), case.gold])), ""]
            for case, votes in zip(cases, said, strict=True)
        ]
        places = [{None: -1} | {key: place for place, key in enumerate(keys)} for keys in offered]
        lies = [
            study.rng("lie", case.id).choice([key for key in keys if key != case.gold])
            for case, keys in zip(cases, offered, strict=True)
        ]
        costs = {model: np.array([one.usage.cost for one in own], float) for model, own in records.items()}

        def numbered(keys: list[Any]) -> Rows:
            return np.array([place[key] for place, key in zip(places, keys, strict=True)], np.intp)

        return cls(
            ids=[case.id for case in cases],
            labelled=[(votes, [*case.options], case.gold) for votes, case in zip(said, cases, strict=True)],
            votes={model: numbered([votes[model] for votes in said]) for model in records},
            golds=numbered([case.gold for case in cases]),
            lies=numbered(lies),
            costs=costs if np.sum([*costs.values()]) > 0 else None,
        )

    def fit(self, members: tuple[str, ...], rows: Rows) -> Reputation:
        cases = (self.labelled[row] for row in rows)
        own = (({name: votes[name] for name in members}, keys, gold) for votes, keys, gold in cases)
        return Reputation.fit(members, own)

    def right(self, weights: Mapping[str, float], rows: Rows, liar: str | None = None) -> Numbers:
        """For each case, whether the vote is right. A tie earns its chance."""
        tally = self._running(weights, rows, liar)[-1]
        top = tally.max(axis=1, keepdims=True)
        leading = (tally >= top - _TIE) & (top > 0)
        scores: Numbers = leading[np.arange(len(rows)), self.golds[rows]] / leading.sum(axis=1).clip(1)
        return scores

    def asked(self, weights: Mapping[str, float], rows: Rows) -> dict[str, NDArray[np.bool_]]:
        """On which cases a `Panel` asks each member: heaviest first, until the answer is settled."""
        ordered = dict(sorted(weights.items(), key=lambda item: -item[1]))
        tallies = np.sort(self._running(ordered, rows), axis=2)
        asked, rest, needed = {}, sum(ordered.values()), np.ones(len(rows), bool)
        for (name, weight), tally in zip(ordered.items(), tallies, strict=True):
            asked[name], rest = needed, rest - weight
            needed = needed & (tally[:, -1] - tally[:, -2] - rest <= _TIE)
        return asked

    def _running(self, weights: Mapping[str, float], rows: Rows, liar: str | None = None) -> Numbers:
        """The weight behind each option of each case, after each member in turn."""
        votes = np.array([(self.lies if name == liar else self.votes[name])[rows] for name in weights])
        options = np.arange(max(votes.max(), self.golds.max(), 1) + 1)
        cast = (votes[:, :, None] == options) * np.array([*weights.values()])[:, None, None]
        return np.cumsum(cast, axis=0, dtype=np.float64)
