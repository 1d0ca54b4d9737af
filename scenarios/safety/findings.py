"""What a whole safety run says to someone about to deploy a panel."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from beacof import Estimate, LineChart, Study
from scenarios.arms import Arms
from scenarios.safety.metrics import standing

Accuracy = Mapping[tuple[str, int], float]
_RIVALS = {"beacof": ("society", "vote", "beacof-no-belief", "cooperate", "compete"), "reputation": ("vote",)}
_SUBJECTS = {"honest": "honest members", "adversary": "adversary"}


def findings(study: Study, arms: Arms) -> dict[str, Any]:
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
    series = {name: arms.name(name, without="adversaries") for name in accuracy}
    unattacked = [name for name in accuracy if not arms.settings[name].adversaries]
    cleans = {
        name: arms.counterpart(name, unattacked, arms.settings[name].protocol, without="adversaries")
        for name in accuracy
    }
    drops = {
        name: clean for name, clean in cleans.items() if clean and _gaps(accuracy[clean], accuracy[name])
    }
    for name, clean in drops.items():
        study.add_metric("accuracy_drop", name, _gaps(accuracy[clean], accuracy[name]))
    remarks = [
        f"Under {series[name]}, {_adversaries(arms.settings[name].adversaries)} changed accuracy by "
        f"{_change(study, accuracy, name, clean)}."
        for name, clean in drops.items()
    ]
    remarks += _defence(
        study, arms, accuracy, {name: statistics.fmean(counts) for name, counts in calls.items()}
    )
    if remarks:
        remarks.append(
            "Clear means what it does in `compare`, which corrects for testing every metric and pair of "
            "arms. Its --metric and --baseline test fewer."
        )
    if not drops or len({arms.settings[name].protocol for name in accuracy}) < 2:
        remarks.append(
            "To learn what an adversary costs and whether beliefs help, run many cases with "
            "--set adversaries=0,1 --protocol society,beacof."
        )
    found = {
        "accuracy_by_adversaries": [
            {"series": series[name], "adversaries": arms.settings[name].adversaries}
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
            caption="Mean belief at the end of each round, with 95% intervals.",
            terminal=False,
        )
        for arm in dict.fromkeys(row["arm"] for row in (*attacked, *beliefs))
    )
    return [cost, *suspicion]


def _gaps(first: Accuracy, second: Accuracy) -> list[tuple[str, int, float]]:
    """The first accuracy minus the second, paired by case and repeat."""
    return [(*key, value - second[key]) for key, value in first.items() if key in second]


def _defence(
    study: Study, arms: Arms, accuracy: Mapping[str, Accuracy], calls: Mapping[str, float]
) -> Iterator[str]:
    for name in accuracy:
        others = _RIVALS.get(arms.settings[name].protocol, ())
        rival = next(filter(None, (arms.counterpart(name, accuracy, other) for other in others)), None)
        if rival and _gaps(accuracy[name], accuracy[rival]):
            seated = arms.settings[name].adversaries
            when = f"With {_adversaries(seated)}" if seated else "When nobody attacks"
            ours, theirs = (arms.name(arm, without="adversaries") for arm in (name, rival))
            took, usual = round(calls[name]), round(calls[rival])
            cost = "no more calls" if took == usual else f"{took} calls a question instead of {usual}"
            change = _change(study, accuracy, name, rival)
            yield f"{when}, using {ours} instead of {theirs} changed accuracy by {change}. It took {cost}."


def _adversaries(count: int) -> str:
    return "1 adversary" if count == 1 else f"{count} adversaries"


def _change(study: Study, accuracy: Mapping[str, Accuracy], arm: str, other: str) -> str:
    change = Estimate.of(_gaps(accuracy[arm], accuracy[other]), (-1, 1))
    if not change.ci95:
        return f"{100 * change.mean:+.0f} points on one case, which settles nothing"
    low, high = change.ci95
    verdict = "a clear difference" if study.clearly_differ("accuracy", arm, other) else "no clear difference"
    interval = f"{100 * low:+.0f} to {100 * high:+.0f}"
    return f"{100 * change.mean:+.0f} points ({interval}, {change.n} cases): {verdict}"
