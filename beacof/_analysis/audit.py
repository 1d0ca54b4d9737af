"""Recomputing beliefs, choices and weighted votes from the stored evaluations and feedback."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypedDict

from beacof._analysis.results import Results
from beacof._calls.keys import EpisodeKey
from beacof._debate.memory import MEMORIES, CarriedBeliefs, WeightedVote
from beacof._population.audit import Gap, gaps_in
from beacof._scenario.records import BeliefState, Mechanism, Memory, Record, Turn, belief_states
from beacof._seeds import generator
from beacof._store.store import Store
from beacof._theory.network import BeliefNetwork
from beacof._theory.policies import COMPUTED
from beacof._theory.utilities import RoundUtilities

TOLERANCE = 1e-9


class Audit(TypedDict):
    """How many values were recomputed, the largest difference, and where it is."""

    ok: bool
    episodes: int
    values: int
    max_difference: float
    where: str | None
    own_rule: int
    """How many of the episodes had a user's belief rule, so that only their choices were recomputed."""


def audit_run(run: Results) -> Audit:
    with Store.open(run.path) as store:

        def of_population(record: Record) -> Iterable[Gap]:
            key = EpisodeKey(store.position_of(record.case) or 0, record.arm, record.repeat)
            if start := store.events.start(key):
                return gaps_in(start, store.events.meetings(key))
            return [("a population that has no start", 1.0)] if record.course else []

        return audit(run.episodes(), of_population)


def audit(
    records: Iterable[Record], of_population: Callable[[Record], Iterable[Gap]] = lambda _: ()
) -> Audit:
    episodes, values, own_rule, largest, where = 0, 0, 0, 0.0, None
    memories: dict[tuple[str, int], WeightedVote | CarriedBeliefs] = {}
    for record in records:
        if record.status != "done":
            continue
        before = values
        for what, gap in _checked(record, memories, of_population):
            values += 1
            if gap > largest:
                largest, where = gap, f"case {record.case}, arm {record.arm}, repeat {record.repeat}: {what}"
        episodes += bool(record.mechanism or record.memory or values > before)
        own_rule += bool(record.mechanism and record.mechanism.belief_rule)
    return Audit(
        ok=largest <= TOLERANCE,
        episodes=episodes,
        values=values,
        max_difference=largest,
        where=where,
        own_rule=own_rule,
    )


def _checked(
    record: Record,
    memories: dict[tuple[str, int], WeightedVote | CarriedBeliefs],
    of_population: Callable[[Record], Iterable[Gap]],
) -> Iterator[Gap]:
    try:
        yield from _gaps(record, record.mechanism) if record.mechanism else of_population(record)
        if record.memory:
            memory = memories.setdefault((record.arm, record.repeat), MEMORIES[record.memory.kind]())
            yield from _memory_gaps(record, record.memory, memory)
            memory.learn(record, record.memory)
    except (KeyError, ValueError):
        yield "a record that is incomplete or out of range", 1.0


def _memory_gaps(record: Record, place: Memory, memory: WeightedVote | CarriedBeliefs) -> Iterator[Gap]:
    """What the record has from earlier cases, against what they passed on."""
    if isinstance(memory, WeightedVote):
        weights, answer, confidence = memory.vote(record, place)
        yield from _between("a weight in the vote", weights, place.weights)
        yield "the weighted vote", float(answer != record.outcome["answer"])
        yield "the vote's confidence", abs((confidence or 0) - (record.outcome["confidence"] or 0))
    elif record.mechanism and record.mechanism.inherited:
        seated = record.mechanism.observers.keys()
        kept = {(prior.observer, prior.subject): prior for prior in record.mechanism.inherited.priors}
        for prior in (one for one in memory.priors() if {one.observer, one.subject} <= seated):
            what = f"{prior.observer}'s prior about {prior.subject}"
            yield from _state_gaps(what, prior, kept.pop((prior.observer, prior.subject)))
        if kept:
            yield "a prior that no earlier case passed on", 1.0


def _state_gaps(what: str, computed: BeliefState, stored: BeliefState) -> Iterator[Gap]:
    yield from _between(what, computed.mean, stored.mean)
    yield from _between(what, computed.precision, stored.precision)


def _gaps(record: Record, mechanism: Mechanism) -> Iterator[Gap]:
    network = mechanism.prior()
    stored = {(state.round, state.observer, state.subject): state for state in record.beliefs}
    chosen = [turn for turn in (*record.turns, *mechanism.unspoken) if turn.payoffs]
    evidence = [turn for turn in record.turns if turn.evaluation]
    updates = {state.round for state in record.beliefs}
    for round in sorted(updates | {turn.round for turn in chosen}):
        if turns := [turn for turn in chosen if turn.round == round]:
            yield from _choice_gaps(mechanism, network, turns)
        if round not in updates or mechanism.belief_rule:
            continue
        network = network.after(
            (t.speaker, t.evaluation) for t in evidence if t.evaluation and t.round <= round
        )
        evidence = [turn for turn in evidence if turn.round > round]
        for state in belief_states(network, round):
            kept = stored.pop((round, state.observer, state.subject))
            what = f"{state.observer}'s belief about {state.subject} in round {round}"
            yield from _state_gaps(what, state, kept)
    if mechanism.belief_rule:
        return
    for state, kept in zip(belief_states(network, 0, own=True), mechanism.own, strict=False):
        yield from _state_gaps(f"{state.observer}'s belief about itself", state, kept)
    if stored or len(record.beliefs) != len(updates) * len(belief_states(network, 0)):
        yield "a belief with no turn behind it", 1.0
    if evidence and belief_states(network, 0):
        yield "an evaluation that no belief reflects", 1.0


def _choice_gaps(mechanism: Mechanism, network: BeliefNetwork, turns: list[Turn]) -> Iterator[Gap]:
    payoffs = {turn.speaker: turn.payoffs or {} for turn in turns}
    forecasts = {turn.speaker: turn.forecast or {} for turn in turns}
    played = {turn.speaker: turn.strategy for turn in turns if turn.strategy}
    temperature = mechanism.choice_temperature if mechanism.forecast == "equilibrium" else None
    # A user's belief rule is not stored, so its beliefs are taken as given.
    advantages = {
        turn.speaker: (turn.advantages or {}) if mechanism.belief_rule else network.advantages(turn.speaker)
        for turn in turns
    }
    computed = RoundUtilities.of(mechanism.game, advantages, payoffs, forecasts, temperature)
    for turn in turns:
        name, what = turn.speaker, f"{turn.speaker}'s choice in round {turn.round}"
        utilities, hindsight = computed.utilities(name), computed.hindsight(name, played)
        yield from _between(what, utilities, turn.expected_utilities or {})
        yield from _between(what, computed.advantages[name], turn.advantages or {})
        yield from _between(what, computed.forecasts[name], forecasts[name])
        yield from _between(what, hindsight, {key: getattr(turn, key) or 0.0 for key in hindsight})
        if rule := COMPUTED.get(mechanism.policy):
            rng = generator(mechanism.seed, "choice", turn.round, name)
            yield what, float(rule(utilities, rng, mechanism.choice_temperature) != turn.strategy)


def _between(what: str, computed: Mapping[Any, float], stored: Mapping[Any, float]) -> Iterator[Gap]:
    return ((what, abs(value - stored[key])) for key, value in computed.items())
