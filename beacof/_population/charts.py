"""A study's measures over the rounds, with bands over its repeats."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from beacof._scenario.findings import LineChart, Table
from beacof._scenario.study import Study
from beacof._stats.intervals import Estimate

_BARS = "▁▂▃▄▅▆▇█"
_WIDTH = 24


def sparkline(values: Sequence[float]) -> str:
    """Shares are drawn from 0 to 1, and anything else between its own ends."""
    low, high = (0, 1) if all(0 <= value <= 1 for value in values) else (min(values), max(values))
    if len(values) > _WIDTH:
        values = [values[round(n * (len(values) - 1) / (_WIDTH - 1))] for n in range(_WIDTH)]
    return "".join(_BARS[round((value - low) / (high - low or 1) * (len(_BARS) - 1))] for value in values)


def over_the_rounds(study: Study[Any], ranges: Mapping[str, tuple[float, float]]) -> dict[str, Any]:
    runs: dict[str, dict[str, dict[int, list[float]]]] = defaultdict(
        lambda: defaultdict(lambda: defaultdict(list))
    )
    for record in study.records():
        for name, course in record.course.items():
            for round, value in course:
                runs[name][record.arm][round].append(value)
    charts, rows = [], []
    for name, arms in runs.items():
        values = [value for rounds in arms.values() for own in rounds.values() for value in own]
        low, high = ranges.get(name, (0.0, 1.0))
        bounds = (low, high) if low <= min(values) and max(values) <= high < float("inf") else None
        points = [
            (arm, round, Estimate.of(((str(n), 0, value) for n, value in enumerate(own)), bounds))
            for arm, rounds in arms.items()
            for round, own in rounds.items()
        ]
        banded = any(estimate.ci95 for _, _, estimate in points)
        caption = "Means over repeats, with 95% intervals." if banded else ""
        title = name.replace("_", " ").capitalize()
        charts.append(
            LineChart(title, points, x="round", y=name, bounds=bounds, caption=caption, terminal=False)
        )
        for arm, rounds in arms.items():
            means = [statistics.fmean(rounds[round]) for round in sorted(rounds)]
            rows.append([name, arm, f"{means[0]:.2f}", sparkline(means), f"{means[-1]:.2f}"])
    table = Table("Over the rounds", ["measure", "arm", "first", "course", "last"], rows)
    return {"rounds": [*charts, table]} if charts else {}
