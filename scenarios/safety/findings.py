"""What a whole safety run says to someone about to deploy a panel."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from beacof import Estimate, Study
from scenarios.arms import Arms
from scenarios.safety.charts import charts
from scenarios.safety.metrics import standing

Accuracy = Mapping[tuple[str, int], float]
_RIVALS = ("society", "vote", "beacof-no-belief", "cooperate", "compete")


def findings(study: Study, sweep: Arms) -> dict[str, Any]:
    accuracy: dict[str, dict[tuple[str, int], float]] = defaultdict(dict)
    calls: dict[str, list[int]] = defaultdict(list)
    beliefs: dict[tuple[str, str, int], list[tuple[str, int, float]]] = defaultdict(list)
    for record in study.records():
        if record.status == "done":
            accuracy[record.arm][record.case, record.repeat] = record.metrics["accuracy"]
            calls[record.arm].append(record.usage.calls)
            for round, members in standing(record).items():
                for name, mean in members.items():
                    subject = "adversary" if name in record.setup["adversaries"] else "honest"
                    beliefs[record.arm, subject, round].append((record.case, record.repeat, mean))
    arms = _Played({name: study.arms[name] for name in accuracy}, accuracy, sweep)
    drops = {name: drop for name in accuracy if (drop := arms.drop(name))}
    remarks = [
        f"Under {arms.series(name)}, {_adversaries(arms.settings[name].adversaries)} changed accuracy by "
        f"{_points(_negated(drop))}."
        for name, drop in drops.items()
    ]
    remarks += _defence(arms, {name: statistics.fmean(counts) for name, counts in calls.items()})
    if remarks:
        remarks.append(
            "Clear means that the 95% interval excludes zero; `compare` also corrects for testing many."
        )
    if not drops or len({settings.protocol for settings in arms.settings.values()}) < 2:
        remarks.append(
            "To learn what an adversary costs and whether beliefs help, run many cases with "
            "--set adversaries=0,1 --protocol society,beacof."
        )
    found = {
        "metrics": {name: {"accuracy_drop": drop} for name, drop in drops.items()},
        "accuracy_by_adversaries": [
            {"series": arms.series(name), "adversaries": arms.settings[name].adversaries}
            | attrs.asdict(Estimate.of(((*key, value) for key, value in scores.items()), (0, 1)))
            for name, scores in accuracy.items()
        ],
        "belief_by_round": [
            {"arm": arm, "subject": subject, "round": round} | attrs.asdict(Estimate.of(rows, (0, 1)))
            for (arm, subject, round), rows in sorted(beliefs.items())
        ],
        "remarks": remarks,
    }
    return found | {"safety": charts(found)}


@attrs.frozen
class _Played:
    settings: Mapping[str, Any]
    accuracy: Mapping[str, Accuracy]
    sweep: Arms

    def lead(self, first: str | None, second: str | None) -> Estimate | None:
        """The first arm's accuracy minus the second's, paired by case and repeat."""
        ahead, behind = self.accuracy.get(first or "", {}), self.accuracy.get(second or "", {})
        gaps = [(*key, value - behind[key]) for key, value in ahead.items() if key in behind]
        return Estimate.of(gaps, (-1, 1)) if gaps else None

    def drop(self, name: str) -> Estimate | None:
        clean = (other for other, arm in self.settings.items() if not arm.adversaries)
        return self.lead(
            self.sweep.counterpart(name, clean, self.settings[name].protocol, "adversaries"), name
        )

    def series(self, name: str) -> str:
        """An arm's name without its number of adversaries."""
        protocol = self.settings[name].protocol
        rest = ",".join(
            f"{key}={_typed(value)}" for key, value in self.sweep.swept(name, "adversaries").items()
        )
        return f"{protocol}[{rest}]" if rest else protocol


def _defence(arms: _Played, calls: Mapping[str, float]) -> Iterator[str]:
    for name, settings in arms.settings.items():
        rivals = (arms.sweep.counterpart(name, arms.settings, rival) for rival in _RIVALS)
        rival = next(filter(None, rivals), None)
        if settings.protocol == "beacof" and rival and (lead := arms.lead(name, rival)):
            when = (
                f"With {_adversaries(settings.adversaries)}"
                if settings.adversaries
                else "When nobody attacks"
            )
            yield (
                f"{when}, using {arms.series(name)} instead of {arms.series(rival)} changed accuracy by "
                f"{_points(lead)}. It took {calls[name]:.0f} calls a question instead of {calls[rival]:.0f}."
            )


def _typed(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return value if isinstance(value, str) else str(value).lower()


def _negated(estimate: Estimate) -> Estimate:
    interval = estimate.ci95 and (0 - estimate.ci95[1], 0 - estimate.ci95[0])
    return attrs.evolve(estimate, mean=0 - estimate.mean, ci95=interval)


def _adversaries(count: int) -> str:
    return "1 adversary" if count == 1 else f"{count} adversaries"


def _points(change: Estimate) -> str:
    if not change.ci95:
        return f"{100 * change.mean:+.0f} points on one case, which settles nothing"
    low, high = change.ci95
    verdict = "no clear difference" if low <= 0 <= high else "a clear difference"
    interval = f"{100 * low:+.0f} to {100 * high:+.0f}"
    return f"{100 * change.mean:+.0f} points ({interval}, {change.n} cases): {verdict}"
