"""A stored run's findings, with the charts of one that was stored before charts were."""

import attrs

from beacof import Results
from beacof._analysis.summary import findings_in
from beacof._scenario.findings import Findings
from scenarios import earlier_views


def findings_of(run: Results) -> Findings:
    findings = findings_in(run.summary)
    if findings.pages.keys() - {"tables"}:
        return findings
    return attrs.evolve(findings, pages={**findings.pages, **Findings.of(earlier_views(run.summary)).pages})
