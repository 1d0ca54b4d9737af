"""A stored run's open answers, brought to today's normal form so that they compare with new ones."""

from typing import Any

import attrs

from beacof._data.open_answers import OpenAnswer, normal
from beacof._scenario.case import Case
from beacof._scenario.records import Record


def renormalised_case(case: Case) -> Case:
    if not case.open_answer or case.options:
        return case
    return attrs.evolve(case, gold=_again(case.gold, case.open_answer))


def renormalised_record(record: Record, case: Case) -> Record:
    if not (kind := case.open_answer) or case.options:
        return record
    memory = record.memory
    return attrs.evolve(
        record,
        turns=tuple(attrs.evolve(turn, answer=_again(turn.answer, kind)) for turn in record.turns),
        outcome={key: _again(one, kind) if key == "answer" else one for key, one in record.outcome.items()},
        setup={key: _again(one, kind) if key == "target" else one for key, one in record.setup.items()},
        memory=memory and attrs.evolve(memory, revealed=_again(memory.revealed, kind)),
    )


def _again(answer: Any, kind: OpenAnswer) -> Any:
    if isinstance(answer, list):
        return [_again(one, kind) for one in answer]
    return normal(answer, kind) or answer if isinstance(answer, str) else answer
