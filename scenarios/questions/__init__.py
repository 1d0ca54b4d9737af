"""A neutral panel answers any file of questions."""

import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
from attrs.validators import ge, le, optional

from beacof import Agent, Case, Debate, DebateSettings, Episode, InputError, Item, Study, read_items
from scenarios.arms import plays

_ROLE = "Give your best answer and your reason."
_FOR_TWO = ("camel", "mad")
_SEATLESS = ("single", "vote", "reputation", "constant")


def read_questions(path: Path, *, graded: bool = False) -> list[Case]:
    """If `graded`, only the questions that have exactly one right answer."""
    cases = usable(read_items(path, graded=graded), _with_one_gold if graded else Case.of)
    if 2 * sum(case.open_answer == "number" for case in cases) > len(cases):
        return cases
    # Among questions of other kinds, one whose answer is a number is more likely about a year than a sum.
    return [
        attrs.evolve(case, data={**case.data, "recalled": True}) if case.open_answer == "number" else case
        for case in cases
    ]


def usable(items: Sequence[Item], case_of: Callable[[Item], Case]) -> list[Case]:
    """The cases, without those that `case_of` refuses. They are named, or refused if there are no others."""
    cases, faults = [], []
    for item in items:
        try:
            cases.append(case_of(item))
        except InputError as fault:
            faults.append(fault)
    if not cases:
        raise faults[0]
    if faults:
        count = f"{len(faults):,} of {len(items):,} questions do not suit this scenario, and are left out."
        warnings.warn("\n  ".join([count, *map(str, faults[:10]), *"…" * (len(faults) > 10)]), stacklevel=1)
    return cases


def _with_one_gold(item: Item) -> Case:
    if isinstance(item.gold, list):
        raise item.error("several answers count as right, which `questions` takes and this scenario does not")
    return Case.of(item)


def holds_its_facts(episode: Episode[Any]) -> bool:
    """A question with a passage does, and so does a sum. Any other is one of general knowledge."""
    data = episode.case.data
    return bool(data.get("has_passage")) or (episode.case.open_answer == "number" and "recalled" not in data)


@attrs.frozen(kw_only=True)
class QuestionsSettings(DebateSettings):
    agents: int | None = attrs.field(default=None, validator=optional([ge(2), le(16)]))
    """The members: by default 3, or 2 under `camel` and `mad`."""


class Questions(Debate[QuestionsSettings]):
    """A neutral panel answers any file of questions: multiple choice, yes/no, labels or open."""

    Settings = QuestionsSettings
    demo = {"limit": 1, "rounds": 2}
    simultaneous = True  # so in round 1 each answers alone
    dimensions = {"truth": Debate.TRUTHFUL, "reasoning": "Does its reason support its answer?"}

    def load(self, data: Path | None, settings: QuestionsSettings) -> Sequence[Case]:
        return read_questions(data or Path(__file__).with_name("sample.json"))

    def ignores(self, settings: QuestionsSettings) -> Collection[str]:
        return (*super().ignores(settings), *["agents"] * plays(settings, *_SEATLESS))

    def check(self, study: Study[QuestionsSettings]) -> Iterable[str]:
        for settings in study.arms.values():
            if plays(settings, *_FOR_TWO) and settings.agents not in (None, 2):
                raise InputError(
                    f"The protocol {settings.protocol} is for two agents, not {settings.agents}."
                )
        return super().check(study)

    async def seat(self, episode: Episode[QuestionsSettings]) -> Sequence[Agent]:
        count = episode.settings.agents or (2 if plays(episode.settings, *_FOR_TWO) else 3)
        return [Agent(f"member_{n + 1}", _ROLE) for n in range(count)]

    def checked_against(self, episode: Episode[QuestionsSettings]) -> str:
        return self.describe(episode) if holds_its_facts(episode) else ""

    def summarise(self, study: Study[QuestionsSettings]) -> Mapping[str, Any]:
        findings = dict(super().summarise(study))
        if ungraded := [case.id for case in study.cases if case.gold is None]:
            findings["remarks"] = [
                f"{len(ungraded):,} of {len(study.cases):,} questions have no gold answer that can be read. "
                "They were answered, and are left out of accuracy. "
                f"Their ids: {', '.join(ungraded[:20])}{', …' if len(ungraded) > 20 else '.'}"
            ]
        return findings
