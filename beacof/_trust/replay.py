"""Recomputing an episode's beliefs, choices and payoffs from its events."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from beacof._events.kinds import BeliefUpdate, BestResponse, Event, Evidence, Payoff, StrategyChoice
from beacof._events.mechanism import BeliefState, Mechanism, Start
from beacof._seeds import generator
from beacof._theory.policies import COMPUTED
from beacof._theory.utilities import RoundUtilities
from beacof._trust.beliefs import Beliefs
from beacof._trust.responses import advantages, payoff_of, worth_of_actions, worth_of_heeding


class Difference(NamedTuple):
    """Between a stored value and the same value recomputed."""

    what: str
    size: float


class Replay:
    """It takes an episode's events in their order, all at once or a part at a time."""

    def __init__(self, mechanism: Mechanism | Start) -> None:
        self._mechanism, self._beliefs = mechanism, Beliefs.prior(mechanism)
        # A user's belief rule is not stored, so its beliefs are taken as given.
        self._own_rule = isinstance(mechanism, Mechanism) and bool(mechanism.belief_rule)
        self._pending: list[Evidence] = []

    def check(self, events: Iterable[Event]) -> Iterator[Difference]:
        mechanism = self._mechanism
        for _, alike in itertools.groupby(events, lambda event: (type(event), event.round)):
            choices = []
            for event in alike:
                match event:
                    case Evidence() if not self._own_rule:
                        self._pending.append(event)
                    case BeliefUpdate() if not self._own_rule:
                        yield from self._updated(event)
                    case StrategyChoice():
                        choices.append(event)
                    case BestResponse() if isinstance(mechanism, Start):
                        yield from self._responded(mechanism, event)
                    case Payoff() if isinstance(mechanism, Start):
                        due = payoff_of(mechanism, event.action, event.against)
                        yield Difference(_of("payoff", event), abs(due - event.payoff))
            if choices and isinstance(mechanism, Mechanism):
                yield from self._chosen(mechanism, choices)
        if any(name != one.subject for one in self._pending for name in one.audience):
            yield Difference("an evaluation that no belief reflects", 1.0)

    def _updated(self, update: BeliefUpdate) -> Iterator[Difference]:
        due = [one for one in self._pending if one.round <= update.round]
        self._pending = [one for one in self._pending if one.round > update.round]
        for one in due:
            self._beliefs.take(one)
        moved = {(name, one.subject) for one in due for name in one.audience if name != one.subject}
        if moved - {(state.observer, state.subject) for state in update.states}:
            yield Difference("an evaluation that no belief reflects", 1.0)
        for state in update.states:
            what = f"{state.observer}'s belief about {state.subject} in round {update.round}"
            yield from of_states(
                what, self._beliefs.state(update.round, state.observer, state.subject), state
            )

    def _responded(self, start: Start, event: BestResponse) -> Iterator[Difference]:
        means = [self._beliefs.held(event.author, subject)[0] for subject in event.subjects]
        worth = worth_of_heeding(start, means[0]) if event.heeding else worth_of_actions(start, means)
        yield from between(_of("choice", event), worth, event.expected)
        yield Difference(_of("choice", event), max(worth.values()) - worth[event.action])

    def _chosen(self, mechanism: Mechanism, choices: Sequence[StrategyChoice]) -> Iterator[Difference]:
        playing = {one.author for one in choices}
        peers = {name: [one for one in mechanism.observers[name].hears if one in playing] for name in playing}
        believed = {
            one.author: one.advantages
            if self._own_rule
            else advantages(self._beliefs, one.author, peers[one.author])
            for one in choices
        }
        computed = RoundUtilities.of(
            mechanism.game,
            believed,
            {one.author: one.payoffs for one in choices},
            {one.author: one.forecast for one in choices},
            mechanism.choice_temperature if mechanism.forecast == "equilibrium" else None,
        )
        played = {one.author: one.strategy for one in choices}
        for one in choices:
            name, what = one.author, _of("choice", one)
            utilities, hindsight = computed.utilities(name), computed.hindsight(name, played)
            yield from between(what, utilities, one.expected_utilities)
            yield from between(what, computed.advantages[name], one.advantages)
            yield from between(what, computed.forecasts[name], one.forecast)
            for own, stored in zip(hindsight, (one.regret, one.epsilon, one.brier), strict=True):
                yield Difference(what, abs(own - stored))
            if rule := COMPUTED.get(mechanism.policy):
                rng = generator(mechanism.seed, "choice", one.round, name)
                yield Difference(
                    what, float(rule(utilities, rng, mechanism.choice_temperature) != one.strategy)
                )


def _of(noun: str, event: Event) -> str:
    return f"{event.author}'s {noun} in round {event.round}"


def of_states(what: str, computed: BeliefState, stored: BeliefState) -> Iterator[Difference]:
    yield from between(what, computed.mean, stored.mean)
    yield from between(what, computed.precision, stored.precision)


def between(what: str, computed: Mapping[Any, float], stored: Mapping[Any, float]) -> Iterator[Difference]:
    return (Difference(what, abs(value - stored[key])) for key, value in computed.items())
