"""What a run comes to, as the terminal, the report and a notebook all tell it."""

import fnmatch
from collections.abc import Sequence
from typing import Self

import attrs

from beacof import Comparison, Estimate, Table
from beacof._analysis.families import Scores
from beacof._analysis.results import StoredRun
from beacof._analysis.summary import ArmResult, Summary, findings_in
from beacof._scenario.findings import Findings
from beacof._store.about import About
from beacof._store.store import Store
from sims.output import figure

_FEW_ARMS = 3
_USUAL = {
    "accuracy": "the share of cases that were answered right.",
    "no_answer": "the share of cases in which no answer was given. They count as wrong.",
}
_OF_CHOICES = (  # regret, epsilon and the forecast's score
    "the Meta-Agent's best payoff minus that of the strategy played. Acting on beliefs costs some.",
    "the expected utility that an agent gave up, given what its peers played. At equilibrium it is 0.",
    "the squared error of the Meta-Agent's forecasts of play, from 0 (perfect) to 2.",
)


@attrs.frozen
class Overview:
    summary: Summary
    about: About
    findings: Findings
    metrics: list[str]
    """The scenario's, the primary one first."""
    equilibrium: list[str]
    """The engine's own, of the agents' choices."""
    comparisons: list[Comparison]
    """The planned ones."""
    descriptions: dict[str, str]

    @classmethod
    def of(cls, run: StoredRun) -> Self:
        summary, findings = Summary.read(run.summary), findings_in(run.summary)
        with Store.open(run.path) as store:
            about, scores = store.about(), Scores.of(store)
        names = scores.by_rank({name: None for arm in summary.results for name in arm.metrics})
        metrics = [name for name in names if name not in scores.of_choices]
        if shared := _on_shared_cases(summary.results, metrics):
            tables = [shared, *findings.pages.get("tables", ())]
            findings = attrs.evolve(findings, pages={**findings.pages, "tables": tables})
        known = _USUAL | dict(zip(scores.of_choices, _OF_CHOICES, strict=True)) | about.descriptions
        descriptions = {name: known[key] for name in names for key in known if fnmatch.fnmatchcase(name, key)}
        equilibrium = [name for name in names if name in scores.of_choices]
        return cls(summary, about, findings, metrics, equilibrium, scores.family(), descriptions)

    @property
    def headline(self) -> str:
        """The scenario's own answer, or else what its primary metric shows."""
        if not (said := self.findings.headline) and self.metrics and not self.findings.replaces_scores:
            said = " ".join(filter(None, (self._scores(), self._verdict())))
        return f"So far: {said}" if said and self.summary.status != "complete" else said

    @property
    def remarks(self) -> list[str]:
        """Without those that the headline has said."""
        return [remark for remark in self.findings.remarks if remark not in self.findings.headline]

    def _scores(self) -> str:
        metric, unit = self.metrics[0], self.about.unit
        scored = (arm for arm in self.summary.results if metric in arm.metrics)
        arms = {arm.arm: arm.shared.get(metric, arm.metrics[metric]) for arm in scored}  # on the same cases
        counts = {estimate.n for estimate in arms.values()}
        count = f"{'up to ' * (len(counts) > 1)}{max(counts):,} {unit}{'s' * (counts != {1})}"
        if len(arms) == 1:
            return f"Over {count}, {metric} is {_with_interval(*arms.values())}."
        ranked = [
            f"{figure(one.mean)} under {arm}" for arm, one in sorted(arms.items(), key=lambda it: -it[1].mean)
        ]
        if len(ranked) > _FEW_ARMS:
            return f"Over {count}, {metric} runs from {ranked[-1]} to {ranked[0]}."
        return f"Over {count}, {metric} is {', '.join(ranked[:-1])} and {ranked[-1]}."

    def _verdict(self) -> str:
        if not (rows := [row for row in self.comparisons if row.metric == self.metrics[0]]):
            return ""
        if not (clear := [row if row.difference > 0 else row.reversed() for row in rows if row.clear]):
            return "The difference is not clear." if len(rows) == 1 else "No planned comparison is clear."
        top = max(clear, key=lambda row: row.difference)
        difference, *ends = top.figures(2)
        said = f"{top.a} is clearly higher than {top.b}, by {difference} [{', '.join(ends)}]."
        if len(rows) == 1:
            return said
        return (
            f"{said} Of {len(rows)} planned comparisons, {len(clear)} {'are' if clear[1:] else 'is'} clear."
        )


def _with_interval(estimate: Estimate) -> str:
    if not estimate.ci95:
        return figure(estimate.mean)
    return f"{figure(estimate.mean)} (95% interval {' to '.join(map(figure, estimate.ci95))})"


def _on_shared_cases(results: Sequence[ArmResult], metrics: Sequence[str]) -> Table | None:
    if not (arms := [arm for arm in results if arm.shared]):
        return None
    metrics = [name for name in metrics if any(name in arm.shared for arm in arms)]
    count = max(estimate.n for arm in arms for estimate in arm.shared.values())
    rows = [[arm.arm, *map(arm.shared.get, metrics)] for arm in arms]
    return Table(f"On the {count:,} cases that every arm finished", ["arm", *metrics], rows)
