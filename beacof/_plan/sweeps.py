"""The option `sweep`, which makes arms of models. A list under `model` fills the seats of one arm."""

from collections.abc import Mapping
from typing import Any

from beacof._errors import InputError
from beacof._plan.functions import Functions
from beacof._plan.plan import SWEPT
from beacof._plan.values import by_key, coerce


def take_sweeps(options: dict[str, Any], given: Any, functions: Functions) -> dict[str, list[list[str]]]:
    """The models of each arm, by option. Any other key is put among `options` as the list that it means."""
    if not isinstance(given, Mapping):
        raise InputError("Sweep with --sweep model=A,B, or from Python sweep={'model': [A, B]}.")
    sweeps = {}
    for key, values in by_key(given).items():
        if key in options:
            raise InputError(f"{key} is both given and swept. Leave one out.")
        if key not in SWEPT:
            options |= functions.take({key: values})
            continue
        arms = values.split(",") if isinstance(values, str) else values
        seated = (_seats(key, arm, functions) for arm in (arms if isinstance(arms, list | tuple) else [arms]))
        if not (distinct := [list(seats) for seats in dict.fromkeys(seated)]):
            raise InputError(f"The sweep over {key} names no model.")
        sweeps[key], options[key] = distinct, distinct[0] if key == SWEPT[0] else distinct[0][0]
    return {key: sweeps[key] for key in SWEPT if len(sweeps.get(key, ())) > 1}


def _seats(key: str, arm: Any, functions: Functions) -> tuple[str, ...]:
    models = [name.strip() for name in arm.split("+")] if isinstance(arm, str) else arm
    seats: tuple[str, ...] = coerce(key, tuple[str, ...], functions.take({key: models}).get(key))
    if not (seats and all(seats)) or (len(seats) > 1 and key != SWEPT[0]):
        wanted = "a model, or several joined by +" if key == SWEPT[0] else "one model"
        raise InputError(f"Each value in the sweep over {key} must be {wanted}, not {arm!r:.60}.")
    return seats
