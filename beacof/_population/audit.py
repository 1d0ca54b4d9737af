"""Recomputing a population's beliefs, best responses and payoffs from its stored encounters."""

from collections.abc import Iterable, Iterator, Mapping

from beacof._population.society import trust_in
from beacof._population.telling import steps_of
from beacof._scenario.population_events import Chose, EncounterRecord, Learnt, Paid, Start
from beacof._theory.belief import Belief
from beacof._theory.matrix_game import RELIABLE, UNRELIABLE, expected_payoffs, heeding

Gap = tuple[str, float]


def gaps_in(start: Start, meetings: Iterable[EncounterRecord]) -> Iterator[Gap]:
    """By `Belief.update`, as for a debate, and not by the arrays that the run used."""
    prior = Belief.prior(start.dimensions, start.prior_mean, start.prior_precision)
    held: dict[tuple[int, int], Belief] = {}
    for expected, meeting in enumerate(meetings, 1):
        if meeting.number != expected:
            yield f"encounter {expected}, which is missing", 1.0
            return
        steps = steps_of(meeting)
        for step in steps:
            edge = step.person, meeting.other(step.person)
            belief, what = held.get(edge, prior), f"{start.names[step.person]} in encounter {meeting.number}"
            if isinstance(step, Learnt):
                held[edge] = belief = belief.update(step.scores, step.confidence, start.forgetting)
                pairs = zip([*belief.mean, *belief.precision], [*step.mean, *step.precision], strict=True)
                yield from ((f"the belief of {what}", abs(float(own) - kept)) for own, kept in pairs)
            elif isinstance(step, Chose):
                payoffs = _expected(start, belief, step.heeding)
                yield from (
                    (f"the choice of {what}", abs(payoffs[key] - step.expected[key])) for key in payoffs
                )
                yield f"the choice of {what}", max(payoffs.values()) - payoffs[step.action]
        paid = [step for step in steps if isinstance(step, Paid)]
        for first, second in zip(paid[::2], paid[1::2], strict=True):
            for own, theirs in ((first, second), (second, first)):
                gap = abs(start.game[own.action][theirs.action] - own.payoff)
                yield f"the payoff of {start.names[own.person]} in encounter {meeting.number}", gap


def _expected(start: Start, belief: Belief, heeds: bool) -> Mapping[str, float]:
    means = belief.mean.tolist()
    if not heeds:
        return expected_payoffs(start.game, dict(zip(start.game, means[-len(start.game) :], strict=True)))
    trust = trust_in(start, means)
    return expected_payoffs(heeding(start.caution), {RELIABLE: trust, UNRELIABLE: 1 - trust})
