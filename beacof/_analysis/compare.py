"""Paired differences between arms, within a run or across runs."""

import itertools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import attrs

from beacof._analysis.results import Results
from beacof._analysis.scoring import choice_metrics_of
from beacof._analysis.summary import bounds_of
from beacof._errors import InputError, unknown
from beacof._stats.intervals import Estimate, means_by
from beacof._stats.paired import holm, sign_flip_p
from beacof._store.store import Store

ALPHA = 0.05
Scores = Mapping[str, Mapping[str, float]]
"""For each metric, each case's mean over its repeats."""


@attrs.frozen
class Comparison:
    """Arm `a` minus arm `b`, over the `n` cases that both have."""

    metric: str
    a: str
    b: str
    difference: float
    ci95: tuple[float, float] | None
    n: int
    p: float
    p_holm: float
    clear: bool
    verdict: str


def compare(
    runs: Sequence[Results], metrics: Sequence[str] = (), baseline: str | None = None
) -> list[Comparison]:
    """Each arm minus each other, or minus `baseline`. Holm's correction spans all the rows returned."""
    own = [choice_metrics_of(run) for run in runs]
    # Where one run's scenario took the name of an engine's metric, that gives way in all the runs.
    shared = [max(names, key=len) for names in zip(*own, strict=True)]
    renames = [dict(zip(names, shared, strict=True)) for names in own]
    arms = _arms(runs, renames)
    with Store.open(runs[0].path) as store:
        ranges = {renames[0].get(name, name): ends for name, ends in store.get("about")["ranges"].items()}
    known = dict.fromkeys(metric for scores in arms.values() for metric in scores)
    for name in set(metrics) - known.keys():
        raise unknown("metric", name, known)
    if baseline is not None and baseline not in arms:
        raise unknown("arm", baseline, arms)
    pairs = list(itertools.combinations(arms, 2))
    if baseline:
        pairs = [(arm, baseline) for arm in arms if arm != baseline]
    wanted = metrics or [name for name in known if name not in (*shared, "no_answer")] or list(known)
    tests = {
        (metric, a, b): difference(arms[a][metric], arms[b][metric], ranges.get(metric))
        for metric, (a, b) in itertools.product(wanted, pairs)
        if arms[a].get(metric, {}).keys() & arms[b].get(metric, {}).keys()
    }
    rows, corrected = [], holm([p for _, p in tests.values()])
    for ((metric, a, b), (gap, p)), p_holm in zip(tests.items(), corrected, strict=True):
        clear = p_holm < ALPHA
        verdict = f"{a if gap.mean > 0 else b} is higher" if clear else "no clear difference"
        rows.append(Comparison(metric, a, b, gap.mean, gap.ci95, gap.n, p, p_holm, clear, verdict))
    return rows


def too_few(rows: Sequence[Comparison]) -> list[str]:
    """A warning if no result could have been clear: the least p-value from n cases is 2 / 2^n."""
    if not rows or (most := max(row.n for row in rows)) > (bar := math.log2(2 * len(rows) / ALPHA)):
        return []
    return [f"Too few cases ({most}) for any difference to be clear: that takes {int(bar) + 1} or more."]


def difference(
    a: Mapping[str, float], b: Mapping[str, float], declared: Sequence[float | None] | None = None
) -> tuple[Estimate, float]:
    """`a` minus `b`, over the cases that both have, and its p-value."""
    gaps = {case: value - b[case] for case, value in a.items() if case in b}
    bounds = bounds_of((*a.values(), *b.values()), declared)
    either_way = bounds and (bounds[0] - bounds[1], bounds[1] - bounds[0])
    estimate = Estimate.of(((case, 0, gap) for case, gap in gaps.items()), either_way)
    return estimate, sign_flip_p(list(gaps.values()))


def _arms(runs: Sequence[Results], renames: Sequence[Mapping[str, str]]) -> dict[str, Scores]:
    arms: dict[str, Scores] = {}
    texts: dict[str, str] = {}
    names = [run.path.resolve().name for run in runs]
    for run, name, renamed in zip(runs, names, renames, strict=True):
        label = "" if len(runs) == 1 else f"{name if names.count(name) == 1 else run.path}:"
        values: dict[str, dict[str, list[tuple[str, float]]]] = defaultdict(lambda: defaultdict(list))
        with Store.open(run.path) as store:
            for key, digest in store.digests():
                for metric, value in digest["metrics"].items():
                    values[label + key.arm][renamed.get(metric, metric)].append((digest["case"], value))
        for case in run.cases() if values else ():
            if texts.setdefault(case.id, case.text) != case.text:
                raise InputError(
                    f"Case {case.id} is not the same case in all these runs, so they cannot be paired."
                )
        for arm, scores in values.items():
            arms[arm] = {metric: means_by(rows) for metric, rows in scores.items()}
    return arms
