"""The charts of a stored run that has the figures for them but none drawn, as all of format 1 have."""

import contextlib
import pkgutil
from collections.abc import Mapping
from typing import Any

_DRAWN = {"pairs": "influence", "accuracy_by_adversaries": "safety", "belief_by_round": "safety"}
_CHARTS = {"influence": "scenarios.influence.views:charts", "safety": "scenarios.safety.findings:charts"}


def charts(summary: Mapping[str, Any]) -> dict[str, Any]:
    """By page. beacof calls this as it converts the run."""
    pages = {}
    for page in dict.fromkeys(page for key, page in _DRAWN.items() if key in summary):
        with contextlib.suppress(LookupError, TypeError, ValueError, AttributeError):  # a namesake
            pages[page] = pkgutil.resolve_name(_CHARTS[page])(summary)
    return pages
