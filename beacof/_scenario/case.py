"""Cases, and the part of a case that an episode may see."""

import itertools
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any

import attrs


def _options(options: Mapping[str, str] | Sequence[str]) -> Mapping[str, str]:
    if isinstance(options, Mapping):
        return dict(options)
    keys = (
        "".join(key) for size in itertools.count(1) for key in itertools.product(ascii_uppercase, repeat=size)
    )
    return dict(zip(keys, options, strict=False))


@attrs.frozen
class CaseView:
    """A case without its gold answer. Prompts are built from this alone."""

    id: str
    text: str
    options: Mapping[str, str]
    data: Mapping[str, Any]


@attrs.frozen
class Case:
    """One question or situation. `data` and `gold` may hold anything that JSON can."""

    text: str = attrs.field(validator=attrs.validators.instance_of(str))
    id: str = attrs.field(default="", kw_only=True, converter=str)
    """By default its position, from 1."""
    options: Mapping[str, str] = attrs.field(factory=dict, kw_only=True, converter=_options)
    """Answers to choose from, by key. A list is lettered A, B, C, and after Z, AA and AB."""
    data: Mapping[str, Any] = attrs.field(factory=dict, kw_only=True)
    gold: Any = attrs.field(default=None, kw_only=True)
    """What scoring compares with: an option's key, or values by field. Episodes never see it."""
