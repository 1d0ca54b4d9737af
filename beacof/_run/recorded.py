"""Checking a run that has recorded models before it starts, and reading their answers."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import attrs

from beacof._data.answers import Answers
from beacof._debate.debate import Debate, protocol_of
from beacof._debate.protocols import PROTOCOLS
from beacof._debate.protocols.baselines import REPUTATION, VOTE
from beacof._errors import InputError
from beacof._models.recorded import ONLY_ANSWERS, PREFIX
from beacof._plan.options import Prepared
from beacof._scenario.case import answerable
from beacof._scenario.scenario import Scenario
from beacof._scenario.study import Study


def recorded_among(models: Iterable[str | None]) -> list[str]:
    return [name for name in models if name and name.startswith(PREFIX)]


def with_answers(prepared: Prepared, study: Study[Any], models: Sequence[str]) -> Prepared:
    """With the recorded models' answers, every one of which that the run needs has been read once."""
    file = prepared.plan.answers
    if not (recorded := recorded_among(models)):
        if file:
            raise InputError("--answers is for recorded models. Name each as --model recorded/COLUMN.")
        return prepared
    if reason := _refusal(prepared, study):
        raise InputError(f"{recorded[0]} cannot take part: {ONLY_ANSWERS}, and {reason}.")
    if not file:
        return prepared  # making the model says what is missing
    columns = [name.removeprefix(PREFIX) for name in recorded]
    answers = prepared.answers or Answers.read(Path(file).expanduser(), columns)
    answers.require([case.id for case in study.cases])
    for case in study.cases:
        for column in columns:
            answers.answer(column, case.id, case.options, case.open_answer)
    return attrs.evolve(prepared, answers=answers)


def _refusal(prepared: Prepared, study: Study[Any]) -> str | None:
    """A protocol of the user's own is trusted here. If it asks for more than an answer, the run stops."""
    scenario, design = prepared.scenario, prepared.plan.design
    if recorded_among([design.meta_model, design.judge_model]):
        return "it is given as the Meta-Agent or the judge"
    if not isinstance(scenario, Debate) or not all(map(answerable, study.cases)):
        return f"{scenario.name} asks for more than one option of each case"
    if scenario.verdict or type(scenario).ruling is not Debate.ruling:
        return f"a judge decides in {scenario.name}"
    for settings in study.arms.values():
        protocol = protocol_of(scenario, settings.protocol)
        if protocol in PROTOCOLS.values() and not protocol.seatless:
            return f"members discuss under {settings.protocol}. Use --protocol single, vote or reputation"
    return None


def uneven_votes(scenario: Scenario[Any], study: Study[Any]) -> str | None:
    """A warning if seats repeat some recorded models and not others, or leave some out."""
    if not isinstance(scenario, Debate) or not recorded_among(study.models):
        return None
    for settings in study.arms.values():
        count = len(study.models)
        if protocol_of(scenario, settings.protocol) in (VOTE, REPUTATION) and settings.votes % count:
            return (
                f"{settings.votes} votes are dealt to {count} models, so some count more than others. "
                f"For one each, add --set votes={count}."
            )
    return None
