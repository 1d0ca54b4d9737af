"""Checking a run that has recorded models before it starts, and reading their answers."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import attrs

from beacof._data.answers import Answers
from beacof._errors import InputError
from beacof._models.recorded import ONLY_ANSWERS, PREFIX
from beacof._plan.options import Prepared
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
    reasons = (scenario.arm_profile(study, settings).needs_words for settings in study.arms.values())
    return next(filter(None, reasons), None)


def uneven_votes(scenario: Scenario[Any], study: Study[Any]) -> str | None:
    """A warning if seats repeat some recorded models and not others, or leave some out."""
    count = len(study.models)
    for settings in study.arms.values() if recorded_among(study.models) else ():
        if (votes := scenario.arm_profile(study, settings).voters) and votes % count:
            return (
                f"{votes} votes are dealt to {count} models, so some count more than others. "
                f"For one each, add --set votes={count}."
            )
    return None
