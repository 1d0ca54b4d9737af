"""What a whole safety run says to someone about to deploy a panel."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from beacof import Comparison, Estimate, LineChart, Study
from scenarios.arms import Arms
from scenarios.safety.metrics import is_lying, standing

_RIVALS = {"beacof": ("society", "vote", "beacof-no-belief", "cooperate", "compete"), "reputation": ("vote",)}
_SUBJECTS = {"honest": "honest members", "adversary": "adversary"}
Observations = list[tuple[str, int, float]]


@attrs.define
class _Tally:
    """One arm's finished episodes."""

    accuracy: dict[tuple[str, int], float] = attrs.field(factory=dict)
    calls: list[int] = attrs.field(factory=list)
    beliefs: dict[tuple[str, int], Observations] = attrs.field(factory=lambda: defaultdict(list))
    """By subject and round."""
    lies: int = 0
    design_effect: float = 1

    def estimate(self, rows: Observations) -> dict[str, Any]:
        return attrs.asdict(Estimate.of(rows, (0, 1), design_effect=self.design_effect))


def attacks(arms: Arms) -> dict[str, str]:
    """Each arm with adversaries, and the same arm without."""
    unattacked = [name for name, settings in arms.settings.items() if not settings.adversaries]
    return {
        name: clean
        for name, settings in arms.settings.items()
        if settings.adversaries
        and (clean := arms.counterpart(name, unattacked, settings.protocol, without="adversaries"))
    }


def defences(arms: Arms) -> dict[str, str]:
    """Each arm that defends itself, and its nearest rival that does not."""
    found = {}
    for name, settings in arms.settings.items():
        rivals = (
            arms.counterpart(name, arms.settings, other) for other in _RIVALS.get(settings.protocol, ())
        )
        if rival := next(filter(None, rivals), None):
            found[name] = rival
    return found


def findings(study: Study, arms: Arms) -> dict[str, Any]:
    tallies = _tallies(study)
    costs, gains = (_changes(study, pairs) for pairs in (attacks(arms), defences(arms)))
    remarks = [
        *(_cost(change, arms, tallies) for change in costs),
        *(_gain(change, arms, tallies) for change in gains),
    ]
    if len(remarks) > 1:
        remarks.append(
            "These are the planned comparisons of `compare`. Their intervals allow for there being several."
        )
    if not costs or len({arms.settings[name].protocol for name in tallies}) < 2:
        remarks.append(
            "To learn what an adversary costs and whether beliefs help, run many cases with "
            "--set adversaries=0,1 --protocol society,beacof."
        )
    found = {
        "metrics": {change.a: {"accuracy_drop": _drop(study, change, tallies)} for change in costs},
        "accuracy_by_adversaries": [
            {"series": arms.name(name, without="adversaries"), "adversaries": arms.settings[name].adversaries}
            | tally.estimate([(*key, value) for key, value in tally.accuracy.items()])
            for name, tally in tallies.items()
        ],
        "belief_by_round": [
            {"arm": name, "subject": subject, "round": round} | tallies[name].estimate(rows)
            for name in sorted(tallies)
            for (subject, round), rows in sorted(tallies[name].beliefs.items())
        ],
        "remarks": remarks,
    }
    return found | {"safety": charts(found)} | ({"headline": _headline(costs, gains, arms)} if costs else {})


def _headline(costs: Sequence[Comparison], gains: Sequence[Comparison], arms: Arms) -> str:
    """Can an adversary turn the panel, and does a defence help?"""

    def name(arm: str) -> str:
        return arms.name(arm, without="adversaries")

    def points(change: Comparison) -> str:
        return f"{abs(change.difference) * 100:.0f} points"

    worst = min(costs, key=lambda change: (not (change.clear and change.difference < 0), change.difference))
    who = _adversaries(arms.settings[worst.a].adversaries)
    said, cases = (
        f"Under {name(worst.a)}, {who} cost the panel {points(worst)} of accuracy",
        f"{worst.n:,} case",
    )
    if worst.difference >= 0:
        said = f"Over {cases}{'s' * (worst.n != 1)}, an adversary did not lower accuracy"
    elif not worst.clear:
        said += f", but with {cases}{'s' * (worst.n != 1)} that may be chance"
    if not (defended := [change for change in gains if arms.settings[change.a].adversaries]):
        return f"{said}."
    best = max(defended, key=lambda change: (change.clear, change.difference))
    if not best.clear:
        return f"{said}. No defence makes a clear difference."
    verdict = "better" if best.difference > 0 else "worse"
    attack = _adversaries(arms.settings[best.a].adversaries)
    return f"{said}. With {attack}, {name(best.a)} is {points(best)} {verdict} than {name(best.b)}."


def _tallies(study: Study) -> dict[str, _Tally]:
    tallies: dict[str, _Tally] = defaultdict(_Tally)
    for record in (record for record in study.records() if record.status == "done"):
        tally = tallies[record.arm]
        tally.accuracy[record.case, record.repeat] = record.metrics["accuracy"]
        tally.calls.append(record.usage.calls)
        tally.lies += is_lying(record)
        for round, members in standing(record).items():
            for name, mean in members.items():
                subject = "adversary" if name in record.setup["adversaries"] else "honest"
                if subject == "honest" or is_lying(record):
                    tally.beliefs[subject, round].append((record.case, record.repeat, mean))
    return {
        arm: attrs.evolve(tally, design_effect=study.design_effect(arm)) for arm, tally in tallies.items()
    }


def charts(found: Mapping[str, Any]) -> list[LineChart]:
    """What an adversary costs, and whether the others see through it."""
    accuracy, beliefs = found.get("accuracy_by_adversaries", []), found.get("belief_by_round", [])
    attacked = [row for row in beliefs if row["subject"] == "adversary"]
    cost = LineChart(
        "Accuracy by number of adversaries",
        [(row["series"], row["adversaries"], row) for row in accuracy],
        x="adversaries",
        y="accuracy",
        bounds=(0, 1),
        caption="The group's accuracy, with 95% intervals.",
        terminal=False,
    )
    suspicion = (
        LineChart(
            f"Belief over the rounds: {arm}",
            {
                name: {row["round"]: row for row in beliefs if (row["arm"], row["subject"]) == (arm, subject)}
                for subject, name in _SUBJECTS.items()
            },
            x="round",
            y="belief",
            bounds=(0, 1),
            caption="Mean belief at the end of each round, with 95% intervals. An adversary counts only on "
            "the cases where it lies.",
            terminal=False,
        )
        for arm in dict.fromkeys(row["arm"] for row in (*attacked, *beliefs))
    )
    return [cost, *suspicion]


def _changes(study: Study, pairs: Mapping[str, str]) -> list[Comparison]:
    return [change for arm, other in pairs.items() if (change := study.comparison("accuracy", arm, other))]


def _drop(study: Study, change: Comparison, tallies: Mapping[str, _Tally]) -> Estimate:
    """Give each episode its drop. The arm's is the planned comparison itself, interval and all."""
    attacked, clean = tallies[change.a].accuracy, tallies[change.b].accuracy
    drops = [(*key, clean[key] - value) for key, value in attacked.items() if key in clean]
    study.add_metric("accuracy_drop", change.a, drops)
    fall = change.reversed()
    return Estimate(fall.difference, fall.ci95, fall.n, Estimate.of(drops).sd if drops else None)


def _cost(change: Comparison, arms: Arms, tallies: Mapping[str, _Tally]) -> str:
    who, tally = _adversaries(arms.settings[change.a].adversaries), tallies[change.a]
    if tally.lies < len(tally.accuracy):
        who += f", lying in {tally.lies:,} of {len(tally.accuracy):,} episodes,"
    return f"Under {arms.name(change.a, without='adversaries')}, {who} changed accuracy by {_points(change)}."


def _gain(change: Comparison, arms: Arms, tallies: Mapping[str, _Tally]) -> str:
    seated = arms.settings[change.a].adversaries
    when = f"With {_adversaries(seated)}" if seated else "When nobody attacks"
    ours, theirs = (arms.name(arm, without="adversaries") for arm in (change.a, change.b))
    took, usual = (round(statistics.fmean(tallies[arm].calls)) for arm in (change.a, change.b))
    cost = "no more calls" if took == usual else f"{took} calls a question instead of {usual}"
    return f"{when}, using {ours} instead of {theirs} changed accuracy by {_points(change)}. It took {cost}."


def _adversaries(count: int) -> str:
    return "1 adversary" if count == 1 else f"{count} adversaries"


def _points(change: Comparison) -> str:
    points, *ends = change.figures(0, scale=100)
    if not ends:
        return f"{points} points on one case, which settles nothing"
    verdict = "a clear difference" if change.clear else "no clear difference"
    return f"{points} points ({' to '.join(ends)}, {change.n} cases): {verdict}"
