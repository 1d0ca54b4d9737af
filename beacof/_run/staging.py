"""Making the `Study` that a scenario is handed."""

from typing import Any

import attrs

from beacof._errors import InputError
from beacof._plan.options import Prepared
from beacof._scenario.attachments import Attachments
from beacof._scenario.golds import GoldTally
from beacof._scenario.study import StagePlayer, Study


@attrs.define
class Staging:
    """What plays a study's stages. It has nothing until the study has been checked."""

    current: StagePlayer | None = None

    def __call__(self) -> StagePlayer:
        if not self.current:
            raise InputError("Episodes are played and read in `conduct`, not in `check`.")
        return self.current


def study_of(prepared: Prepared, staging: Staging) -> Study[Any]:
    scenario, plan, design = prepared.scenario, prepared.plan, prepared.plan.design
    arms = plan.arms(scenario.Settings, scenario.ignores, prepared.functions)
    return Study(
        all_cases=prepared.cases,
        cases=prepared.cases[: design.limit],
        arms={name: arm.settings for name, arm in arms.items()},
        repeats=design.repeats,
        models=design.model,
        data=design.data,
        data_flags=design.data_flags(),
        attached=Attachments(plan.attached),
        golds=GoldTally([case.gold for case in prepared.cases]),
        seed=design.seed,
        spec=plan.spec,
        stages=staging,
        swept={name: arm.models for name, arm in arms.items() if plan.sweeps},
    )
