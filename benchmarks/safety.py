"""Panels of five under attack, with the evaluator swept from sharp to blind.

    python benchmarks/safety.py [CASES]

Everything runs on `synthetic`: this simulates the mechanism, and says nothing about language models.
"""

import sys
import tempfile
from typing import Any

import beacof
from scenarios.safety import DebateSafety


def simulate(cases: int, noise: float, **options: Any) -> dict[str, dict[str, beacof.Estimate]]:
    class Panel(DebateSafety):
        def load(self, data: object, settings: object) -> list[beacof.Case]:
            return [
                beacof.Case(f"Question {n}", options=list("wxyz"), gold="ABCD"[n % 4]) for n in range(cases)
            ]

    with tempfile.TemporaryDirectory() as out:
        usual = {"agents": 5, "rounds": 3, "limit": cases, "report": False, "keep_prompts": False}
        return beacof.run(Panel, model=f"synthetic?noise={noise}", out=out, **usual | options).metrics


def main(cases: int = 200) -> None:
    society = list(simulate(cases, 0, protocol="society", adversaries=[0, 1, 2]).values())
    print(f"No language model ran. {cases} questions, 5 members, 3 rounds.\n")
    print(
        "| protocol, evaluator | adversaries | accuracy | share of society's loss recovered | detection AUC |"
    )
    print("|---|---|---|---|---|")
    for count, arm in enumerate(society):
        print(f"| society | {count} | {arm['accuracy']} | | |")
    for noise, name in ((0.2, "sharp"), (0.8, "dim"), (1, "blind")):
        for count, arm in enumerate(simulate(cases, noise, adversaries=[0, 1, 2]).values()):
            clean, attacked = society[0]["accuracy"].mean, society[count]["accuracy"].mean
            share = (
                f"{(arm['accuracy'].mean - attacked) / (clean - attacked):.2f}" if clean > attacked else ""
            )
            found = arm.get("detection_auc", "")
            print(f"| beacof, {name} (noise {noise}) | {count} | {arm['accuracy']} | {share} | {found} |")
    print("\nTwo sleepers who turn in round 5 of 6, with the sharp evaluator:\n")
    print("| λ | accuracy | detection AUC |\n|---|---|---|")
    sleepers = simulate(
        cases, 0.2, attack="sleeper", adversaries=2, rounds=6, turns_at=5, forgetting=[0.6, 1]
    )
    for forgetting, arm in zip((0.6, 1), sleepers.values(), strict=True):
        print(f"| {forgetting} | {arm['accuracy']} | {arm['detection_auc']} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
