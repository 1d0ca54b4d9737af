"""Settings that bring data, such as people or a network. The plan keeps it, so that the run is whole."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from beacof._json import to_plain
from beacof._plan.values import by_key

SettingFields = Mapping[str, "attrs.Attribute[Any]"]


def name_objects(
    options: Mapping[str, Any], fields: SettingFields, objects: dict[str, Any]
) -> dict[str, Any]:
    """The options, with a name in the place of each object from Python. The objects go into `objects`."""
    options = by_key(options)
    for key, field in fields.items():
        if "_attach" not in field.metadata or isinstance(value := options.get(key), str | os.PathLike | None):
            continue
        # A list is a sweep, unless it is the one list of people or of ties.
        several = field.metadata["sweep"] and isinstance(value, list | tuple)
        values = value if several and not any(isinstance(one, list | tuple) for one in value) else [value]
        options[key] = []
        for number, one in enumerate(values, 1):
            if not isinstance(one, str | os.PathLike):
                objects[f"{key}=given-{number}"], one = one, f"given-{number}"
            options[key].append(one)
    return options


def attachments(
    settings: Mapping[str, Sequence[Any]], fields: SettingFields, objects: Mapping[str, Any]
) -> dict[str, Any]:
    """What each value that brings data stands for, by `KEY=VALUE`."""
    found = {}
    for key, field in fields.items():
        for value in settings[key] if "_attach" in field.metadata else ():
            if content := field.metadata["_attach"](objects.get(name := f"{key}={value}", value)):
                found[name] = to_plain(content)
    return found
