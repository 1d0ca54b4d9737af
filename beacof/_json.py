"""The JSON form of whatever is stored."""

import functools
import operator
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import attrs
import orjson

T = TypeVar("T")
OPTIONAL = {"optional": True}
"""Metadata for a field that is written only where it is not empty."""


def encodable(text: str) -> str:
    """With `?` for each lone surrogate, which UTF-8 cannot hold."""
    return text.encode("utf-8", "replace").decode()


def _fallback(value: Any) -> Any:
    kind: type = type(value)
    names, optional, values = _fields(kind)
    if names:
        plain = dict(zip(names, values(value), strict=False))
        for name in optional:
            if not plain[name]:
                del plain[name]
        return plain
    if isinstance(value, Mapping):
        return dict(value)
    if attrs.has(kind):
        return {}
    raise TypeError


@functools.cache
def _fields(cls: type) -> tuple[list[str], list[str], Callable[[Any], Any]]:
    """The names, those of them that are optional, and what gets all the values as a tuple."""
    fields = attrs.fields(cls) if attrs.has(cls) else ()
    names = [field.name for field in fields]
    optional = [field.name for field in fields if field.metadata == OPTIONAL]
    return names, optional, operator.attrgetter(*names, "__class__")


def to_json(value: Any) -> bytes:
    return orjson.dumps(value, default=_fallback, option=orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY)


def to_plain(value: Any) -> Any:
    """The value as it would be after being stored and read back."""
    return orjson.loads(to_json(value))


def from_json(text: str | bytes, cls: type[T]) -> T:
    return from_plain(orjson.loads(text), cls)


def from_plain(value: Any, cls: type[T]) -> T:
    structured: T = _converter().structure(value, cls)
    return structured


@functools.cache
def _converter() -> Any:
    import cattrs

    return cattrs.Converter(detailed_validation=False)
