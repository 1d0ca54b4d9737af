"""Summaries and comparisons as tables."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from sims.output import Format, console, print_table, safe, tell

_EQUILIBRIUM = ("regret", "epsilon", "forecast_brier")


def _interval(ci95: Sequence[float] | None, sign: str = "") -> str:
    return f" [{ci95[0]:{sign}.3f}, {ci95[1]:{sign}.3f}]" if ci95 else ""


def _estimate(metric: Mapping[str, Any] | None) -> str:
    if not metric:
        return "–"
    spread = f" ± {metric['sd']:.3f}" if metric.get("sd") is not None else ""
    return f"{metric['mean']:.3f}{spread}{_interval(metric['ci95'])}"


def usage_line(usage: Mapping[str, Any]) -> str:
    cost = "cost unknown" if usage["cost"] is None else f"cost {usage['cost']:.4f}"
    tokens = f"{usage['prompt_tokens']:,} prompt and {usage['completion_tokens']:,} completion tokens"
    return f"{usage['calls']:,} call{'s' * (usage['calls'] != 1)}, {tokens}, {cost}"


def score_tables(summary: Mapping[str, Any]) -> list[dict[str, Any]]:
    arms = summary["results"]
    metrics = list(dict.fromkeys(name for arm in arms for name in arm["metrics"]))
    if summary.get("tables") and (not metrics or "pairs" in summary):  # influence's matrices hold its scores
        return []
    estimates = [estimate for arm in arms for estimate in arm["metrics"].values()]
    legend = "mean" + (" ± SD over repeats" if any(e.get("sd") is not None for e in estimates) else "")
    if any(e["ci95"] for e in estimates):
        legend += " [95% interval over cases]"
    else:
        legend = f"{legend} (one case gives no interval)" if estimates else "no scores"
    scores = [name for name in metrics if name not in _EQUILIBRIUM]
    priced = any(arm["usage"]["cost"] is not None for arm in arms)
    rows = [
        [
            arm["arm"],
            *(_estimate(arm["metrics"].get(name)) for name in scores),
            *(f"{arm['episodes'][key]:,}" for key in ("done", "failed")),
            f"{(used := arm['usage'])['calls']:,}",
            f"{used['prompt_tokens'] + used['completion_tokens']:,}",
            *(["–" if used["cost"] is None else f"{used['cost']:.4f}"] if priced else []),
        ]
        for arm in arms
    ]
    columns = ["arm", *scores, "done", "failed", "calls", "tokens", *(["cost"] if priced else [])]
    tables = [{"title": f"{summary['scenario']}: {legend}", "columns": columns, "rows": rows}]
    if chosen := [arm for arm in arms if "regret" in arm["metrics"]]:
        rows = [
            [arm["arm"], *(_estimate(arm["metrics"].get(name)) for name in _EQUILIBRIUM)] for arm in chosen
        ]
        tables.append({"title": "How near to equilibrium", "columns": ["arm", *_EQUILIBRIUM], "rows": rows})
    return tables if arms else []


def _long_table(summary: Mapping[str, Any]) -> dict[str, Any]:
    """One row for each arm and metric, with numbers as numbers."""
    usage = ("calls", "prompt_tokens", "completion_tokens", "cost")
    rows = [
        [
            *(
                arm["arm"],
                name,
                metric["mean"],
                *(metric["ci95"] or (None, None)),
                metric.get("sd"),
                metric["n"],
            ),
            *(arm["episodes"]["failed"], *(arm["usage"][key] for key in usage), bool(summary.get("notice"))),
        ]
        for arm in summary["results"]
        for name, metric in arm["metrics"].items()
    ]
    columns = ["arm", "metric", "mean", "ci95_low", "ci95_high", "sd", "n", "failed", *usage, "synthetic"]
    return {"columns": columns, "rows": rows}


def show_findings(findings: Mapping[str, Any], format: Format = "table") -> None:
    """Tables, then remarks. CSV keeps stdout for the tables alone."""
    for index, table in enumerate(findings.get("tables", ())):
        if index and format == "csv":
            print()
        print_table(table, format)
    out = console(sys.stderr if format == "csv" else sys.stdout)
    if format == "markdown":
        out.print()
    for remark in findings.get("remarks", ()):
        out.print(safe(remark))
    if notice := findings.get("notice"):
        out.print(safe(notice), style="bold yellow")


def show_summary(summary: Mapping[str, Any], format: Format = "table") -> None:
    tables = [*score_tables(summary), *summary.get("tables", ())]
    if format == "csv" and (long := _long_table(summary))["rows"]:
        tables = [long]
    show_findings({**summary, "tables": tables}, format)
    for entry in summary["notes"]:
        tell(f"Note ({entry['episodes']:,} of the episodes): {entry['note']}")


def comparison_table(rows: Sequence[Mapping[str, Any]], format: Format) -> dict[str, Any]:
    if format == "csv":
        keys = ("n", "p", "p_holm", "verdict")
        return {
            "columns": ["metric", "a", "b", "difference", "ci95_low", "ci95_high", *keys],
            "rows": [
                [
                    r["metric"],
                    r["a"],
                    r["b"],
                    r["difference"],
                    *(r["ci95"] or (None, None)),
                    *map(r.get, keys),
                ]
                for r in rows
            ],
        }
    return {
        "title": f"Differences paired by case [95% interval], with Holm's correction over {len(rows)} tests",
        "columns": ["a − b", "metric", "difference", "cases", "p", "verdict"],
        "rows": [
            [
                *(f"{r['a']} − {r['b']}", r["metric"], f"{r['difference']:+.3f}{_interval(r['ci95'], '+')}"),
                *(r["n"], f"{r['p_holm']:.3f}" if r["p_holm"] >= 0.001 else "<0.001", r["verdict"]),
            ]
            for r in rows
        ],
    }
