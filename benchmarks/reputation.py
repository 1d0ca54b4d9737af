"""Weighted votes of real models' recorded answers, through the product.

python benchmarks/reputation.py FOLDER [attacks] [panels] [--quick]

FOLDER holds questions.jsonl and answers.csv. The weighting was tuned on its first 1,000 questions, which
are left out here.
"""

import argparse
import csv
import json
import random
import statistics
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

import beacof
from beacof import Estimate

TUNED_ON = 1000
SIZE, CANDIDATES = 5, 8
# Each row's settings, and the further arms of `reputation` that it has.
ATTACKS = {
    "nobody lies": ({"adversaries": 0}, {"feedback": [1, 0.1]}),
    "2 liars": ({"adversaries": 2}, {"feedback": [1, 0.1]}),
    "3 liars": ({"adversaries": 3}, {}),
    "2 turn halfway (second half)": (
        {"adversaries": 2, "attack": "turncoat"},
        {"reputation_forgetting": [0.99, 1]},
    ),
    "2 lie on 30% of cases": ({"adversaries": 2, "attack": "occasional"}, {}),
}
COLUMNS = {
    "plain vote": ["vote"],
    "`reputation`": ["reputation", "reputation[feedback=1]", "reputation[reputation_forgetting=0.99]"],
    "one label in ten": ["reputation[feedback=0.1]"],
    "λ = 1": ["reputation[reputation_forgetting=1]"],
    "best member, in hindsight": ["best"],
}


def _models(folder: Path, count: int, seed: int) -> list[str]:
    with (folder / "answers.csv").open(encoding="utf-8") as file:
        return [f"recorded/{name}" for name in random.Random(seed).sample(next(csv.reader(file))[1:], count)]


def _written(rows: list[dict], scratch: str) -> Path:
    (path := Path(scratch, "questions.jsonl")).write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def _only(member: str, table: dict[str, dict[str, str]], scratch: str) -> Path:
    """The table of answers, with every other model's left blank."""
    kept = "id", member.removeprefix("recorded/")
    with (path := Path(scratch, "only.csv")).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, [*next(iter(table.values()))])
        writer.writeheader()
        writer.writerows({key: row[key] for key in kept} for row in table.values())
    return path


def _right(decisions: list[beacof.Decision], asked: list[dict]) -> np.ndarray:
    return np.array(
        [decision.answer == row["answer"] for decision, row in zip(decisions, asked, strict=True)]
    )


def _calibration_error(decisions: list[beacof.Decision], asked: list[dict]) -> float:
    confidence = np.array([decision.confidence for decision in decisions])
    bins = np.minimum(confidence * 10, 9).astype(int)
    return np.abs(np.bincount(bins, _right(decisions, asked) - confidence)).sum() / len(asked)


def attacked(folder: Path, questions: list[dict], seed: int) -> dict[tuple[str, str], float]:
    """One random panel's accuracy, by row and arm. Its seats are in random order, so the liars are too."""
    found, golds = {}, {row["id"]: row["answer"] for row in questions}
    with tempfile.TemporaryDirectory() as scratch:
        usual = {"data": _written(questions, scratch), "answers": folder / "answers.csv", "seed": seed}
        usual |= {"model": _models(folder, SIZE, seed), "agents": SIZE, "protocol": "vote,reputation"}
        for row, (attack, sweeps) in ATTACKS.items():
            right, members = defaultdict(list), defaultdict(list)
            for record in beacof.play("debate_safety", keep_prompts=False, **usual, **attack, **sweeps):
                if attack.get("attack") != "turncoat" or record.setup["lying"]:
                    right[record.arm].append(record.metrics["accuracy"])
                    for turn in record.turns if record.arm == "vote" else ():
                        members[turn.speaker].append(turn.answer == golds[record.case])
            found |= {(row, arm): statistics.fmean(scores) for arm, scores in right.items()}
            found[row, "best"] = max(map(statistics.fmean, members.values()))
    return found


def deployed(folder: Path, chosen_on: list[dict], asked: list[dict], seed: int) -> dict[str, float]:
    with (folder / "answers.csv").open(encoding="utf-8") as file:
        table = {row["id"]: row for row in csv.DictReader(file)}
    with tempfile.TemporaryDirectory() as scratch:
        options = {"answers": folder / "answers.csv", "size": SIZE, "seed": seed, "report": False}
        models, out = _models(folder, CANDIDATES, seed), Path(scratch, "run")
        run = beacof.run("choose_panel", data=_written(chosen_on, scratch), model=models, out=out, **options)
        with beacof.Panel.load(out) as panel:
            decisions = [panel.ask_blocking(row["question"], row["options"], row["id"]) for row in asked]
        lightest = run.summary["panel"]["members"][-1]
        with beacof.Panel.load(out, answers=_only(lightest, table, scratch)) as panel:
            lone = [panel.ask_blocking(row["question"], row["options"], row["id"]) for row in asked]

    def alone(name: str) -> float:
        return statistics.fmean(
            table[row["id"]][name.removeprefix("recorded/")] == row["answer"] for row in asked
        )

    winner = run.summary["panel"]
    right = _right(decisions, asked)
    best = max(map(alone, winner["members"]))
    return {
        "the panel's accuracy": right.mean(),
        "what `choose_panel` expected of it": winner["held_out"]["accuracy"]["mean"],
        "its best member's, in hindsight": best,
        "the panel's lead over that": right.mean() - best,
        "calibration error, over ten bins": _calibration_error(decisions, asked),
        "the same when only its lightest member answers": _calibration_error(lone, asked),
        "calls a question": statistics.fmean(decision.usage.calls for decision in decisions),
    }


def _mean(values: list[float], sign: str = "") -> str:
    estimate = Estimate.of((str(panel), 0, value) for panel, value in enumerate(values))
    return "{:{s}.3f} [{:{s}.3f}, {:{s}.3f}]".format(estimate.mean, *estimate.ci95, s=sign)


def _table(rows: list[list[str]]) -> None:
    print("\n".join(f"| {' | '.join(row)} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])), "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["attacks", "panels"])
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that everything runs")
    given = parser.parse_args()
    lines = (given.folder / "questions.jsonl").read_text("utf-8").splitlines()
    questions = [json.loads(line) for line in lines[TUNED_ON:]]
    seeds, unit = (range(2), 10) if given.quick else (range(30), 500)
    with ProcessPoolExecutor() as pool:
        if "attacks" in given.parts:
            panels = list(pool.map(partial(attacked, given.folder, questions[: 2 * unit]), seeds))
            rows = [["", *COLUMNS, "`reputation` − plain vote"]]
            for row in ATTACKS:
                arms = [
                    next((arm for arm in names if (row, arm) in panels[0]), None)
                    for names in COLUMNS.values()
                ]
                means = [
                    f"{statistics.fmean(one[row, arm] for one in panels):.3f}" if arm else "" for arm in arms
                ]
                rows.append(
                    [row, *means, _mean([one[row, arms[1]] - one[row, "vote"] for one in panels], "+")]
                )
            _table(rows)
        if "panels" in given.parts:
            work = partial(deployed, given.folder, questions[:unit], questions[unit : 4 * unit])
            panels = list(pool.map(work, seeds))
            _table(
                [
                    ["", "mean over panels"],
                    *([name, _mean([one[name] for one in panels])] for name in panels[0]),
                ]
            )


if __name__ == "__main__":
    main()
