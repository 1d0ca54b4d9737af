"""Where the parts of a line chart go, in pixels."""

from typing import NamedTuple, Self

import attrs

from beacof import LineChart

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777")  # Okabe and Ito's
LEFT, RIGHT, TOP, BOTTOM = 56, 560, 12, 232
_TICKS, _MOST_LABELS = 4, 8


class Mark(NamedTuple):
    x: float
    y: float
    interval: list[float]
    label: str


class Line(NamedTuple):
    name: str
    colour: str
    marks: list[Mark]


@attrs.frozen
class Plot:
    lines: list[Line]
    joined: bool
    """Points at names are not."""
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]

    @classmethod
    def of(cls, chart: LineChart) -> Self:
        points = [(name, x, value) for name, x, value in chart.points if value]
        names, xs = list({name: None for name, _, _ in points}), list({x: None for _, x, _ in points})
        joined = not any(isinstance(x, str) for x in xs)
        places = {x: float(x) if joined else float(place) for place, x in enumerate(xs)}
        ends = [end for _, _, value in points for end in value.ci95 or (value.mean,)]
        low, high = chart.bounds or (min(ends, default=0), max(ends, default=1))
        first, last = min(places.values(), default=0), max(places.values(), default=0)

        def across(x: float | str) -> float:
            return LEFT + (RIGHT - LEFT) * (0.08 + 0.84 * _share(places[x], first, last))

        def up(value: float) -> float:
            return BOTTOM - (BOTTOM - TOP) * min(1, max(0, _share(value, low, high)))

        lines = []
        for number, name in enumerate(names):
            aside = min(4, 24 / len(names)) * (number - (len(names) - 1) / 2)  # keeps intervals apart
            marks = (
                Mark(across(x) + aside, up(y.mean), [*map(up, y.ci95 or ())], f"{name} {x}: {y}")
                for own, x, y in points
                if own == name
            )
            lines.append(Line(name, COLOURS[number % len(COLOURS)], sorted(marks)))
        labelled = sorted(xs, key=across)[:: -(-len(xs) // _MOST_LABELS) if joined and xs else 1]
        values = {low + (high - low) * step / _TICKS for step in range(_TICKS + 1)}
        return cls(
            lines,
            joined,
            [(across(x), x if isinstance(x, str) else f"{x:g}") for x in labelled],
            [(up(value), f"{value:.3g}") for value in sorted(values)],
        )


def _share(value: float, low: float, high: float) -> float:
    return (value - low) / (high - low) if high > low else 0.5
