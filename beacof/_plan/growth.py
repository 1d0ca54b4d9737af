"""Whether one plan is another with more in it: cases, repeats, protocols or swept values."""

from collections.abc import Callable, Container
from typing import Any

import attrs

from beacof._plan.functions import Functions
from beacof._plan.plan import SWEPT, Plan


def widened(old: Plan, new: Plan, cases: int) -> Plan:
    """`old`, with whatever `new` only adds to it. Any difference that is left is no growth."""
    design, settings, sweeps = old.design, dict(old.settings), dict(old.sweeps)
    if (new.design.limit or cases) >= min(design.limit or cases, cases):
        design = attrs.evolve(design, limit=new.design.limit)
    design = attrs.evolve(design, repeats=max(design.repeats, new.design.repeats))
    for key in SWEPT[1:] if not (old.sweeps or new.sweeps) else ():  # naming the default changes nothing
        if {getattr(design, key), getattr(new.design, key)} == {None, design.model[0]}:
            design = attrs.evolve(design, **{key: getattr(new.design, key)})
    for key, values in old.settings.items():
        if all(value in new.settings.get(key, ()) for value in values):
            settings[key] = new.settings[key]
    for key, values in new.sweeps.items():
        if all(value in values for value in _taken(old, new, key)):
            sweeps[key] = values
            design = attrs.evolve(design, **{key: getattr(new.design, key)})
    # A function or a table that only the new arms use changes nothing that is stored.
    named, used = {str(part) for part in _flat([*old.values().values()])}, old.model_names()
    added = (one for one in new.functions or () if one.partition(" ")[2] not in named)
    return attrs.evolve(
        old,
        design=design,
        settings=settings,
        sweeps=sweeps,
        attached=new.attached | old.attached,
        functions=None if old.functions is None else sorted({*old.functions, *added}),
        models=old.models | {name: new.models[name] for name in new.model_names() - used & new.models.keys()},
    )


def renamed_arms(
    old: Plan, new: Plan, settings_class: type, ignored: Callable[[Any], Container[str]], functions: Functions
) -> dict[str, str]:
    """An arm's name lists what is swept, so it changes when one more setting is."""
    fixed = {key: _taken(old, new, key)[0] for key in new.sweeps if key not in old.sweeps}
    names = {
        name: new.arm_name(arm.values | fixed, ignored(arm.settings))
        for name, arm in old.arms(settings_class, ignored, functions).items()
    }
    return {before: now for before, now in names.items() if before != now}


def _taken(old: Plan, new: Plan, key: str) -> list[list[str]]:
    """The values that one of the `SWEPT` options had."""
    if key in old.sweeps:
        return old.sweeps[key]
    if key == SWEPT[0]:
        return [list(old.design.model)]
    follows = [] if SWEPT[0] in new.sweeps else [old.design.model[0]]
    return [[own] if (own := getattr(old.design, key)) else follows]


def _flat(value: Any) -> list[Any]:
    return [part for item in value for part in _flat(item)] if isinstance(value, list) else [value]
