"""Recomputing beliefs, choices and weighted votes from the stored evaluations and feedback."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypedDict

from beacof._analysis.parts import Part, parts_of, stored_parts
from beacof._analysis.results import StoredRun
from beacof._calls.keys import EpisodeKey
from beacof._scenario.records import Memory, Record
from beacof._store.store import Store
from beacof._trust.memory import MEMORIES, CarriedBeliefs, WeightedVote
from beacof._trust.replay import Difference, Replay, between, of_states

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


def audit_run(run: StoredRun) -> Audit:
    with Store.open(run.path) as store:

        def parts(record: Record) -> Iterable[Part]:
            key = EpisodeKey(store.position_of(record.case) or 0, record.arm, record.repeat)
            return stored_parts(store, key, record)

        return audit(run.episodes(), parts)


def audit(records: Iterable[Record], parts: Callable[[Record], Iterable[Part]] = parts_of) -> Audit:
    episodes, values, own_rule, largest, where = 0, 0, 0, 0.0, None
    memories: dict[tuple[str, int], WeightedVote | CarriedBeliefs] = {}
    for record in records:
        if record.status != "done":
            continue
        before = values
        for what, gap in _checked(record, parts(record), memories):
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
    record: Record, parts: Iterable[Part], memories: dict[tuple[str, int], WeightedVote | CarriedBeliefs]
) -> Iterator[Difference]:
    try:
        replay = None
        for expected, part in enumerate(parts, 1):
            if part.meeting and part.meeting.number != expected:
                yield Difference(f"encounter {expected}, which is missing", 1.0)
                return
            if part.mechanism:
                replay = replay or Replay(part.mechanism)
                where = f", encounter {expected}" if part.meeting else ""
                yield from (Difference(what + where, size) for what, size in replay.check(part.events))
            elif record.course:
                yield Difference("a population that has no start", 1.0)
        if record.memory:
            memory = memories.setdefault((record.arm, record.repeat), MEMORIES[record.memory.kind]())
            yield from _from_earlier_cases(record, record.memory, memory)
            memory.learn(record, record.memory)
    except (LookupError, ValueError, TypeError):
        yield Difference("a record that is incomplete or out of range", 1.0)


def _from_earlier_cases(
    record: Record, place: Memory, memory: WeightedVote | CarriedBeliefs
) -> Iterator[Difference]:
    """What the record has from them, against what they passed on."""
    if isinstance(memory, WeightedVote):
        weights, answer, confidence = memory.vote(record, place)
        yield from between("a weight in the vote", weights, place.weights)
        yield Difference("the weighted vote", float(answer != record.outcome["answer"]))
        yield Difference(
            "the vote's confidence", abs((confidence or 0) - (record.outcome["confidence"] or 0))
        )
    elif record.mechanism and record.mechanism.inherited:
        seated = record.mechanism.observers.keys()
        kept = {(prior.observer, prior.subject): prior for prior in record.mechanism.inherited.priors}
        for prior in (one for one in memory.priors() if {one.observer, one.subject} <= seated):
            what = f"{prior.observer}'s prior about {prior.subject}"
            yield from of_states(what, prior, kept.pop((prior.observer, prior.subject)))
        if kept:
            yield Difference("a prior that no earlier case passed on", 1.0)
