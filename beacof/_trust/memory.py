"""What an arm remembers from one case to the next. It is learnt from records alone, so it can be rebuilt."""

from collections.abc import Callable, Mapping

import attrs

from beacof._events.mechanism import BeliefState
from beacof._scenario.records import Memory, Record
from beacof._seeds import generator
from beacof._theory.belief import Belief
from beacof._theory.reputation import Reputation

TRACK_RECORD = "track_record"


def _answers(record: Record) -> dict[str, str | None]:
    return {turn.speaker: turn.answer for turn in record.turns if turn.is_speech}


class WeightedVote:
    """The protocol `reputation`."""

    def __init__(self) -> None:
        self._reputation: Reputation | None = None

    def _of(self, members: Mapping[str, object]) -> Reputation:
        return self._reputation.joined_by(members) if self._reputation else Reputation.prior(members)

    def vote(
        self, record: Record, place: Memory, note: Callable[[str], object] = str
    ) -> tuple[dict[str, float], str | None, float | None]:
        """The members' weights, the answer with most weight, and the chance that it is right."""
        reputation = self._of(votes := _answers(record))
        weights = reputation.weights(votes)
        answer = reputation.vote(votes, generator(place.seed, "vote"), note=note)
        return weights, answer, None if answer is None else reputation.chances(votes, place.options)[answer]

    def learn(self, record: Record, place: Memory) -> None:
        if place.revealed is not None:
            votes = _answers(record)
            self._reputation = self._of(votes).learn(votes, place.options, place.revealed, place.forgetting)


class CarriedBeliefs:
    """The setting `carry`. Agents are known by name, and one that sits a case out is remembered."""

    def __init__(self) -> None:
        self._held: dict[tuple[str, str], BeliefState] = {}

    def priors(self) -> tuple[BeliefState, ...]:
        return tuple(self._held.values())

    def learn(self, record: Record, place: Memory) -> None:
        if place.late or not record.mechanism:
            return
        answers = _answers(record)
        last = {(state.observer, state.subject): state for state in (*record.beliefs, *record.mechanism.own)}
        for pair, state in last.items():
            if place.revealed is not None and (answer := answers.get(state.subject)) is not None:
                state = _tracked(state, answer == place.revealed, place.forgetting)
            self._held[pair] = attrs.evolve(state, round=0)


def _tracked(state: BeliefState, right: bool, forgetting: float) -> BeliefState:
    before = Belief([TRACK_RECORD], [state.mean[TRACK_RECORD]], [state.precision[TRACK_RECORD]])
    after = before.update([right], [1], forgetting)
    return attrs.evolve(
        state,
        mean=state.mean | {TRACK_RECORD: after.mean.item()},
        precision=state.precision | {TRACK_RECORD: after.precision.item()},
    )


MEMORIES: Mapping[str, type[WeightedVote | CarriedBeliefs]] = {
    "reputation": WeightedVote,
    "carry": CarriedBeliefs,
}
