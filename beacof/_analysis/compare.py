"""Paired differences between arms, within a run or across runs."""

import itertools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from beacof._analysis.results import Results
from beacof._analysis.summary import bounds_of
from beacof._errors import InputError, unknown
from beacof._stats.intervals import Estimate, means_by
from beacof._stats.paired import holm, sign_flip_p
from beacof._store.store import Store

ALPHA = 0.05
Scores = Mapping[str, Mapping[str, float]]
"""For each metric, each case's mean over its repeats."""


def compare(
    runs: Sequence[Results], metrics: Sequence[str] = (), baseline: str | None = None
) -> list[dict[str, Any]]:
    """Each arm minus each other, or minus `baseline`. Holm's correction spans all the rows returned."""
    arms = _arms(runs)
    with Store.open(runs[0].path) as store:
        ranges = store.get("about")["ranges"]
    known = dict.fromkeys(metric for scores in arms.values() for metric in scores)
    for name in set(metrics) - known.keys():
        raise unknown("metric", name, known)
    if baseline is not None and baseline not in arms:
        raise unknown("arm", baseline, arms)
    pairs = (
        [(arm, baseline) for arm in arms if arm != baseline] if baseline else itertools.combinations(arms, 2)
    )
    diagnostics = ("regret", "epsilon", "forecast_brier", "no_answer")
    wanted = metrics or [name for name in known if name not in diagnostics] or list(known)
    rows = [
        {"metric": metric, "a": a, "b": b, **difference(arms[a][metric], arms[b][metric], ranges.get(metric))}
        for metric, (a, b) in itertools.product(wanted, pairs)
        if arms[a].get(metric, {}).keys() & arms[b].get(metric, {}).keys()
    ]
    for row, adjusted in zip(rows, holm([row["p"] for row in rows]), strict=True):
        higher = row["a"] if row["difference"] > 0 else row["b"]
        clear = adjusted < ALPHA
        row |= {
            "p_holm": adjusted,
            "clear": clear,
            "verdict": f"{higher} is higher" if clear else "no clear difference",
        }
    return rows


def too_few(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """A warning if no result could have been clear: the least p-value from n cases is 2 / 2^n."""
    if not rows or (most := max(row["n"] for row in rows)) > (bar := math.log2(2 * len(rows) / ALPHA)):
        return []
    return [f"Too few cases ({most}) for any difference to be clear: that takes {int(bar) + 1} or more."]


def difference(
    a: Mapping[str, float], b: Mapping[str, float], declared: Sequence[float | None] | None = None
) -> dict[str, Any]:
    """`a` minus `b`, over the cases that both have."""
    gaps = {case: value - b[case] for case, value in a.items() if case in b}
    bounds = bounds_of((*a.values(), *b.values()), declared)
    either_way = bounds and (bounds[0] - bounds[1], bounds[1] - bounds[0])
    estimate = Estimate.of(((case, 0, gap) for case, gap in gaps.items()), either_way)
    return {
        "difference": estimate.mean,
        "ci95": estimate.ci95,
        "n": estimate.n,
        "p": sign_flip_p(list(gaps.values())),
    }


def _arms(runs: Sequence[Results]) -> dict[str, Scores]:
    arms: dict[str, Scores] = {}
    texts: dict[str, str] = {}
    names = [run.path.resolve().name for run in runs]
    for run, name in zip(runs, names, strict=True):
        label = "" if len(runs) == 1 else f"{name if names.count(name) == 1 else run.path}:"
        values: dict[str, dict[str, list[tuple[str, float]]]] = defaultdict(lambda: defaultdict(list))
        with Store.open(run.path) as store:
            for key, digest in store.digests():
                for metric, value in digest["metrics"].items():
                    values[label + key.arm][metric].append((digest["case"], value))
        for case in run.cases() if values else ():
            if texts.setdefault(case.id, case.text) != case.text:
                raise InputError(
                    f"Case {case.id} is not the same case in all these runs, so they cannot be paired."
                )
        arms |= {
            arm: {metric: means_by(rows) for metric, rows in scores.items()} for arm, scores in values.items()
        }
    return arms
