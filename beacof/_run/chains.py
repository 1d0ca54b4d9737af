"""Keeping the episodes of an arm that has a memory in the order of their cases, whichever finishes first."""

import collections
from collections.abc import Iterator
from typing import Any

import anyio
import attrs

from beacof._errors import StopRun
from beacof._events.mechanism import Inheritance
from beacof._scenario.case import Case
from beacof._scenario.profile import MemoryRule
from beacof._scenario.records import Memory, Record
from beacof._scenario.scenario import Scenario
from beacof._scenario.study import Job, Study
from beacof._theory.voting import TIED
from beacof._trust.memory import MEMORIES, TRACK_RECORD, CarriedBeliefs, WeightedVote


@attrs.define(eq=False)
class Link:
    """A job on its way to the store."""

    job: Job
    sequence: int
    failures: int
    record: Record | None = None
    stored: Record | None = None
    """Its record, if an earlier sitting finished it."""
    reason: str = ""
    """Why it failed, in the words that like failures share."""
    late: bool = False
    turn: anyio.Event | None = None


def _gold_for(case: Case, record: Record) -> str | None:
    """Of several open answers that count as right, the one that was given most often."""
    if case.open_answer and isinstance(case.gold, list):
        return str(max(case.gold, key=[turn.answer for turn in record.turns].count))
    return (
        case.gold if isinstance(case.gold, str) and (case.open_answer or case.gold in case.options) else None
    )


class Chain:
    """One arm and repeat. Under `reputation` only decisions wait their turn; under `carry` episodes do."""

    def __init__(self, rule: MemoryRule, study: Study[Any]) -> None:
        self._rule, self._study, self._memory = rule, study, MEMORIES[rule.kind]()
        graded = any(
            case.gold and (case.open_answer or (isinstance(case.gold, str) and case.options))
            for case in study.cases
        )
        self._fixed = (TRACK_RECORD,) if graded and rule.feedback else ()
        self._waiting: collections.deque[Link] = collections.deque()
        self._position = -1

    def add(self, link: Link) -> None:
        if (key := link.job.key).position <= self._position:
            raise StopRun(f"The arm {key.arm} has a memory, so `conduct` must play its cases in their order.")
        self._position = key.position
        self._waiting.append(link)

    async def hand_down(self, link: Link) -> None:
        """Give the job what it inherits, once that is known."""
        if isinstance(self._memory, CarriedBeliefs):
            if self._waiting[0] is not link:
                link.turn = anyio.Event()
                await link.turn.wait()
            link.job = attrs.evolve(link.job, inherited=Inheritance(self._memory.priors(), self._fixed))

    def decided(self) -> Iterator[tuple[Link, Record]]:
        """The episodes whose turn has come. Call `learn` with each before taking the next."""
        while self._waiting and (record := self._waiting[0].record):
            link = self._waiting.popleft()
            yield link, record if record.error else self._decide(link, record)
        if self._waiting and (turn := self._waiting[0].turn):
            turn.set()

    def _decide(self, link: Link, record: Record) -> Record:
        """A stored vote is weighed again, since a case before it may have failed then and be done now."""
        case, repeat = link.job.case, link.job.key.repeat
        draws = self._study.rng("feedback", case.id, repeat)
        told = draws.random() < self._rule.feedback
        place = record.memory or Memory(
            kind=self._rule.kind,
            forgetting=self._rule.forgetting,
            options=tuple(case.options),
            revealed=_gold_for(case, record) if told else None,
            seed=str(draws.getrandbits(63)),
            late=link.late,
            inert=self._rule.inert,
        )
        if not isinstance(self._memory, WeightedVote):
            return attrs.evolve(record, memory=place)
        notes = set(record.notes) - {TIED}
        weights, answer, confidence = self._memory.vote(record, place, notes.add)
        outcome = record.outcome | {"answer": answer, "confidence": confidence}
        return attrs.evolve(
            record, outcome=outcome, notes=tuple(sorted(notes)), memory=attrs.evolve(place, weights=weights)
        )

    def learn(self, record: Record) -> None:
        if record.memory and not record.error:
            self._memory.learn(record, record.memory)


class Chains:
    def __init__(self, scenario: Scenario[Any], study: Study[Any]) -> None:
        self._scenario, self._study = scenario, study
        self._chains: dict[tuple[str, int], Chain | None] = {}

    def of(self, job: Job) -> Chain | None:
        """None for an arm without a memory."""
        if (key := (job.key.arm, job.key.repeat)) not in self._chains:
            rule = self._scenario.arm_profile(self._study, job.settings).memory
            self._chains[key] = Chain(rule, self._study) if rule else None
        return self._chains[key]
