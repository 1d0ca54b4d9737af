"""Settings that bring data, such as people or a network. The plan keeps it, so that the run is whole."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import attrs

from beacof._json import to_plain
from beacof._plan.values import by_key
from beacof._scenario.attachments import Attachments, attachment_name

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
                objects[attachment_name(key, f"given-{number}")], one = one, f"given-{number}"
            options[key].append(one)
    return options


def attachments(
    settings: Mapping[str, Sequence[Any]], fields: SettingFields, objects: Mapping[str, Any]
) -> dict[str, Any]:
    """What each value that brings data stands for, by `KEY=VALUE`."""
    found = {}
    for key, field in fields.items():
        for value in settings[key] if "_attach" in field.metadata else ():
            if content := field.metadata["_attach"](objects.get(name := attachment_name(key, value), value)):
                found[name] = to_plain(content)
    return found


def overruled(
    settings: Mapping[str, Sequence[Any]],
    fields: SettingFields,
    attached: Attachments,
    given: Collection[str],
    of_demo: Collection[str],
) -> dict[str, list[Any]]:
    """New values for the defaults that give way to the data. What the user has `given` stays.

    A field's `_settles` gives the settings that its data decides. Its `_counts` names the setting that says
    how much of the data is used, by which a demonstration must not cut the user's own short.
    """
    found: dict[str, Any] = {}
    for key, field in fields.items():
        for content in filter(None, (attached.of(key, value) for value in settings[key])):
            if settles := field.metadata.get("_settles"):
                found |= settles(content)
            if key in given and (count := field.metadata.get("_counts")) in of_demo:
                found[str(count)] = None
    return {key: [value] for key, value in found.items() if key not in given}
