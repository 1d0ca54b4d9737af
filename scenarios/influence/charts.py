"""The report's page on who moves whom. The terminal has the same figures in its tables."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from beacof import Estimate, HeatMap, LineChart, Table
from scenarios.influence.settings import short_names
from scenarios.influence.tables import Entry, by_arm, given_p

_MOVES = {
    "influence": "The share of the way that the judge moved towards the peer. "
    "The row means are susceptibility, the column means persuasiveness.",
    "backfire": "The share of the way that the judge moved away from the peer, from 0 to −1. "
    "A dash: not defined for that pair.",
}


def charts(found: Entry) -> list[Table | LineChart | HeatMap]:
    names = short_names(pair[side] for side in ("judge", "peer") for pair in found["pairs"])
    # A run's arms are its pairs, which the heat maps show better.
    scored = any(arm["metrics"].keys() - {"influence"} for arm in found.get("results", ()))
    return [
        view
        for arm, own in by_arm(found).items()
        for view in _views(own, names, arm=arm, terminal=False, replaces_scores=not scored)
    ]


def _estimate(pair: Entry | None, key: str) -> Estimate | None:
    if not pair or pair[key] is None:
        return None
    interval = pair.get("ci95" if key == "influence" else f"{key}_ci95")
    return Estimate(pair[key], interval, pair.get(f"{key}_items", 0))


def _views(
    found: Mapping[str, list[Entry]], names: Mapping[str, str], **shown: Any
) -> Iterator[Table | LineChart | HeatMap]:
    pairs = {(pair["judge"], pair["peer"]): pair for pair in found["pairs"]}
    judges, peers = ([name for name in names if any(pair[side] == name for pair in pairs)] for side in (0, 1))
    for key, caption in _MOVES.items():
        cells = [
            (names[judge], names[peer], _estimate(pairs.get((judge, peer)), key))
            for judge, peer in itertools.product(judges, peers)
        ]
        bounds = (0, 1) if key == "influence" else (-1, 0)
        yield HeatMap(
            key.title(), cells, x="peer", y="judge", bounds=bounds, means=True, caption=caption, **shown
        )
    if own := found["own_vs_other"]:
        peers_by_kind = {"own model": "own", "other models": "other_mixed"}
        yield LineChart(
            "Own model against other models",
            [(kind, names[row["judge"]], row[key]) for kind, key in peers_by_kind.items() for row in own],
            x="judge",
            y="influence",
            bounds=(0, 1),
            caption="Influence on each judge, by whether its peer is the same model. "
            "Both are for items on which judge and peer each gave both labels.",
            **shown,
        )
    if found["q_given_p"]:
        yield from _shifts(found["q_given_p"], **shown)
    keys = ("influence", "ci95", "noise_floor", "backfire", "backfire_rate", "items")
    yield Table(
        "Pairs",
        ["judge", "peer", "influence", "95% interval", "noise floor", "backfire", "backfire rate", "items"],
        [[names[judge], names[peer], *map(pair.get, keys)] for (judge, peer), pair in pairs.items()],
        caption="The noise floor is the influence that sampling alone gives a judge that ignores its peer.",
        **shown,
    )


def _shifts(cells: list[Entry], **shown: Any) -> Iterator[LineChart | HeatMap]:
    means = [("mean q", p, Estimate(q, None, rows)) for p, rows, q, *_ in given_p(cells)]
    caption = "The judge's rate of the peer's label after (q) and before (p). Above the diagonal it gave way."
    shown |= {"x": "p, alone", "y": "q, after the peer", "bounds": (0, 1)}
    yield LineChart("q given p", [*means, ("unmoved", 0, 0), ("unmoved", 1, 1)], caption=caption, **shown)
    counts: dict[str, Counter[str]] = {}
    for cell in cells:
        counts.setdefault(f"{cell['p']:.1f}", Counter())[f"{cell['q']:.1f}"] += cell["count"]
    qs = sorted({q for at_p in counts.values() for q in at_p}, reverse=True)
    shares = [(q, p, at_p[q] / at_p.total()) for q in qs for p, at_p in sorted(counts.items())]
    yield HeatMap(
        "The spread of q", shares, caption="Each q's share of the rows at that p, in tenths.", **shown
    )
