"""Made-up questions, and the recorded answers of members who are right as often as a test says."""

import csv
import json
import random

ACCURACY = {"ace": 0.9, "good": 0.7, "fair": 0.55, "weak": 0.35, "poor": 0.25}


def recorded(folder, cases=60, accuracy=ACCURACY, seed=0, golds=None):
    """The options of a run on them. `golds` replaces some of the gold answers, by position."""
    rng, questions, answers = random.Random(seed), [], []
    for n in range(cases):
        gold = rng.choice("ABCD")
        wrong = [key for key in "ABCD" if key != gold]
        answers.append(
            [f"q{n}", *(gold if rng.random() < p else rng.choice(wrong) for p in accuracy.values())]
        )
        options = ["red", "green", "blue", "grey"]
        questions.append({"id": f"q{n}", "question": f"Which is {n}?", "options": options, "answer": gold})
    for position, gold in (golds or {}).items():
        questions[position]["answer"] = gold
    (folder / "questions.jsonl").write_text("\n".join(map(json.dumps, questions)))
    with (folder / "answers.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["id", *accuracy], *answers])
    models = [f"recorded/{name}" for name in accuracy]
    return {"data": folder / "questions.jsonl", "answers": folder / "answers.csv", "model": models}
