"""Summaries, findings and comparisons in the terminal."""

import statistics
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TextIO

import attrs

from beacof import Comparison, Estimate, HeatMap, LineChart, Table
from beacof._analysis.results import StoredRun
from beacof._analysis.summary import ArmResult, Summary
from beacof._calls.usage import Usage
from beacof._json import from_plain
from beacof._scenario.findings import Chart, View
from beacof._store.about import About
from sims.comparisons import level, p_value
from sims.output import Format, console, fits, print_prose, print_table
from sims.overview import Overview

_MOST_POINTS = 6  # of a line, on a screen


def _figure(value: float) -> str:
    return f"{value:.3{'f' if abs(value) < 1e15 else 'e'}}"


def _interval(ci95: Sequence[float] | None) -> str:
    return f" [{_figure(ci95[0])}, {_figure(ci95[1])}]" if ci95 else ""


def _estimate(metric: Estimate | None) -> str:
    if not metric:
        return "–"
    spread = f" ± {_figure(metric.sd)}" if metric.sd is not None else ""
    return f"{_figure(metric.mean)}{spread}{_interval(metric.ci95)}"


def _score(arm: ArmResult, name: str) -> str:
    """With its count, if it comes from fewer cases than the arm finished."""
    metric, cases = (
        arm.metrics.get(name),
        arm.cases or max((one.n for one in arm.metrics.values()), default=0),
    )
    return _estimate(metric) + (f" (n={metric.n:,})" if metric and 0 < metric.n < cases else "")


def usage_line(usage: Usage) -> str:
    cost = "cost unknown" if usage.cost is None else f"cost {usage.cost:.4f}"
    tokens = f"{usage.prompt_tokens:,} prompt and {usage.completion_tokens:,} completion tokens"
    return f"{usage.calls:,} call{'s' * (usage.calls != 1)}, {tokens}, {cost}"


def cache_line(usage: Mapping[str, Any]) -> str:
    if not (saving := usage.get("cache_saving")):
        return ""
    if saving < 0:
        return f"\nWriting to the provider's prompt cache cost {-saving:.4f} more than reading it saved."
    return f"\nPrompt caching saved {saving:.4f}, which is {saving / (usage['cost'] + saving):.0%}."


def saved_line(usage: Mapping[str, Any]) -> str:
    """What sharing and reuse saved, if anything."""
    if not (saved := from_plain(usage.get("saved", {}), Usage)).calls:
        return ""
    amount = usage_line(saved).removesuffix(", cost unknown")
    return f"\nSharing saved {amount}.\nEach arm shows what it would use alone."


def score_table(overview: Overview, metrics: Sequence[str]) -> Table:
    """Each arm's scores on these metrics, and what it used."""
    arms, unit = overview.summary.results, overview.about.unit
    estimates = [arm.metrics[name] for arm in arms for name in metrics if name in arm.metrics]
    legend = "mean" + (" ± SD over repeats" if any(e.sd is not None for e in estimates) else "")
    if any(e.ci95 for e in estimates):
        legend += f" [95% interval over {unit}s]"
    else:
        legend = f"{legend} (one {unit} gives no interval)" if estimates else "no scores"
    priced = any(arm.usage.cost is not None for arm in arms)
    rows = [
        [
            arm.arm,
            *(_score(arm, name) for name in metrics),
            *(f"{arm.episodes[key]:,}" for key in ("done", "failed")),
            f"{arm.usage.calls:,}",
            f"{arm.usage.prompt_tokens + arm.usage.completion_tokens:,}",
            *(["–" if arm.usage.cost is None else f"{arm.usage.cost:.4f}"] if priced else []),
        ]
        for arm in arms
    ]
    columns = ["arm", *metrics, "done", "failed", "calls", "tokens", *(["cost"] if priced else [])]
    return Table(f"{overview.summary.scenario}: {legend}", columns, rows)


def _on_a_screen(overview: Overview) -> Table:
    """The primary metric, and those after it for as long as they fit."""
    metrics, shown = overview.metrics, 1
    while shown < len(metrics) and fits(score_table(overview, metrics[: shown + 1])):
        shown += 1
    table, rest = score_table(overview, metrics[:shown]), [*metrics[shown:], *overview.equilibrium]
    return attrs.evolve(
        table, caption=f"Not shown here, but in the report and --json: {', '.join(rest)}." * bool(rest)
    )


def _in_full(overview: Overview) -> Iterator[Table]:
    yield score_table(overview, overview.metrics)
    if chosen := [arm for arm in overview.summary.results if arm.metrics.keys() & overview.equilibrium]:
        rows = [[arm.arm, *(_score(arm, name) for name in overview.equilibrium)] for arm in chosen]
        yield Table("How near to equilibrium", ["arm", *overview.equilibrium], rows)


def _long_table(summary: Summary, about: About) -> Table:
    """One row for each arm and metric, with numbers as numbers."""
    kinds = {"synthetic": bool(about.synthetic), **({"recorded": True} if about.recorded else {})}
    usage = ("calls", "prompt_tokens", "completion_tokens", "cost")
    rows = [
        [
            *(arm.arm, name, metric.mean, *(metric.ci95 or (None, None)), metric.sd, metric.n),
            *(arm.episodes["failed"], *(getattr(arm.usage, key) for key in usage), *kinds.values()),
        ]
        for arm in summary.results
        for name, metric in arm.metrics.items()
    ]
    columns = ["arm", "metric", "mean", "ci95_low", "ci95_high", "sd", "n", "failed", *usage, *kinds]
    return Table("", columns, rows)


def _mean(values: Iterable[Estimate | None]) -> Estimate | None:
    known = [value.mean for value in values if value]
    return Estimate(statistics.fmean(known), None, 0) if known else None


def chart_table(chart: Chart) -> Table:
    """A row for each line, or for each row of a heat map. A long line gives evenly spaced points."""
    cells = {(name, x): value for name, x, value in chart.points}
    names, xs = list({name: None for name, _ in cells}), list({x: None for _, x in cells})
    caption = chart.caption
    if isinstance(chart, LineChart) and not any(isinstance(x, str) for x in xs):
        xs.sort()
        if len(xs) > _MOST_POINTS:
            caption += f" {_MOST_POINTS} of {len(xs):,} points; the report has them all."
            xs = [xs[round(n * (len(xs) - 1) / (_MOST_POINTS - 1))] for n in range(_MOST_POINTS)]
    grid = [[cells.get((name, x)) for x in xs] for name in names]
    if isinstance(chart, HeatMap) and chart.means:
        grid = [*([*row, _mean(row)] for row in grid), [*map(_mean, zip(*grid, strict=True)), None]]
        names, xs = [*names, "mean"], [*xs, "mean"]
    corner = (" \\ " if isinstance(chart, HeatMap) else " by ").join(filter(None, (chart.y, chart.x)))
    columns = [corner, *(f"{x:g}" if isinstance(x, float) else x for x in xs)]
    rows = [[name, *map(_estimate, row)] for name, row in zip(names, grid, strict=True)]
    return Table(chart.title, columns, rows, caption=caption.strip(), arm=chart.arm)


def _prose_stream(format: Format) -> TextIO:
    """CSV and LaTeX keep stdout for the tables alone."""
    return sys.stderr if format in ("csv", "latex") else sys.stdout


def show_headline(headline: str, format: Format) -> None:
    if headline:
        print_prose(console(_prose_stream(format)), f"\n{headline}", "bold")


def show_findings(views: Iterable[View], remarks: Iterable[str], notice: str | None, format: Format) -> None:
    """Tables and charts, then remarks."""
    tables = (chart_table(view) if isinstance(view, Chart) else view for view in views if view.terminal)
    for index, table in enumerate(table for table in tables if isinstance(table, Table)):
        if index and format == "csv":
            print()
        print_table(table, format)
    out = console(_prose_stream(format))
    if format in ("table", "markdown"):
        out.print()
    for remark in remarks:
        print_prose(out, remark)
    if notice:
        print_prose(out, notice, "bold yellow")


def show_summary(run: StoredRun, format: Format) -> None:
    overview = Overview.of(run)
    summary, findings = overview.summary, overview.findings
    views, long = findings.views, _long_table(summary, overview.about)
    show_headline(overview.headline, format)
    scored = long.rows or not any(view.terminal for view in views)
    if format == "csv" and long.rows:
        views = [long]
    elif summary.results and scored and not findings.replaces_scores:
        views = [*([_on_a_screen(overview)] if format == "table" else _in_full(overview)), *views]
    show_findings(views, overview.remarks, summary.notice, format)
    for entry in summary.notes:
        print_prose(console(sys.stderr), f"Note ({entry['episodes']:,} of the episodes): {entry['note']}")


def comparison_table(rows: Sequence[Comparison], format: Format, unit: str = "case") -> Table:
    if format == "csv":
        columns = ["metric", "a", "b", "difference", "ci95_low", "ci95_high", "n", "p", "p_holm", "verdict"]
        cells = (
            [r.metric, r.a, r.b, r.difference, *(r.ci95 or (None, None)), r.n, r.p, r.p_holm, r.verdict]
            for r in rows
        )
        return Table("", columns, cells)
    title = f"Differences paired by {unit} [{level(rows)} interval]"
    if len(rows) > 1:
        title += f", with Holm's correction over {len(rows)} tests"
    lines = []
    for r in rows:
        difference, *ends = r.figures()
        difference += f" [{', '.join(ends)}]" if ends else ""
        lines.append([f"{r.a} − {r.b}", r.metric, difference, r.n, p_value(r), r.verdict])
    columns = ["a − b", "metric", "difference", f"{unit}s", "p", "verdict"]
    if format == "table" and len({r.metric for r in rows}) == 1:  # a screen has no room to repeat it
        return Table(title, [columns[0], rows[0].metric, *columns[3:]], [[one[0], *one[2:]] for one in lines])
    return Table(title, columns, lines)
