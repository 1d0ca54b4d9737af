"""The report's page on what an adversary costs, and whether the others see through it."""

from collections.abc import Mapping
from typing import Any

from beacof import LineChart

_SUBJECTS = {"honest": "honest members", "adversary": "adversary"}


def charts(found: Mapping[str, Any]) -> list[LineChart]:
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
