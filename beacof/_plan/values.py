"""Reading a setting's value, typed on the command line or given in TOML or Python, as its declared type."""

import configparser
import contextlib
import math
import types
import typing
from collections.abc import Mapping
from typing import Any, TypeVar

import attrs

from beacof._errors import InputError, unknown
from beacof._functions import Named
from beacof._json import encodable, to_plain

T = TypeVar("T")
_LONGEST_TEXT = 100_000
_SWITCH = configparser.ConfigParser.BOOLEAN_STATES  # true, yes, on, 1 and their opposites


def key_of(name: str) -> str:
    return name.strip().lower().replace("-", "_").replace(" ", "_")


def by_key(values: Mapping[str, Any]) -> dict[str, Any]:
    keyed = {}
    for name, value in values.items():
        if key_of(name) in keyed:
            raise InputError(f"The setting {key_of(name)} is given twice, in different spellings.")
        keyed[key_of(name)] = value
    return keyed


def fields_of(cls: type) -> Mapping[str, "attrs.Attribute[Any]"]:
    """A field that is declared again keeps the metadata that it inherits."""
    fields = attrs.fields_dict(attrs.resolve_types(cls))
    for first in _declared_again(cls):
        fields[first.name] = fields[first.name].evolve(
            metadata={**first.metadata, **fields[first.name].metadata}
        )
    return fields


def _declared_again(cls: type) -> list["attrs.Attribute[Any]"]:
    """The engine's own fields that a subclass has replaced."""
    ours = next((base for base in cls.__mro__[1:] if base.__module__.startswith("beacof.")), None)
    own = {field.name for base in cls.__mro__ if base is not ours for field in _declared_in(base)}
    return [field for field in _declared_in(ours) if field.name in own]


def _declared_in(cls: type | None) -> list["attrs.Attribute[Any]"]:
    return [field for field in vars(cls).get("__attrs_attrs__", ()) if not field.inherited] if cls else []


def build(cls: type[T], values: Mapping[str, Any]) -> T:
    """An attrs class from loose values, with every mistake named."""
    fields, values = fields_of(cls), by_key(values)
    for key in sorted(values.keys() - fields.keys()):
        raise unknown("setting", key, fields)
    for key, field in fields.items():
        if field.default is attrs.NOTHING and key not in values:
            raise InputError(f"The setting {key} is missing.")
    typed = {key: coerce(key, fields[key].type, value) for key, value in values.items()}
    try:
        built = cls(**typed)
        for first in _declared_again(cls):  # the engine relies on its own bounds
            if first.validator:
                first.validator(built, first, getattr(built, first.name))
        return built
    except ValueError as error:
        raise InputError(f"Bad setting: {str(error.args[0]).rstrip('.')}.") from None


def with_defaults(cls: type, sweeps: Mapping[str, list[Any]]) -> dict[str, list[Any]]:
    """Each field of an attrs class with the values that it takes: those given, or its default."""
    fields = fields_of(cls)
    first: Any = build(cls, {key: values[0] for key, values in sweeps.items() if key in fields})
    return {key: sweeps.get(key, [getattr(first, key)]) for key in fields} | dict(sweeps)


def sweep(field: "attrs.Attribute[Any]", value: Any) -> list[Any]:
    """The values that a setting takes, one for each arm. Free text is never split at its commas."""
    if isinstance(value, list) and field.metadata.get("listed"):  # one value that is itself a comma list
        value = ",".join(map(str, value))
    if isinstance(value, str) and field.metadata.get("sweep", _required(field.type) is not str):
        value = [part.strip() for part in value.split(",")]
    parts = list(value) if isinstance(value, list | tuple) else [value]
    values = list(dict.fromkeys(coerce(field.name, field.type, part) for part in parts))
    if not values or (len(values) > 1 and field.metadata.get("sweep") is False):
        raise InputError(f"The setting {field.name} takes one value in a run.")
    return values


def _required(kind: Any) -> Any:
    if typing.get_origin(kind) in (typing.Union, types.UnionType):
        return next(part for part in typing.get_args(kind) if part is not type(None))
    return kind


def coerce(key: str, declared: Any, value: Any) -> Any:
    if isinstance(value, Named):
        return value
    kind = _required(declared)
    word = value.strip().lower() if isinstance(value, str) else value
    last = typing.get_args(declared)[-1] if kind is not declared else None
    if typing.get_origin(last) is typing.Literal and last is not kind:  # such as a number, or "all"
        if word in typing.get_args(last):
            return word
    elif kind is not declared and (value is None or (kind is not str and word == "none")):
        return None
    if typing.get_origin(kind) is typing.Literal:
        choices = {key_of(str(choice)): choice for choice in typing.get_args(kind)}
        if key_of(str(value)) not in choices:
            raise unknown(key, str(value), map(str, choices.values()))
        return choices[key_of(str(value))]
    if typing.get_origin(kind) is tuple:
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(coerce(key, typing.get_args(kind)[0], item) for item in items)
    if typing.get_origin(kind) is dict and isinstance(value, Mapping):
        if (item := typing.get_args(kind)[1]) is not Any:
            return {str(name): coerce(f"{key}.{name}", item, part) for name, part in value.items()}
        with contextlib.suppress(TypeError):
            return to_plain(value)
    if typing.get_origin(kind) is dict:
        raise InputError(f"The setting {key} needs a table of plain values, such as {{ name = 1 }}.")
    if attrs.has(kind):
        if isinstance(value, Mapping):
            return build(kind, value)
        raise InputError(f"The setting {key} needs a table with {' and '.join(attrs.fields_dict(kind))}.")
    if kind is bool and str(word).lower() in _SWITCH:
        return _SWITCH[str(word).lower()]
    scalar = isinstance(value, str | int | float) and not isinstance(value, bool)
    if kind is str and scalar and len(str(value)) <= _LONGEST_TEXT:
        return encodable(str(value))
    if kind in (int, float) and not isinstance(value, bool):
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            number = float(value)
            if math.isfinite(number) and (kind is float or (number % 1 == 0 and abs(number) < 2**53)):
                return kind(number)
    wanted = {bool: "true or false", int: "a whole number", float: "a number"}
    raise InputError(f"The setting {key} needs {wanted.get(kind, 'a short text')}, not {value!r:.60}.")
