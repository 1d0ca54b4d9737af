"""The one rule for a clash of names: a name that the engine has keeps the engine's meaning.

A scenario may declare one of its inherited settings again, to change the default. Any other use of the name
is refused, since one of the two meanings would otherwise be ignored.
"""

import types
import typing
from typing import Any

from beacof._errors import InputError, unknown
from beacof._plan.plan import Design, RunOptions
from beacof._plan.values import fields_of
from beacof._scenario.scenario import Scenario

OF_EVERY_RUN = (*fields_of(Design), *fields_of(RunOptions), "models", "out", "answers", "sweep")


def check_names(scenario: Scenario[Any]) -> None:
    fields = fields_of(scenario.Settings)
    for key in fields.keys() & {*OF_EVERY_RUN, "config", "pay_again"}:
        raise InputError(f"{scenario.name} has a setting called {key}, and so has every run. Rename it.")
    for base in (base for base in scenario.Settings.__mro__ if base.__module__.startswith("beacof.")):
        for key, field in fields_of(base).items():
            if not _kinds(fields[key].type) <= _kinds(field.type):
                raise InputError(
                    f"{scenario.name} has a setting called {key}, and so has {base.__name__}, of another "
                    "type. Rename it."
                )
    if scenario.statistical_unit not in (units := ("case", "repeat")):
        raise unknown("statistical_unit", str(scenario.statistical_unit), units)
    for key in (*fields, *fields_of(Design)):
        if isinstance(getattr(scenario, key, None), str | int | float):
            raise InputError(
                f'{key} is a setting, not an attribute. Write defaults = {{"{key}": ...}}, or if it means '
                "something else, start its name with _."
            )


def _kinds(declared: Any) -> set[Any]:
    """The types of its values. Whole numbers are among the others."""
    if typing.get_origin(declared) in (typing.Union, types.UnionType):
        return {kind for part in typing.get_args(declared) for kind in _kinds(part)}
    if typing.get_origin(declared) is typing.Literal:
        return set(map(type, typing.get_args(declared)))
    return {float, int} if declared is float else {declared}
