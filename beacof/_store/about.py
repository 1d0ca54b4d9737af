"""The small facts that a run keeps about itself and about each episode."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import Literal, Self

import attrs

from beacof._calls.usage import Usage
from beacof._json import OPTIONAL, to_json
from beacof._scenario.case import Case
from beacof._scenario.records import Record


@attrs.frozen(kw_only=True)
class About:
    version: str
    """Of the beacof that began the run."""
    created: str
    command: str
    ranges: dict[str, tuple[float | None, float | None]]
    """Of the metrics. JSON stores infinity as None."""
    descriptions: dict[str, str] = attrs.field(factory=dict, metadata=OPTIONAL)
    """Of the metrics, by name or by a pattern of names."""
    models: list[str]
    synthetic: list[str]
    recorded: list[str] = attrs.field(factory=list, metadata=OPTIONAL)
    unit: Literal["case", "repeat"] = "case"


@attrs.frozen(kw_only=True)
class Digest:
    """What a summary needs of an episode."""

    case: str
    metrics: dict[str, float]
    usage: Usage
    notes: tuple[str, ...]
    error: str | None
    missing: dict[str, int] = attrs.field(factory=dict, metadata=OPTIONAL)
    memory: bool = attrs.field(default=False, metadata=OPTIONAL)
    revealed: bool = attrs.field(default=False, metadata=OPTIONAL)
    """Whether the memory was told the gold answer."""
    evaluations: tuple[float, ...] = ()
    """The mean score of each."""
    verdicts: dict[str, int] = attrs.field(factory=dict, metadata=OPTIONAL)
    """How many sentences the evaluator gave each, apart from quotations that matching had verified."""

    @classmethod
    def of(cls, record: Record) -> Self:
        scored = (turn.evaluation.scores.values() for turn in record.turns if turn.evaluation)
        claims = (claim for turn in record.turns if turn.evaluation for claim in turn.evaluation.claims)
        return cls(
            verdicts=Counter(claim.verdict for claim in claims if claim.quotation != "verified"),
            case=record.case,
            metrics=record.metrics,
            usage=record.usage,
            notes=record.notes,
            error=record.error,
            missing=record.missing,
            memory=bool(record.memory and not record.memory.inert),
            revealed=bool(record.memory and record.memory.revealed is not None),
            evaluations=tuple(round(sum(scores) / len(scores), 4) for scores in scored if scores),
        )


def cases_hash(cases: Sequence[Case]) -> str:
    return hashlib.sha256(to_json(cases)).hexdigest()
