"""The results as Markdown."""

import os
import platform
import re
from collections.abc import Iterable
from pathlib import Path

import attrs


@attrs.frozen
class Line:
    what: str
    measured: str
    runs: int
    target: str = ""
    met: bool | None = None
    """None for a figure that is shown for comparison, or whose target could not be judged."""


def markdown(lines: Iterable[Line], judged: bool) -> str:
    rows = [("what", "target", "measured", "median of", "result"), ("---",) * 5]
    for line in lines:
        result = "not judged" if line.met is None or not judged else "met" if line.met else "**missed**"
        rows.append((line.what, line.target, line.measured, str(line.runs or ""), line.target and result))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def hardware() -> str:
    described = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", described.read_text()) if described.exists() else None
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{named[1] if named else platform.machine()}, {cores} cores, {memory:.0f} GiB, "
        f"{platform.system()}, Python {platform.python_version()}"
    )
