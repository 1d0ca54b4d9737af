"""Each member's reputation over the cases, as a chart."""

import math
import statistics
from collections import defaultdict
from typing import Any

from beacof._scenario.findings import LineChart
from beacof._scenario.records import Record
from beacof._scenario.study import Study

_MOST_POINTS = 200
_SHOWN = {
    "reputation": (
        "weight",
        None,
        "Each member's weight: the log-odds that its vote adds to an option.",
    ),
    "carry": ("belief", (0.0, 1.0), "What its listeners believe of each member at the end of a case."),
}


def reputation_chart(study: Study[Any], arm: str) -> LineChart | None:
    """Of the first repeat alone, since members may change parts from one repeat to the next."""
    step = math.ceil(len(study.cases) / _MOST_POINTS)
    numbers = {study.cases[n].id: n + 1 for n in range(len(study.cases) - 1, -1, -step)}
    points, kind = [], None
    for record in study.records(arm):
        if record.memory and not record.error and record.repeat == 0 and record.case in numbers:
            kind = record.memory.kind
            names = {turn.speaker: f"{turn.speaker} ({turn.model})" for turn in record.turns if turn.model}
            values = record.memory.weights or _believed(record)
            points += [(names.get(name, name), numbers[record.case], value) for name, value in values.items()]
    if not kind or not points:
        return None
    y, bounds, caption = _SHOWN[kind]
    caption += " The first repeat is shown." * (study.repeats > 1)
    title = "Reputation over the cases"
    return LineChart(title, points, x="case", y=y, bounds=bounds, caption=caption, arm=arm, terminal=False)


def _believed(record: Record) -> dict[str, float]:
    means: dict[str, list[float]] = defaultdict(list)
    for state in record.beliefs:
        if state.round == record.beliefs[-1].round:
            means[state.subject] += state.mean.values()
    return {name: statistics.fmean(values) for name, values in means.items()}
