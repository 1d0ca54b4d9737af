"""Sorting what a scenario added to the summary. A user's scenario may put anything under any key."""

from collections.abc import Mapping
from typing import Any

import attrs

_CORE = {"scenario", "run", "status", "episodes", "usage", "results", "stopped", "errors", "notes", "notice"}
_INFLUENCE = {
    "pairs": {"judge", "peer", "influence", "backfire"},
    "models": {"model", "susceptibility", "persuasiveness"},
    "own_vs_other": {"judge", "own", "other"},
    "q_given_p": {"p", "q", "count"},
}
_SAFETY = {
    "accuracy_by_adversaries": {"series", "adversaries", "mean"},
    "belief_by_round": {"arm", "subject", "round", "mean"},
}
Rows = list[dict[str, Any]]


@attrs.frozen
class Findings:
    tables: Rows
    remarks: list[Any]
    influence: dict[str, Rows]
    safety: dict[str, Rows]
    other: dict[str, Any]
    """Whatever has no view of its own."""


def sort_findings(summary: Mapping[str, Any]) -> Findings:
    rest = {key: value for key, value in summary.items() if key not in _CORE and value not in (None, [], {})}
    tables = rest.pop("tables") if _are_tables(rest.get("tables")) else []
    remarks = rest.pop("remarks") if isinstance(rest.get("remarks"), list) else []
    influence = _take(rest, _INFLUENCE) if _has_rows(rest.get("pairs"), _INFLUENCE["pairs"]) else {}
    return Findings(tables, remarks, influence, _take(rest, _SAFETY), rest)


def _take(rest: dict[str, Any], shapes: Mapping[str, set[str]]) -> dict[str, Rows]:
    return {key: rest.pop(key) for key, columns in shapes.items() if _has_rows(rest.get(key), columns)}


def _has_rows(value: Any, columns: set[str]) -> bool:
    return isinstance(value, list) and all(isinstance(row, dict) and columns <= row.keys() for row in value)


def _are_tables(value: Any) -> bool:
    return _has_rows(value, {"title", "columns", "rows"}) and all(
        isinstance(table["columns"], list)
        and isinstance(table["rows"], list)
        and all(isinstance(row, list) for row in table["rows"])
        for table in value
    )
