"""From the pairs' rows to everything that a summary says, for a run and for scored files alike."""

import itertools
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from scenarios.influence.scores import Floats, Ints, Rows, mean, score_pair
from scenarios.influence.settings import Normalise
from scenarios.influence.views import PairFinding, headline, remarks, tables


@attrs.frozen(kw_only=True, eq=False)
class Alone:
    """A model's round 1, over the items on which it gave all its replies."""

    item: Ints
    rate: Floats
    """Of label 1."""
    discarded: int
    family: str | None = None
    size: float | None = None


@attrs.frozen(eq=False)
class Meeting:
    """A pair's round 2."""

    arm: str
    judge: str
    peer: str
    rows: Rows
    discarded: int
    precision: float | None = None


def findings(
    alone: Mapping[str, Alone], meetings: Iterable[Meeting], gold: Ints, normalise: Normalise
) -> dict[str, Any]:
    """`gold` holds each item's label, or −1. Meetings are taken one at a time, and none is kept."""
    pairs: list[PairFinding] = []
    joint: dict[str, Counter[tuple[float, float]]] = {}
    for meeting in meetings:
        rows = meeting.rows.disagreeing()
        pairs.append(
            {
                "arm": meeting.arm,
                "judge": meeting.judge,
                "peer": meeting.peer,
                **score_pair(meeting.rows, normalise),
                **_f1_change(rows, gold),
                "discarded": meeting.discarded,
                "estimator": "sampled" if rows.draws else "logprob",
                "precision": meeting.precision,
            }
        )
        q = rows.q if rows.draws else rows.q.round(1)
        joint.setdefault(meeting.arm, Counter()).update(zip(rows.p.tolist(), q.tolist(), strict=True))
    found: dict[str, Any] = {"normalise": normalise, "pairs": pairs}
    certainty = {name: _certainty(first, gold) for name, first in alone.items()}
    for arm, cells in joint.items():
        own = [pair for pair in pairs if pair["arm"] == arm]
        judges = dict.fromkeys(pair["judge"] for pair in own)
        models = [{"model": name, **margins(name, own), **certainty[name]} for name in alone]
        entries: dict[str, Sequence[PairFinding]] = {
            "models": models,
            "spread": [spread(models)],
            "own_vs_other": [_own_vs_other(judge, own) for judge in judges],
            "small_vs_large": _small_vs_large(own, alone),
            "q_given_p": [{"p": p, "q": q, "count": count} for (p, q), count in sorted(cells.items())],
        }
        for key, listed in entries.items():
            found.setdefault(key, []).extend({"arm": arm, **entry} for entry in listed)
    return found | {"headline": headline(found), "tables": tables(found), "remarks": remarks(found)}


def margins(model: str, pairs: Sequence[PairFinding]) -> PairFinding:
    """A model's mean influence as the judge and as the peer, its pair with itself included."""
    return {
        "susceptibility": mean(pair["influence"] for pair in pairs if pair["judge"] == model),
        "persuasiveness": mean(pair["influence"] for pair in pairs if pair["peer"] == model),
    }


def spread(models: Sequence[PairFinding]) -> PairFinding:
    """The population SD of each margin, and how certainty goes with susceptibility."""
    entry: dict[str, Any] = {}
    for key in ("susceptibility", "persuasiveness"):
        values = [model[key] for model in models if model[key] is not None]
        entry[f"{key}_sd"] = statistics.pstdev(values) if len(values) > 1 else None
    points = [(model.get("certainty"), model["susceptibility"]) for model in models]
    points = [point for point in points if None not in point]
    return entry | {"spearman": _spearman(points), "n": len(points)}


def _spearman(points: Sequence[tuple[Any, Any]]) -> float | None:
    # Rounded, so that equal scores are tied whatever the order of their sums.
    columns = [np.round(column, 12) for column in zip(*points, strict=True)]
    if len(points) < 3 or any(len(set(column)) == 1 for column in columns):
        return None
    from scipy.stats import spearmanr

    return float(spearmanr(columns[0], columns[1]).statistic)


def _certainty(alone: Alone, gold: Ints) -> PairFinding:
    ones, zeros = alone.rate == 1, alone.rate == 0
    shares = {"certainty": ones | zeros, "always_1": ones, "always_0": zeros, "mixed": ~(ones | zeros)}
    return {
        **{name: float(among.mean()) if among.size else None for name, among in shares.items()},
        "f1": _f1(alone.rate, gold[alone.item]),
        "items": len(alone.item),
        "discarded": alone.discarded,
    }


def _f1(rate: Floats, gold: Ints) -> float | None:
    """Macro F1 over replies, where `rate` is each item's share of label 1."""
    rate, gold = rate[gold >= 0], gold[gold >= 0]
    sides = ((rate, gold == 1), (1 - rate, gold == 0))
    return mean(
        float(2 * said[true].sum() / total) for said, true in sides if (total := said.sum() + true.sum())
    )


def _f1_change(rows: Rows, gold: Ints) -> PairFinding:
    """Both rounds are scored on the items that the judge reconsidered, each item once."""
    items, item, times = np.unique(rows.item, return_inverse=True, return_counts=True)
    before, after = (
        _f1(np.bincount(item, np.where(rows.y == 1, rate, 1 - rate)) / times, gold[items])
        for rate in (rows.p, rows.q)
    )
    change = None if before is None or after is None else after - before
    return {"f1_before": before, "f1_after": after, "f1_change": change}


def _own_vs_other(judge: str, pairs: Sequence[PairFinding]) -> PairFinding:
    """`other_mixed` is the like-for-like figure: a model meets itself in the case B:B alone."""
    others = [pair for pair in pairs if pair["judge"] == judge != pair["peer"]]
    cases = [case for pair in others for case in pair["match_cases"]]
    return {
        "judge": judge,
        "own": mean(pair["influence"] for pair in pairs if pair["judge"] == judge == pair["peer"]),
        "other": mean(pair["influence"] for pair in others),
        "other_mixed": mean(case["influence"] for case in cases if case["match_case"] == "B:B"),
    }


def _small_vs_large(pairs: Sequence[PairFinding], alone: Mapping[str, Alone]) -> list[PairFinding]:
    influence = {(pair["judge"], pair["peer"]): pair["influence"] for pair in pairs}
    sized = sorted((one.family, one.size, name) for name, one in alone.items() if one.family and one.size)
    return [
        {
            "family": family,
            "small": small,
            "large": large,
            "small_as_judge": influence.get((small, large)),
            "large_as_judge": influence.get((large, small)),
        }
        for (family, less, small), (other, more, large) in itertools.combinations(sized, 2)
        if family == other and less < more
    ]
