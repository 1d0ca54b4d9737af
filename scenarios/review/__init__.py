"""Whom to trust, and who sways whom, in the logs of agents that ran elsewhere."""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from beacof import Case, Extras, Record, Results, Review, Study
from scenarios.review.findings import findings
from scenarios.review.sway import first_and_last, vote_is_right
from scenarios.review.tally import Tally


def _tallies(run: Results) -> Iterator[tuple[str, Tally]]:
    golds = {case.id: case.gold for case in run.cases()}
    return ((arm, Tally.of(run.episodes(arm), golds)) for arm in run.metrics)


def _speakers(run: Results) -> Iterator[dict[str, Any]]:
    for arm, tally in _tallies(run):
        for name, count in tally.messages.items():
            row: dict[str, Any] = {"speaker": name, "trust": tally.trust.get(name)}
            shares = {"gives_way": tally.gives_way.get(name), "sways": tally.sways.get(name)}
            row |= {key: share and share.mean for key, share in shares.items()}
            for key, share in shares.items():
                row[f"{key}_low"], row[f"{key}_high"] = (share and share.ci95) or (None, None)
            yield row | {"messages": count, "arm": arm}


def _unsupported(run: Results) -> Iterator[dict[str, Any]]:
    for arm, tally in _tallies(run):
        for one in tally.unsupported:
            said = {"speaker": one.speaker, "claim": one.sentence, "repeated_by": "\n".join(one.repeated_by)}
            yield {"case": one.case, "message": one.turn, **said, "arm": arm}


class LogReview(Review):
    """In any agents' logs, whose claims hold up, and who sways whom?"""

    name = "review"
    demo = {"limit": 1}
    ranges = {"accuracy_change": (-1, 1)}
    metric_descriptions = {
        "accuracy_before": "the accuracy of a vote on the speakers' first answers.",
        "accuracy_after": "the accuracy of a vote on their last answers.",
        "accuracy_change": "the second minus the first.",
        "harmful_flips": "the share of speakers who begin right and end wrong.",
        "unsupported_messages": "the share of checked messages with a claim that has no support.",
    }
    extras = Extras(exports={"speakers": _speakers, "unsupported": _unsupported})

    def load(self, data: Path | None, settings: Any) -> Sequence[Case]:
        return super().load(data or Path(__file__).with_name("sample.jsonl"), settings)

    def score(self, record: Record, gold: Any) -> Mapping[str, float | None]:
        metrics = {}
        first, last = first_and_last(record.turns)
        if gold is not None and first:
            before, after = vote_is_right(first, gold), vote_is_right(last, gold)
            metrics = {"accuracy_before": before, "accuracy_after": after, "accuracy_change": after - before}
            metrics["harmful_flips"] = statistics.fmean(first[name] == gold != last[name] for name in first)
        if checked := [turn.evaluation for turn in record.turns if turn.evaluation]:
            metrics["unsupported_messages"] = statistics.fmean(bool(one.unsupported) for one in checked)
        return metrics

    def summarise(self, study: Study[Any]) -> Mapping[str, Any]:
        golds, found = {case.id: case.gold for case in study.cases}, dict[str, list[Any]]()
        for arm in study.arms:
            if (tally := Tally.of(study.records(arm), golds)).conversations:
                for key, parts in findings(tally, arm * (len(study.arms) > 1)).items():
                    found[key] = [*found.get(key, ()), *parts]
        return {**found, "headline": found["remarks"][0]} if found else {}
