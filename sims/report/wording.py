"""Values as the page prints them."""

import itertools
import re
import urllib.parse
from typing import Any

import orjson
from markupsafe import Markup, escape

from sims.output import figure

_FIGURE = re.compile(r"(?:[-−–+\d\s.,%()\[\]e]|to)*")


def cell(value: Any) -> str:
    """A finding, for a table."""
    match value:
        case None:
            return "–"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return figure(value)
        case [float() as low, float() as high]:
            return " to ".join(f"{end:,.2f}" if abs(end) < 1e15 else cell(end) for end in (low, high))
        case list():
            return ", ".join(map(cell, value))
        case dict():
            return "; ".join(f"{name}: {cell(part)}" for name, part in value.items())
    return str(value)


def numeric_columns(rows: list[list[Any]]) -> list[bool]:
    """Which columns hold only figures, whether as numbers or already as text."""
    columns = itertools.zip_longest(*rows)
    return [all(_FIGURE.fullmatch(cell(value)) for value in column) for column in columns]


def setting(value: Any) -> str:
    """A setting, in full and as it would be typed."""
    if isinstance(value, list):
        return ", ".join(map(setting, value))
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def prose(text: str) -> Markup:
    """A message, escaped, with what it has in backticks set as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def money(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return f"${cost:,.2f}" if cost >= 0.1 or not cost else f"${cost:.4f}" if cost >= 1e-4 else "< $0.0001"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def page_title(key: str) -> str:
    name = key.removeprefix("finding_").replace("_", " ")
    return name[:1].upper() + name[1:]


def address(key: str) -> str:
    return urllib.parse.quote(key, safe="")


FILTERS = (page_title, address, cell, numeric_columns, setting, prose, money, counted)
