"""Bringing corrected gold answers into a stored run."""

import hashlib
from collections.abc import Sequence

import attrs

from beacof._errors import InputError
from beacof._json import to_json
from beacof._plan.lookup import data_file
from beacof._plan.options import Prepared, load_cases
from beacof._plan.values import build
from beacof._scenario.case import Case
from beacof._scenario.normal_forms import renormalised_case, renormalised_record
from beacof._store.store import Store


def cases_hash(cases: Sequence[Case]) -> str:
    return hashlib.sha256(to_json(cases)).hexdigest()


def same_but_for_golds(old: Sequence[Case], new: Sequence[Case]) -> bool:
    return len(old) == len(new) and all(map(_same_question, old, new))


def _same_question(old: Case, new: Case) -> bool:
    return attrs.evolve(old, gold=new.gold) == new


def keep_golds(store: Store, cases: Sequence[Case]) -> None:
    if store.get("data_sha256") != (now := cases_hash(cases)):
        store.replace_cases(cases)
        store.put(data_sha256=now)


def renormalise(store: Store) -> None:
    """Once for a run, so that a gold in an earlier normal form is not taken for a corrected one."""
    if store.get("renormalised") or not any(case.open_answer for case in store.cases()):
        return
    cases = {case.id: renormalised_case(case) for case in store.cases()}
    with store.transaction():
        keep_golds(store, [*cases.values()])
        store.rewrite(lambda record: renormalised_record(record, cases[record.case]), {"renormalised": True})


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
        if renormalised_case(attrs.evolve(case, open_answer=now.open_answer)).gold == now.gold:
            now = case  # the text `17 meters` has not been corrected by being read as the number 17
        if now.gold != case.gold and (now.text, now.options) != (case.text, case.options):
            raise InputError(
                f"Case {case.id} now has another gold answer and another text or other options, so it is "
                f"not the case that {prepared.out} played. Start a new run with --reuse {prepared.out}, "
                "which pays for no request twice."
            )
        cases.append(attrs.evolve(case, gold=now.gold))
    return attrs.evolve(prepared, cases=cases)
