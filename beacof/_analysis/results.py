"""Reading a stored run, finished or in progress."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs

from beacof._analysis.rows import KINDS, rows_of
from beacof._analysis.summary import Summary, summarise
from beacof._calls.usage import Usage
from beacof._errors import unknown
from beacof._json import from_json, from_plain
from beacof._scenario.case import Case
from beacof._scenario.findings import Findings
from beacof._scenario.records import Record
from beacof._stats.intervals import Estimate
from beacof._store.store import Store


@attrs.frozen
class StoredRun:
    """The part of `Results` that only reads."""

    path: Path
    summary: Mapping[str, Any] = attrs.field(repr=False)
    """What `--json` prints."""

    @property
    def status(self) -> str:
        """`complete` or `partial`."""
        return str(self.summary["status"])

    @property
    def usage(self) -> Usage:
        return from_plain(self.summary["usage"], Usage)

    @property
    def metrics(self) -> dict[str, dict[str, Estimate]]:
        """Each arm's estimates, by metric."""
        return {arm.arm: arm.metrics for arm in Summary.read(self.summary).results}

    def cases(self) -> list[Case]:
        with Store.open(self.path) as store:
            return store.cases()[: store.get("plan")["design"]["limit"]]

    def episodes(self, arm: str | None = None) -> Iterator[Record]:
        """The episodes in case order, streamed."""
        with Store.open(self.path) as store:
            yield from (from_json(body, Record) for body in store.bodies(arm))

    def rows(
        self,
        kind: str = "episodes",
    ) -> list[dict[str, Any]]:
        """Flat rows: `pandas.DataFrame(results.rows("turns"))`. The kinds are those of `export`."""
        if kind not in KINDS:
            raise unknown("kind of row", kind, KINDS)
        with Store.open(self.path) as store:
            return list(rows_of(store, kind))


def read_run(run: str | os.PathLike[str]) -> StoredRun:
    path = Path(run)
    with Store.open(path) as store:
        summary = store.get("summary") or summarise(store, Findings(), finished=False, stopped=None)
    return StoredRun(path, summary | {"run": str(path)})
