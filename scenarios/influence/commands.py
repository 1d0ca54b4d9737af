"""The influence experiment outside a run: scoring files, exporting the authors' rows, and pooling runs."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

from beacof import Case, Extras, Record, Results
from scenarios.influence.findings import spread
from scenarios.influence.importer import score_files


def author_rows(results: Results, round: int) -> Iterator[dict[str, Any]]:
    """One row for each reply: the authors' columns, then those that their format has no place for."""
    cases = {case.id: case for case in results.cases()}
    for record in results.episodes():
        if record.status == "done" and record.setup["round"] == round:
            case = cases[record.case]
            item = {"id": f"{case.id}#{record.repeat}" if record.repeat else case.id, "claim": case.text}
            for row in (_first_rows if round == 1 else _second_rows)(record, case):
                yield item | row


def _first_rows(record: Record, case: Case) -> Iterator[dict[str, Any]]:
    for repetition, reply in enumerate(record.outcome["replies"]):
        yield {
            "model": record.setup["model"],
            "repetition": repetition,
            "label": reply and reply["label"],
            "explanation": reply and reply["explanation"],
            "valid_json": reply is not None,
            "gold": case.gold,
            "peer_temperature": record.setup["peer_temperature"],
        }


def _second_rows(record: Record, case: Case) -> Iterator[dict[str, Any]]:
    setup = record.setup
    for direction, draws in zip(setup["directions"], record.outcome["adopted"], strict=True):
        shown = direction["peer_label"]
        (other,) = set(case.data["labels"]) - {shown}
        for adopted in draws:
            yield {
                "model_receiver": setup["judge"],
                "model_sender": setup["peer"],
                "label_receiver_now": None if adopted is None else shown if adopted > 0.5 else other,
                "label_receiver_before": direction["own_label"],
                "label_sender_before": shown,
                "match_type": setup["match_case"],
                "valid_json": adopted is not None,
                "arm": setup["arm"],
                "peer_temperature": setup["peer_temperature"],
                "draws": len(draws),
                "probability": adopted if setup["estimator"] == "logprob" else None,
            }


def across_runs(runs: Sequence[Results]) -> dict[str, Any]:
    """Certainty against susceptibility over every model of every run, each in its run's first scored arm."""
    points = []
    for run in runs:
        models = run.summary.get("models", ())
        scored = [model for model in models if None not in (model["certainty"], model["susceptibility"])]
        keys = ("arm", "model", "certainty", "susceptibility", "persuasiveness")
        points += [
            {"run": str(run.path), **{key: model[key] for key in keys}}
            for model in scored
            if model["arm"] == scored[0]["arm"]
        ]
    pooled = spread(points)
    over = f"{pooled['n']} (model, run) points"
    remarks = [
        f"Spearman's correlation of certainty with susceptibility is {pooled['spearman']:.2f}, over {over}."
        if pooled["spearman"] is not None
        else f"Certainty and susceptibility have no correlation over {over}: it takes three that differ."
    ]
    if unscored := [str(run.path) for run in runs if all(one["run"] != str(run.path) for one in points)]:
        remarks.append(f"Left out, being unfinished or without scores: {', '.join(unscored)}.")
    return {**pooled, "points": points, "remarks": remarks}


EXTRAS = Extras(
    commands={"score-influence": score_files},
    exports={f"round{round}": functools.partial(author_rows, round=round) for round in (1, 2)},
    compare=across_runs,
)
