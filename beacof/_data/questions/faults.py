"""Rows that cannot be read. Each is named and counted, and costs no other row its grade."""

import re
import warnings
from collections.abc import Callable, Sequence
from typing import TypeVar

from beacof._errors import InputError

T = TypeVar("T")
ERROR_VALUE = re.compile(r"#(?:N/A|[A-Z/0]{3,7}[!?])|Err:\d{3}")
"""What a spreadsheet shows where a formula failed."""
_MOST_EXPLAINED = 10
_MOST_NAMED = 100


def attempt(read: Callable[..., T], *arguments: object) -> T | InputError:
    try:
        return read(*arguments)
    except InputError as fault:
        return fault


def report(file: str, faults: Sequence[InputError], total: int, fate: str) -> None:
    if not faults:
        return
    causes = [str(fault).removeprefix(f"{file}, ") for fault in faults]
    lines = [f"{file}: {len(faults):,} of {total:,} questions cannot be read, and are {fate}."]
    lines += causes[:_MOST_EXPLAINED]
    if places := [cause.partition(": ")[0] for cause in causes[_MOST_EXPLAINED:_MOST_NAMED]]:
        more = f", and {len(causes) - _MOST_NAMED:,} more" * (len(causes) > _MOST_NAMED)
        lines.append(f"Also {'; '.join(places)}{more}.")
    warnings.warn("\n  ".join(lines), stacklevel=1)
