"""Reading a member's answer and its words. Every protocol reads them here, so that no arm gains by it."""

import contextlib
from typing import Any, NamedTuple

from beacof._calls.fields import Field, open_answer
from beacof._calls.parse import looks_like_json, read_fields
from beacof._calls.text import Unreadable, visible
from beacof._scenario.case import CaseView

_WORDS = ("speech", "reason", "reasoning", "explanation", "rationale")


class Said(NamedTuple):
    words: str
    answer: str | None
    confidence: float | None
    flaw: str | None
    """Why it has no answer."""


def answer_field(case: CaseView) -> Field:
    return (
        open_answer(case.open_answer) if case.open_answer and not case.options else Field.choice(case.options)
    )


def read_said(reply: str, answer: Field, cut: bool) -> Said:
    """As much as can be read of a reply, whether or not it has the form that was asked for."""

    def part(name: str, field: Field) -> Any:
        return read_fields(reply, Field.group({name: field}), cut)[name]

    def optional(name: str, field: Field) -> Any:
        with contextlib.suppress(Unreadable):
            return part(name, field)

    words = text = visible(reply)
    if looks_like_json(text):
        words = next(filter(None, (optional(name, Field.text()) for name in _WORDS)), "")
    confidence = optional("confidence", Field.number(0, 1)) if "confidence" in text.lower() else None
    try:
        return Said(words, part("answer", answer), confidence, None)
    except Unreadable as problem:
        return Said(words, None, confidence, str(problem))
