"""Paired differences between arms, within a run or across runs."""

import math
from collections.abc import Sequence
from typing import Any

import attrs

from beacof._analysis.families import Scores
from beacof._analysis.people import is_table, scores_of
from beacof._analysis.results import StoredRun, read_run
from beacof._analysis.scoring import choice_metrics_of
from beacof._analysis.units import unit_of
from beacof._errors import InputError, unknown
from beacof._scenario.case import Case
from beacof._scenario.planned import PlannedComparisons
from beacof._stats.comparison import Comparison, Comparisons
from beacof._stats.intervals import ALPHA
from beacof._store.store import Store


def compare_runs(
    *runs: Any, metrics: str | Sequence[str] = (), baseline: str | None = None
) -> list[Comparison]:
    """Paired differences between the arms of one run or of several: by default, the planned comparisons.

    `metrics` tests those for every pair of arms, and `baseline` takes that arm from each other one. Holm's
    correction spans the rows returned. A run is its results or its folder. A table's file or a data frame
    holds people's results by case, and each arm is then set against those.
    """
    own = (run if isinstance(run, StoredRun) else read_run(run) for run in runs if not is_table(run))
    loaded = {run.path.resolve(): run for run in own}
    if not loaded:
        raise InputError("compare needs one or more runs.")
    named = [metrics] if isinstance(metrics, str) else metrics
    return Comparisons(compare([*loaded.values()], named, baseline, [*filter(is_table, runs)]))


def compare(
    runs: Sequence[StoredRun],
    metrics: Sequence[str] = (),
    baseline: str | None = None,
    people: Sequence[Any] = (),
) -> list[Comparison]:
    scores = _scores(runs)
    for table in people:
        scores = _beside(scores, table, runs)
    for name in set(metrics).difference(scores.metrics):
        if any(name in own for run in runs for own in run.metrics.values()):
            raise InputError(f"{name} is stored as one figure for each arm, so it cannot be paired by case.")
        raise unknown("metric", name, scores.metrics)
    if baseline is not None and baseline not in scores.arms:
        raise unknown("arm", baseline, scores.arms)
    return scores.family(metrics, baseline)


def _beside(scores: Scores, table: Any, runs: Sequence[StoredRun]) -> Scores:
    with Store.open(runs[0].path) as store:
        if unit_of(store) != "case":
            raise InputError("People's results are paired by case, and this run's statistics count repeats.")
    groups = scores_of(table, [case for run in runs for case in run.cases()], scores.metrics)
    for name in groups.keys() & scores.arms.keys():
        raise InputError(f"Two things to compare are called {name}. Give each table a `group` of its own.")
    measured = [metric for own in groups.values() for metric in own]
    primary = (
        scores.planned.metric if scores.planned.metric in measured else min(measured, key="accuracy".__ne__)
    )
    pairs = tuple((arm, group) for arm in scores.arms for group in groups)
    return attrs.evolve(scores, arms={**scores.arms, **groups}, planned=PlannedComparisons(primary, pairs))


def too_few(rows: Sequence[Comparison], unit: str = "case") -> list[str]:
    """A warning if no result could have been clear: the least p-value from n cases is 2 / 2^n."""
    if not rows or (cases := max(row.n for row in rows)) > (bar := math.log2(2 * len(rows) / ALPHA)):
        return []
    return [f"Too few {unit}s ({cases}) for any difference to be clear: that takes {int(bar) + 1} or more."]


def _scores(runs: Sequence[StoredRun]) -> Scores:
    own = [choice_metrics_of(run) for run in runs]
    # Where one run's scenario took the name of an engine's metric, that gives way in all the runs.
    shared = [max(names, key=len) for names in zip(*own, strict=True)]
    folders, found = [run.path.resolve().name for run in runs], {}
    for run, folder, names in zip(runs, folders, own, strict=True):
        with Store.open(run.path) as store:
            scores = Scores.of(store, dict(zip(names, shared, strict=True)))
        if len(runs) == 1:
            return scores
        found[folder if folders.count(folder) == 1 else str(run.path)] = scores
    _check_cases([run for run, scores in zip(runs, found.values(), strict=True) if scores.arms])
    return Scores.across(found)


def _check_cases(runs: Sequence[StoredRun]) -> None:
    cases: dict[str, Case] = {}
    for case in (case for run in runs for case in run.cases()):
        first = cases.setdefault(case.id, case)
        for part in ("text", "options", "gold"):
            if getattr(first, part) != getattr(case, part):
                raise InputError(
                    f"Case {case.id} is not the same case in all these runs, so they cannot be paired: "
                    f"they differ in its {part}."
                )
