"""From the options a user gave, in any of three ways, to a checked plan and its cases."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from beacof._blame import blaming
from beacof._data.answers import Answers
from beacof._data.open_answers import normal
from beacof._data.questions.reading import in_force
from beacof._errors import InputError, unknown
from beacof._json import from_plain, to_plain
from beacof._models.spec import ModelSpec
from beacof._plan.attachments import attachments, name_objects, overruled
from beacof._plan.config import read_config
from beacof._plan.functions import Functions
from beacof._plan.lookup import data_file
from beacof._plan.names import OF_EVERY_RUN, check_names
from beacof._plan.plan import Design, Plan, RunOptions
from beacof._plan.records import IN_MEMORY, is_in_memory, load_records
from beacof._plan.sweeps import take_sweeps
from beacof._plan.values import build, by_key, coerce, fields_of, sweep, with_defaults
from beacof._scenario.attachments import Attachments
from beacof._scenario.case import Case
from beacof._scenario.scenario import Scenario

_MOST_ARMS = 1000


@attrs.frozen
class Prepared:
    """All that is needed to start or go on with a run."""

    scenario: Scenario[Any]
    plan: Plan
    cases: Sequence[Case]
    functions: Functions
    out: Path | None
    answers: Answers | None = None
    """Those of the recorded models. A new run reads them once it knows its models."""
    pay_again: bool = False
    """Whether to go on where edited code makes other requests than those that are stored."""


@blaming()
def prepare(scenario: Scenario[Any], source: str | None, options: Mapping[str, Any]) -> Prepared:
    check_names(scenario)
    functions = Functions()
    fields, objects = fields_of(scenario.Settings), dict[str, Any]()
    defaults = functions.take(name_objects(scenario.defaults, fields, objects))
    options = name_objects(options, fields, objects)
    records = options["data"] if is_in_memory(options.get("data")) else None
    given = _with_config(functions.take(options if records is None else options | {"data": IN_MEMORY}))
    sweeps = take_sweeps(given, given.pop("sweep", {}), functions)
    if (meant := given.pop("scenario", scenario.name)) not in (scenario.name, source):
        raise InputError(f"The configuration is for {meant}, not {scenario.name}.")
    demo = bool(scenario.demo) and not given.keys() & {"data", "limit"}
    merged = {**defaults, **(by_key(scenario.demo) if demo else {}), **given}
    out, tables = merged.pop("out", None), merged.pop("models", {})

    def take(cls: type) -> dict[str, Any]:
        return {key: merged.pop(key) for key in fields_of(cls) if key in merged}

    if isinstance(roles := merged.get("field"), Mapping):
        merged["field"] = [f"{role}={','.join(coerce(role, tuple[str, ...], roles[role]))}" for role in roles]
    design, run_options = build(Design, take(Design)), build(RunOptions, _resolved(take(RunOptions)))
    pay_again = coerce("pay_again", bool, merged.pop("pay_again", False))
    answers = coerce("answers", str | None, merged.pop("answers", None))
    for key in merged.keys() - fields.keys():
        raise unknown("setting", key, (*fields, *OF_EVERY_RUN))
    settings = {key: sweep(field, merged[key]) for key, field in fields.items() if key in merged}
    if math.prod(map(len, (settings | sweeps).values())) > _MOST_ARMS:
        raise InputError(f"These sweeps make more than {_MOST_ARMS} arms. Split them over several runs.")
    first = build(scenario.Settings, {key: values[0] for key, values in settings.items()})
    # Defaults are stored too, so that a resumed run is not changed by a later release's.
    settings = {
        key: list(map(fields[key].metadata.get("_resolve", lambda value: value), values))
        for key, values in with_defaults(scenario.Settings, settings).items()
    }
    attached = attachments(settings, fields, objects)
    settings |= overruled(
        settings, fields, Attachments(attached), given, by_key(scenario.demo) if demo else ()
    )
    plan = Plan(
        scenario=scenario.name,
        source=source,
        design=design,
        settings=settings,
        models=_model_specs(tables),
        operation=run_options,
        demo=demo,
        answers=answers,
        sweeps=sweeps,
        attached=attached,
        sets_temperature="temperature" in given,
        arm_setting=next((key for key, field in fields.items() if "_arm" in field.metadata), ""),
    )
    plan = attrs.evolve(plan, functions=functions.among(plan.values()))
    cases = load_cases(
        scenario, design, data_file(design.data, scenario) if records is None else records, first
    )
    folder = Path(out) if out else None
    return Prepared(scenario, plan, cases, functions, folder, pay_again=pay_again)


@blaming()
def load_cases(scenario: Scenario[Any], design: Design, data: Any, settings: Any) -> list[Case]:
    """From a file, from records in memory, or with None the scenario's own."""
    with in_force(design.reading(), scenario.name):
        if is_in_memory(data):
            return _checked(load_records(scenario, data, settings))
        return _checked(scenario.load(data, settings))


def revise(plan: Plan, options: Mapping[str, Any]) -> Plan:
    """A stored plan with new operational settings. Anything that would change results is refused."""
    given, changeable = _with_config(dict(options)), fields_of(RunOptions)
    for key in options.keys() - {*changeable, "models", "config"}:
        if key in (*plan.settings, *fields_of(Design), "answers", "sweep"):
            raise InputError(
                f"{key} cannot change when a run is resumed. To add cases, repeats or arms, give the run's "
                "whole command again, with more of them and with --out."
            )
        raise unknown("setting", key, changeable)
    changed = _resolved({key: value for key, value in given.items() if key in changeable})
    run_options = build(RunOptions, to_plain(plan.operation) | changed)
    models = plan.models | _model_specs(given.get("models", {}))
    own = [name for name, spec in models.items() if spec.api_base]
    if "api_base" in options and len(own) == 1:  # that model's own address would hide the new one
        models[own[0]] = attrs.evolve(models[own[0]], api_base=())
    revised = attrs.evolve(plan, operation=run_options, models=models)
    if changes := plan.differences(revised):
        raise InputError(f"This cannot change when a run is resumed: {'; '.join(changes)}.")
    return revised


def _with_config(given: dict[str, Any]) -> dict[str, Any]:
    return read_config(Path(given.pop("config"))) | given if "config" in given else given


def _resolved(given: dict[str, Any]) -> dict[str, Any]:
    """The runs to reuse get full paths, so that `resume` finds them from anywhere."""
    if "reuse" in given:
        folders = [
            Path(one).expanduser().resolve() for one in coerce("reuse", tuple[str, ...], given["reuse"])
        ]
        for folder in (folder for folder in folders if not (folder / "run.sqlite").is_file()):
            raise InputError(f"--reuse needs a run's folder, and {folder} has no run.sqlite.")
        given = given | {"reuse": list(dict.fromkeys(map(str, folders)))}
    return _with_executor(given)


def _with_executor(given: dict[str, Any]) -> dict[str, Any]:
    """Ray's own settings imply it, and a run that goes back to one process forgets them."""
    of_ray = {"ray_address": None, "workers": None}
    if all(given.get(key) is None for key in of_ray):
        return given | of_ray if given.get("executor") == "inline" else given
    if given.get("executor") == "inline":
        raise InputError("--ray-address and --workers are for --executor ray, not --executor inline.")
    return {"executor": "ray"} | given


def _model_specs(tables: Any) -> dict[str, ModelSpec]:
    if not isinstance(tables, Mapping) or not all(isinstance(table, Mapping) for table in tables.values()):
        raise InputError(
            '`models` holds a table for each model, as in [models."openai/NAME"]. Choose with `model`.'
        )
    if any("api_key" in by_key(table) for table in tables.values()):
        raise InputError(
            "Settings are stored with the run, so they take no key. Name its variable in api_key_env."
        )
    return {name: build(ModelSpec, table) for name, table in tables.items()}


def _checked(loaded: Sequence[Case]) -> list[Case]:
    if not (loaded := list(loaded)) or not all(isinstance(case, Case) for case in loaded):
        raise InputError(
            "The scenario has no cases, or one is no Case. Give it `cases = [Case(...)]`, or --data."
        )
    try:
        cases = [
            from_plain(to_plain(case) | {"id": case.id or str(n)}, Case) for n, case in enumerate(loaded, 1)
        ]
    except TypeError as error:
        raise InputError(f"A case's data and gold may hold only what JSON can: {error}.") from None
    if (common := Counter(case.id for case in cases).most_common(1)[0])[1] > 1:
        raise InputError(f"{common[1]} cases have the id '{common[0]}'. Each needs its own.")
    for case in cases:
        if case.options and isinstance(case.gold, str | int | float) and case.gold not in case.options:
            raise InputError(
                f"Case {case.id}: the gold answer '{case.gold}' is not one of {', '.join(case.options)}."
            )
    return [_normal_gold(case) for case in cases]


def _normal_gold(case: Case) -> Case:
    """Open answers are compared in their normal form, however the scenario wrote its gold."""
    if not case.open_answer or case.options or case.gold is None:
        return case
    golds = [
        normal(str(one), case.open_answer)
        for one in (case.gold if isinstance(case.gold, list) else [case.gold])
    ]
    if not golds or None in golds:
        raise InputError(f"Case {case.id}: the gold answer {case.gold!r:.60} is no {case.open_answer}.")
    return attrs.evolve(case, gold=golds if len(golds) > 1 else golds[0])
