"""People's results, in a table by case, as an arm to set beside a run's."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from beacof._data.limits import listing, quote
from beacof._data.loader import read_file
from beacof._data.open_answers import normal
from beacof._data.row import Row
from beacof._data.values import truth_of
from beacof._plan.records import as_file
from beacof._scenario.case import Case, is_right
from beacof._stats.intervals import means_by
from beacof._store.store import FILE

PEOPLE = "people"
_CASE = "case|case_id|id"


def is_table(given: object) -> bool:
    if isinstance(given, str | os.PathLike):
        return Path(given).is_file() and Path(given).name != FILE
    return isinstance(given, list | tuple) or hasattr(given, "columns")


def scores_of(
    table: Any, cases: Sequence[Case], metrics: Sequence[str]
) -> dict[str, dict[str, Mapping[str, float]]]:
    """By group, metric and case, the mean over the people. An `answer` is graded as the metric `accuracy`."""
    by_id, values = {case.id: case for case in cases}, defaultdict[str, Any](lambda: defaultdict(list))
    given = (
        contextlib.nullcontext(Path(table))
        if isinstance(table, str | os.PathLike)
        else as_file(table, PEOPLE)
    )
    with given as path:
        file = read_file(path, [_CASE])
        rows = [Row(file, raw, "") for raw in file.rows]
        for row in rows:
            name = row.text(_CASE)
            if case := by_id.get(name) or by_id.get(name.removesuffix(".0")):
                for metric, value in _scored(row, case, metrics):
                    values[row.text("group", PEOPLE)][metric].append((case.id, value))
        if not values:
            known = any(row.text(_CASE) in by_id for row in rows)
            raise rows[0].error(
                f"no row has `answer`, or one of the run's metrics: {listing(metrics)}"
                if known
                else f"{quote(rows[0].text(_CASE))} is not a case of the run, nor is any other row's"
            )
    return {group: {metric: means_by(own[metric]) for metric in own} for group, own in values.items()}


def _scored(row: Row, case: Case, metrics: Sequence[str]) -> Iterator[tuple[str, float]]:
    for metric in filter(row.has, metrics):
        truth = truth_of(row.text(metric))
        yield metric, row.number(metric) if truth is None else float(truth)
    if "accuracy" in metrics and not row.has("accuracy") and row.has("answer") and case.gold is not None:
        if case.options:
            yield "accuracy", is_right(row.choice("answer", case.options), case.gold)
        elif case.open_answer:
            yield "accuracy", is_right(normal(row.text("answer"), case.open_answer), case.gold)
