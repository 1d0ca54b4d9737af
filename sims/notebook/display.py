"""Results, records, comparisons and findings as HTML."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jinja2

from beacof import Comparison, HeatMap, LineChart, Record, Results, Table
from beacof._scenario.findings import View
from beacof._stats.comparison import Comparisons
from sims.notebook import plot
from sims.overview import Overview
from sims.report.wording import cell
from sims.tables import chart_table, comparison_table, score_table, usage_line

_JINJA = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_JINJA.filters["cell"] = cell
_MOST_CHARTS = 6


def html_of(value: object) -> str:
    parts: Any = _JINJA.get_template("parts.html").module
    match value:
        case Results():
            overview = Overview.of(value)
            views = [_drawn(parts, view) for view in _views(overview)]
            body = parts.results(value, overview, views, usage_line(value.usage))
        case Record():
            body = parts.record(value)
        case Comparison():
            body = parts.table(comparison_table([value], "table"))
        case Comparisons() if value:
            body = parts.table(comparison_table(value, "table"))
        case View():
            body = _drawn(parts, value)
        case _:
            body = "Nothing to compare."
    return str(parts.whole(body))


def _views(overview: Overview) -> Iterator[View]:
    findings = overview.findings
    if overview.metrics and not findings.replaces_scores:
        yield score_table(overview, overview.metrics[:3])
        if overview.comparisons:
            yield comparison_table(overview.comparisons, "table", overview.about.unit)
    yield from (view for view in findings.views if isinstance(view, Table) and view.terminal)
    yield from [view for view in findings.views if not isinstance(view, Table)][:_MOST_CHARTS]


def _drawn(parts: Any, view: View) -> Any:
    if isinstance(view, LineChart):
        return parts.lines(view, plot.Plot.of(view), plot)
    return parts.table(chart_table(view), _shades(view)) if isinstance(view, HeatMap) else parts.table(view)


def _shades(chart: HeatMap) -> Sequence[Sequence[str]]:
    """Each cell's colour: blue above zero and orange below, stronger away from it."""
    cells = {(name, x): value.mean for name, x, value in chart.points if value}
    reach = max(map(abs, chart.bounds or cells.values()), default=0) or 1

    def shade(mean: float) -> str:
        return f"rgba({'0,114,178' if mean > 0 else '213,94,0'},{0.6 * min(1, abs(mean) / reach):.2f})"

    names, xs = {name: None for name, _, _ in chart.points}, {x: None for _, x, _ in chart.points}
    return [["", *(shade(cells.get((name, x), 0)) for x in xs)] for name in names]
