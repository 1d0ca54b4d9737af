"""Bringing corrected gold answers into a stored run."""

from collections.abc import Sequence

import attrs

from beacof._data.open_answers import normal
from beacof._errors import InputError
from beacof._plan.lookup import data_file
from beacof._plan.options import Prepared, load_cases
from beacof._plan.values import build
from beacof._scenario.case import Case


def same_but_for_golds(old: Sequence[Case], new: Sequence[Case]) -> bool:
    return len(old) == len(new) and all(map(_same_question, old, new))


def _same_question(old: Case, new: Case) -> bool:
    return attrs.evolve(old, gold=new.gold) == new


def with_todays_golds(prepared: Prepared) -> Prepared:
    """Those that the scenario or its data file gives now. Without the file, the stored ones stand."""
    scenario, plan = prepared.scenario, prepared.plan
    try:
        file = data_file(plan.design.data, scenario)
    except InputError:  # a data set that is no longer fetched
        return prepared
    if file and not file.is_file():
        return prepared
    first = build(scenario.Settings, {key: values[0] for key, values in plan.settings.items()})
    today = {case.id: case for case in load_cases(scenario, plan.design, file, first)}
    cases = []
    for case in prepared.cases:
        now = today.get(case.id, case)
        if now.open_answer and isinstance(case.gold, str) and normal(case.gold, now.open_answer) == now.gold:
            now = case  # the text `17 meters` has not been corrected by being read as the number 17
        if now.gold != case.gold and (now.text, now.options) != (case.text, case.options):
            raise InputError(
                f"Case {case.id} now has another gold answer and another text or other options, so it is "
                f"not the case that {prepared.out} played. Start a new run with --reuse {prepared.out}, "
                "which pays for no request twice."
            )
        cases.append(attrs.evolve(case, gold=now.gold))
    return attrs.evolve(prepared, cases=cases)
