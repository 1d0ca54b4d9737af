"""Cases, and the part of a case that an episode may see."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs

from beacof._calls.sentences import sentences
from beacof._data.open_answers import OpenAnswer
from beacof._data.questions.item import Item
from beacof._data.values import letters
from beacof._json import OPTIONAL


def _options(options: Mapping[str, str] | Sequence[str]) -> Mapping[str, str]:
    return dict(options if isinstance(options, Mapping) else zip(letters(), options, strict=False))


@attrs.frozen
class CaseView:
    """A case without its gold answer. Prompts are built from this alone."""

    id: str
    text: str
    options: Mapping[str, str]
    data: Mapping[str, Any]
    open_answer: OpenAnswer | None = None


@attrs.frozen
class Case:
    """One question or situation. `data` and `gold` may hold anything that JSON can."""

    text: str = attrs.field(validator=attrs.validators.instance_of(str))
    id: str = attrs.field(default="", kw_only=True, converter=str)
    """By default its position, from 1."""
    options: Mapping[str, str] = attrs.field(factory=dict, kw_only=True, converter=_options)
    """Answers to choose from, by key. A list is lettered A, B, C, and after Z, AA and AB."""
    data: Mapping[str, Any] = attrs.field(factory=dict, kw_only=True)
    gold: Any = attrs.field(default=None, kw_only=True)
    """What scoring compares with: an option's key, or values by field. Episodes never see it."""
    open_answer: OpenAnswer | None = attrs.field(
        default=None,
        kw_only=True,
        validator=attrs.validators.in_([None, "number", "text"]),
        metadata=OPTIONAL,
    )
    """Without options, "number" or "text" has agents give an answer of that kind."""

    @classmethod
    def of(cls, item: Item) -> Self:
        """A question from `read_items`."""
        data = {"has_passage": True} if item.passage else {}
        return cls(
            item.text,
            id=item.id,
            options=item.options,
            data=data,
            gold=item.gold,
            open_answer=item.open_answer,
        )


def view_of(case: Case) -> CaseView:
    return CaseView(case.id, case.text, case.options, case.data, case.open_answer)


def answerable(case: Case | CaseView) -> bool:
    """Whether speeches about it carry an answer."""
    return bool(case.options or case.open_answer)


def answer_in_words(case: Case | CaseView, answer: str | None) -> str:
    """An option's key with its text, as in `B (the lake road)`."""
    text = case.options.get(answer or "", answer)
    return answer or "" if text == answer else f"{answer} ({text})"


def question_of(case: CaseView) -> str:
    """Its last sentence that asks something, if it has one."""
    return next((one for one in reversed(sentences(case.text)) if one.endswith(("?", "？"))), "")


def is_right(answer: str | None, gold: Any) -> bool:
    """A list holds the open answers that count as right."""
    return bool(answer == gold or (isinstance(gold, list) and answer in gold))
