"""Paired differences between arms, within a run or across runs."""

import itertools
import math
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import attrs

from beacof._analysis.results import Results, load
from beacof._analysis.scoring import choice_metrics, choice_metrics_of
from beacof._analysis.summary import bounds_of
from beacof._analysis.units import digests_by_unit, unit_of
from beacof._errors import InputError, unknown
from beacof._scenario.case import Case
from beacof._stats.intervals import Estimate, means_by
from beacof._stats.paired import LEAST_P, holm, sign_flip_p
from beacof._store.store import Store

ALPHA = 0.05
_HOPELESS = math.ceil(ALPHA / LEAST_P)  # tests; among so many, no p-value survives the correction
CaseMeans = Mapping[str, Mapping[str, float]]
"""For each metric, each case's mean over its repeats."""


@attrs.frozen
class Comparison:
    """Arm `a` minus arm `b`, over the `n` cases that both have; in a population, repeats."""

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


def compare_runs(
    *runs: Results | str | os.PathLike[str], metrics: str | Sequence[str] = (), baseline: str | None = None
) -> list[Comparison]:
    """Paired differences between the arms of one run or of several: each minus each other, or `baseline`.

    Holm's correction spans all the rows returned, so naming `metrics` makes each test more powerful.
    """
    loaded = {(one := run if isinstance(run, Results) else load(run)).path.resolve(): one for run in runs}
    if not loaded:
        raise InputError("compare needs one or more runs.")
    return compare([*loaded.values()], [metrics] if isinstance(metrics, str) else metrics, baseline)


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
        if any(name in own for run in runs for own in run.metrics.values()):
            raise InputError(f"{name} is stored as one figure for each arm, so it cannot be paired by case.")
        raise unknown("metric", name, known)
    if baseline is not None and baseline not in arms:
        raise unknown("arm", baseline, arms)
    pairs = list(itertools.combinations(arms, 2))
    if baseline:
        pairs = [(arm, baseline) for arm in arms if arm != baseline]
    return _tested(arms, _family(arms, metrics or _usual(arms, shared), pairs), ranges)


class Tests(NamedTuple):
    """What `compare` finds in one run."""

    tests: int
    clear: list[Comparison]
    warnings: list[str]


def usual_tests(store: Store) -> Tests | None:
    """None if there are so many that no difference could be clear."""
    arms = _scores(store, "", {})
    rows = _family(arms, _usual(arms, choice_metrics(store).values()), itertools.combinations(arms, 2))
    if len(family := list(itertools.islice(rows, _HOPELESS))) == _HOPELESS:
        return None
    most = max((len(_gaps(arms[a][metric], arms[b][metric])) for metric, a, b in family), default=0)
    clear = _tested(arms, family, store.get("about")["ranges"], only_clear=True)
    return Tests(len(family), clear, _too_few(most, len(family), unit_of(store)))


def clear_differences(store: Store) -> set[tuple[str, str, str]]:
    """The metric and both arms, in either order, of each of those that is clear."""
    clear = found.clear if (found := usual_tests(store)) else []
    return {(row.metric, *pair) for row in clear for pair in ((row.a, row.b), (row.b, row.a))}


def _usual(arms: Mapping[str, CaseMeans], of_choices: Collection[str]) -> list[str]:
    known = list(dict.fromkeys(metric for scores in arms.values() for metric in scores))
    return [name for name in known if name not in (*of_choices, "no_answer")] or known


def _family(
    arms: Mapping[str, CaseMeans], metrics: Sequence[str], pairs: Iterable[tuple[str, str]]
) -> Iterator[tuple[str, str, str]]:
    for metric, (a, b) in itertools.product(metrics, pairs):
        if not arms[a].get(metric, {}).keys().isdisjoint(arms[b].get(metric, {})):
            yield metric, a, b


def _tested(
    arms: Mapping[str, CaseMeans],
    family: Iterable[tuple[str, str, str]],
    ranges: Mapping[str, Sequence[float | None]],
    only_clear: bool = False,
) -> list[Comparison]:
    tests = {
        (metric, a, b): sign_flip_p(list(_gaps(arms[a][metric], arms[b][metric]).values()))
        for metric, a, b in family
    }
    rows = []
    for ((metric, a, b), p), p_holm in zip(tests.items(), holm(list(tests.values())), strict=True):
        if (clear := p_holm < ALPHA) or not only_clear:
            gap = _estimate(arms[a][metric], arms[b][metric], ranges.get(metric))
            verdict = f"{a if gap.mean > 0 else b} is higher" if clear else "no clear difference"
            rows.append(Comparison(metric, a, b, gap.mean, gap.ci95, gap.n, p, p_holm, clear, verdict))
    return rows


def too_few(rows: Sequence[Comparison], unit: str = "case") -> list[str]:
    return _too_few(max((row.n for row in rows), default=0), len(rows), unit)


def _too_few(cases: int, tests: int, unit: str) -> list[str]:
    """A warning if no result could have been clear: the least p-value from n cases is 2 / 2^n."""
    if not tests or cases > (bar := math.log2(2 * tests / ALPHA)):
        return []
    return [f"Too few {unit}s ({cases}) for any difference to be clear: that takes {int(bar) + 1} or more."]


def difference(a: Mapping[str, float], b: Mapping[str, float]) -> tuple[Estimate, float]:
    """`a` minus `b`, over the cases that both have, and its p-value."""
    return _estimate(a, b, None), sign_flip_p(list(_gaps(a, b).values()))


def _gaps(a: Mapping[str, float], b: Mapping[str, float]) -> dict[str, float]:
    return {case: value - b[case] for case, value in a.items() if case in b}


def _estimate(
    a: Mapping[str, float], b: Mapping[str, float], declared: Sequence[float | None] | None
) -> Estimate:
    bounds = bounds_of((*a.values(), *b.values()), declared)
    either_way = bounds and (bounds[0] - bounds[1], bounds[1] - bounds[0])
    return Estimate.of(((case, 0, gap) for case, gap in _gaps(a, b).items()), either_way)


def _arms(runs: Sequence[Results], renames: Sequence[Mapping[str, str]]) -> dict[str, CaseMeans]:
    arms: dict[str, CaseMeans] = {}
    cases: dict[str, Case] = {}
    names = [run.path.resolve().name for run in runs]
    for run, name, renamed in zip(runs, names, renames, strict=True):
        label = "" if len(runs) == 1 else f"{name if names.count(name) == 1 else run.path}:"
        with Store.open(run.path) as store:
            arms |= (own := _scores(store, label, renamed))
        for case in run.cases() if own else ():
            first = cases.setdefault(case.id, case)
            for part in (
                part for part in ("text", "options", "gold") if getattr(first, part) != getattr(case, part)
            ):
                raise InputError(
                    f"Case {case.id} is not the same case in all these runs, so they cannot be paired: "
                    f"they differ in its {part}."
                )
    return arms


def _scores(store: Store, label: str, renamed: Mapping[str, str]) -> dict[str, CaseMeans]:
    values: dict[str, dict[str, list[tuple[str, float]]]] = defaultdict(lambda: defaultdict(list))
    for key, digest in digests_by_unit(store):
        for metric, value in digest["metrics"].items():
            values[label + key.arm][renamed.get(metric, metric)].append((digest["case"], value))
    return {arm: {metric: means_by(rows) for metric, rows in own.items()} for arm, own in values.items()}
