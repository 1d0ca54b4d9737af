"""A stored run's findings, with the views that are made when it is shown."""

import attrs

from beacof import Table
from beacof._analysis.results import StoredRun
from beacof._analysis.scoring import choice_metrics_of
from beacof._analysis.summary import Summary, findings_in
from beacof._scenario.findings import Findings


def findings_of(run: StoredRun) -> Findings:
    findings = findings_in(run.summary)
    pages = dict(findings.pages)
    if shared := _shared_cases(run):
        pages["tables"] = [shared, *pages.get("tables", ())]
    return attrs.evolve(findings, pages=pages)


def _shared_cases(run: StoredRun) -> Table | None:
    if not (arms := [arm for arm in Summary.read(run.summary).results if arm.shared]):
        return None
    of_choices = choice_metrics_of(run)
    metrics = list({name: None for arm in arms for name in arm.shared if name not in of_choices})
    count = max(estimate.n for arm in arms for estimate in arm.shared.values())
    rows = [[arm.arm, *map(arm.shared.get, metrics)] for arm in arms]
    return Table(f"On the {count:,} cases that every arm finished", ["arm", *metrics], rows)
