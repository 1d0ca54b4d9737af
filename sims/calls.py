"""Naming a stored call for a reader."""

import re
from collections.abc import Mapping
from typing import Any

_SAMPLE = re.compile(r"(?P<index>\d+)\.(?P<again>\d+)")


def origin(call: Mapping[str, Any]) -> str:
    """Its model, and whatever sets it apart from a first and only try."""
    parts = [call["model"]]
    if found := _SAMPLE.match(call["sample"]):
        parts += [
            f"{word} {int(n) + 1}"
            for word, n in zip(("sample", "attempt"), found.groups(), strict=True)
            if int(n)
        ]
    parts += ["with more room to reason"] * ("+" in call["sample"])
    parts += [f"shared from {call['source']}"] * bool(call["source"])
    return ", ".join(parts)
