"""The command `cases`."""

import typing

import orjson

from beacof._blame import blaming
from beacof._plan.lookup import find
from beacof._plan.options import prepare
from beacof._run.staging import Staging, study_of
from beacof._scenario.case import view_of
from beacof._scenario.episode import Episode, Runtime
from scenarios import BUILT_IN
from sims.flags import DataFlags, SettingFlags, options_of


def cases(scenario: str, /, *, data: DataFlags | None = None, settings: SettingFlags | None = None) -> None:
    """Print the cases as they were read, as JSON Lines, and call no model."""
    prepared = prepare(*find(scenario, BUILT_IN), options_of(data, settings))
    study = study_of(prepared, Staging())
    (arm, first), *_ = study.arms.items()
    for case in prepared.cases if prepared.plan.demo else study.cases:
        episode = Episode(
            case=view_of(case),
            arm=arm,
            repeat=0,
            settings=first,
            setup={},
            models=study.models,
            meta_model=study.models[0],
            judge_model=study.models[0],
            runtime=typing.cast(Runtime, None),  # so that no model can be reached
        )
        with blaming():
            text = prepared.scenario.text_shown(episode)
        print(
            orjson.dumps(
                {"id": case.id, "text": text, "options": case.options or None, "gold": case.gold}
            ).decode()
        )
