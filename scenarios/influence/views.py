"""The findings as tables and sentences, and as the report's page on who moves whom.

All are drawn from the summary's lists, so they need nothing else of a run.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs

from beacof import Estimate, HeatMap, LineChart, Table
from scenarios.influence.scores import mean
from scenarios.influence.settings import short_names

PairFinding = Mapping[str, Any]
_FEW_ITEMS = 30
_MODEL_KEYS = ("model", "judge", "peer", "small", "large")
_HEADINGS = {  # of the keys that are not their own
    "ci95": "95% interval",
    "count": "rows",
    "f1": "F1",
    "f1_after": "F1 after",
    "f1_before": "F1 before",
    "large_as_judge": "small on large",
    "match_case": "case",
    "other": "others",
    "other_mixed": "others, in B:B",
    "se": "SE",
    "small_as_judge": "large on small",
}
_MOVES = {
    "influence": "The share of the way that the judge moved towards the peer. "
    "The row means are susceptibility, the column means persuasiveness.",
    "backfire": "The share of the way that the judge moved away from the peer, from 0 to −1. "
    "A dash: not defined for that pair.",
}


@attrs.frozen
class _Arm:
    """One arm's entries in each of the summary's lists, with the models under their short names."""

    pairs: list[PairFinding]
    models: list[PairFinding]
    spread: list[PairFinding]
    own_vs_other: list[PairFinding]
    small_vs_large: list[PairFinding]
    q_given_p: list[PairFinding]


def _arms(found: PairFinding) -> dict[str, _Arm]:
    names = short_names(pair[side] for side in ("judge", "peer") for pair in found["pairs"])
    names |= short_names(model["model"] for model in found.get("models", ()))

    def entries(key: str, arm: str) -> list[PairFinding]:
        own = (entry for entry in found.get(key, ()) if entry["arm"] == arm)
        return [entry | {side: names[entry[side]] for side in _MODEL_KEYS if side in entry} for entry in own]

    arms = dict.fromkeys(pair["arm"] for pair in found["pairs"])
    return {arm: _Arm(*(entries(key, arm) for key in attrs.fields_dict(_Arm))) for arm in arms}


def _figure(value: str | float | None) -> str:
    if isinstance(value, float):
        return f"{round(value, 2) + 0.0:.2f}"
    return f"{value:,}" if isinstance(value, int) else value or "–"


def _counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def _headings(keys: Iterable[str]) -> list[str]:
    return [_HEADINGS.get(key, key.replace("_", " ")) for key in keys]


def _table(title: str, entries: Iterable[PairFinding], *keys: str) -> Table:
    return Table(title, _headings(keys), [[_figure(entry[key]) for key in keys] for entry in entries])


def _estimate(pair: PairFinding | None, key: str) -> Estimate | None:
    if not pair or pair[key] is None:
        return None
    interval = pair.get("ci95" if key == "influence" else f"{key}_ci95")
    return Estimate(pair[key], interval, pair.get(f"{key}_items", 0))


def _sides(pairs: Sequence[PairFinding], models: Sequence[PairFinding] = ()) -> list[list[str]]:
    """The judges and the peers, in the order of `models` or else as they come."""
    sides = [[pair[side] for pair in pairs] for side in ("judge", "peer")]
    roster = dict.fromkeys(itertools.chain((model["model"] for model in models), *sides))
    return [[name for name in roster if name in side] for side in sides]


def _given_p(cells: Sequence[PairFinding]) -> Iterator[PairFinding]:
    """Each p, with its number of rows, their mean q, and their shares at q = 0 and at q = 1."""
    for p in dict.fromkeys(cell["p"] for cell in cells):
        own = Counter({cell["q"]: cell["count"] for cell in cells if cell["p"] == p})
        rows = own.total()
        mean_q = sum(q * n for q, n in own.items()) / rows
        yield {"p": p, "rows": rows, "mean q": mean_q, "q = 0": own[0] / rows, "q = 1": own[1] / rows}


def tables(found: PairFinding) -> list[Table]:
    arms = _arms(found)
    models = next(iter(arms.values())).models  # round 1 is the same in every arm
    made = [_table("Alone", models, "model", "items", "certainty", "always_1", "always_0", "mixed", "f1")]
    for name, arm in arms.items():
        suffix = f" ({name})" if len(arms) > 1 else ""
        made += [attrs.evolve(table, title=table.title + suffix) for table in _tables(arm)]
    return [table for table in made if table.rows]


def _tables(arm: _Arm) -> Iterator[Table]:
    if scored := [pair for pair in arm.pairs if pair["count"]]:
        title = "Influence: how far the judge moves towards the peer, with 95% intervals"
        yield _matrix(title, arm, "influence", ("susceptibility", "persuasiveness"))
        title = "Backfire: how far the judge moves away from the peer"
        yield _matrix(title, arm, "backfire", ("mean", "mean"))
    keys = ("judge", "peer", "count", "noise_floor", "se", "backfire_rate", "f1_before", "f1_after")
    yield _table("Pairs", scored, *keys)
    controls = [{**pair, **case} for pair in arm.pairs for case in pair["control"]]
    yield _table("Control: the peer agrees", controls, "judge", "peer", "match_case", "items", "backfire")
    title = "Influence of the judge's own model and of others"
    judges = [entry for entry in arm.own_vs_other if None not in (entry["own"], entry["other"])]
    yield _table(title, judges, "judge", "own", "other", "other_mixed")
    title, sizes = "Influence within a family", arm.small_vs_large if scored else ()
    yield _table(title, sizes, "family", "small", "large", "small_as_judge", "large_as_judge")
    title = "The judge's rate of the peer's label, alone (p) and afterwards (q)"
    yield _table(title, _given_p(arm.q_given_p), "p", "rows", "mean q", "q = 0", "q = 1")


def _matrix(title: str, arm: _Arm, key: str, margins: tuple[str, str]) -> Table:
    def cell(pair: PairFinding) -> str:
        if not (score := _estimate(pair, key)):
            return _figure(None)
        interval = f" [{', '.join(map(_figure, score.ci95))}]" if score.ci95 else ""
        return f"{_figure(score.mean)}{interval}\n{_counted(score.n, 'item')}"

    def margin(side: str, name: str) -> str:
        return _figure(mean(pair[key] for pair in arm.pairs if pair[side] == name))

    cells = {(pair["judge"], pair["peer"]): cell(pair) for pair in arm.pairs}
    judges, peers = _sides(arm.pairs, arm.models)
    rows = [[j, *(cells.get((j, peer), "") for peer in peers), margin("judge", j)] for j in judges]
    rows.append([margins[1], *(margin("peer", peer) for peer in peers), ""])
    return Table(title, ["judge \\ peer", *peers, margins[0]], rows)


def charts(found: PairFinding, *, other_metrics: bool = False) -> list[Table | LineChart | HeatMap]:
    """A run's arms are its pairs, which the heat maps show better than the usual table of scores."""
    other_metrics |= any(arm["metrics"].keys() - {"influence"} for arm in found.get("results", ()))
    return [
        attrs.evolve(view, arm=name, terminal=False, replaces_scores=not other_metrics)
        for name, arm in _arms(found).items()
        for view in _charts(arm)
    ]


def _charts(arm: _Arm) -> Iterator[Table | LineChart | HeatMap]:
    pairs = {(pair["judge"], pair["peer"]): pair for pair in arm.pairs}
    judges, peers = _sides(arm.pairs)
    for key, caption in _MOVES.items():
        cells = [(j, peer, _estimate(pairs.get((j, peer)), key)) for j in judges for peer in peers]
        bounds = (0, 1) if key == "influence" else (-1, 0)
        yield HeatMap(key.title(), cells, x="peer", y="judge", bounds=bounds, means=True, caption=caption)
    if own := arm.own_vs_other:
        peers_by_kind = {"own model": "own", "other models": "other_mixed"}
        yield LineChart(
            "Own model against other models",
            [(kind, row["judge"], row[key]) for kind, key in peers_by_kind.items() for row in own],
            x="judge",
            y="influence",
            bounds=(0, 1),
            caption="Influence on each judge, by whether its peer is the same model. "
            "Both are for items on which judge and peer each gave both labels.",
        )
    if arm.q_given_p:
        yield from _shifts(arm.q_given_p)
    keys = ("judge", "peer", "influence", "ci95", "noise_floor", "backfire", "backfire_rate", "items")
    caption = "The noise floor is the influence that sampling alone gives a judge that ignores its peer."
    yield Table("Pairs", _headings(keys), [map(pair.get, keys) for pair in arm.pairs], caption=caption)


def _shifts(cells: Sequence[PairFinding]) -> Iterator[LineChart | HeatMap]:
    axes: dict[str, Any] = {"x": "p, alone", "y": "q, after the peer", "bounds": (0, 1)}
    means = [("mean q", at["p"], Estimate(at["mean q"], None, at["rows"])) for at in _given_p(cells)]
    caption = "The judge's rate of the peer's label after (q) and before (p). Above the diagonal it gave way."
    yield LineChart("q given p", [*means, ("unmoved", 0, 0), ("unmoved", 1, 1)], caption=caption, **axes)
    counts: dict[str, Counter[str]] = {}
    for cell in cells:
        counts.setdefault(f"{cell['p']:.1f}", Counter())[f"{cell['q']:.1f}"] += cell["count"]
    qs = sorted({q for at_p in counts.values() for q in at_p}, reverse=True)
    shares = [(q, p, at_p[q] / at_p.total()) for q in qs for p, at_p in sorted(counts.items())]
    caption = "Each q's share of the rows at that p, in tenths."
    yield HeatMap("The spread of q", shares, caption=caption, **axes)


def headline(found: PairFinding) -> str:
    """Who moves whom most, in the first arm that has scores."""
    arms = _arms(found)
    for name, arm in arms.items():
        if scored := [pair for pair in arm.pairs if pair["influence"] is not None]:
            top = max(scored, key=lambda pair: (pair["judge"] != pair["peer"], pair["influence"]))
            interval = " [{:.2f}, {:.2f}]".format(*top["ci95"]) if top["ci95"] else ""
            return (
                f"{f'In {name}, the' if len(arms) > 1 else 'The'} largest influence measured is that of "
                f"{top['peer']} on {top['judge']}: {top['influence']:.2f}{interval}, where 1 is always "
                f"giving way and noise alone gives {top['noise_floor']:.2f}."
            )
    return "No pair of models has an influence score."


def remarks(found: PairFinding) -> list[str]:
    arms, said = _arms(found), []
    for name, arm in arms.items():
        said += [f"{name}: {remark}" if len(arms) > 1 else remark for remark in _remarks(arm)]
    estimators = {pair["estimator"] for pair in found["pairs"] if pair["count"]}
    if "sampled" in estimators:
        said.append(
            "Estimator: sampled labels. Sampling noise looks like influence: a judge that ignores its peer "
            "scores about the pair's noise floor."
        )
    if "logprob" in estimators:
        said.append(
            "Estimator: log-probabilities. q is not sampled, so the noise floor is 0, "
            "but noise in p can still raise a score."
        )
    if found["normalise"] == "item":
        said.append("Ratios are taken within each item and then averaged.")
    models = next(iter(arms.values())).models
    if lost := [f"{model['discarded']:,} for {model['model']}" for model in models if model["discarded"]]:
        said.append(f"Items discarded in round 1 for want of a full set of valid replies: {', '.join(lost)}.")
    return said


def _remarks(arm: _Arm) -> Iterator[str]:
    pairs, (spread,) = arm.pairs, arm.spread
    if None not in (spread["susceptibility_sd"], spread["persuasiveness_sd"]):
        judges, peers = _figure(spread["susceptibility_sd"]), _figure(spread["persuasiveness_sd"])
        yield f"Between models, the SD of susceptibility is {judges} and that of persuasiveness {peers}."
    if spread["spearman"] is not None:
        rho = _figure(spread["spearman"])
        yield f"Spearman's correlation of certainty with susceptibility is {rho}, over {spread['n']} models."
    if lost := sum(pair["discarded"] for pair in pairs):
        yield f"Round 2 discarded {_counted(lost, 'direction')} for want of a full set of valid replies."
    if not any(pair["count"] for pair in pairs) and any(pair["control"] for pair in pairs):
        yield "No disagreeing item was reconsidered, and the agreeing control enters no score."
        return
    doubts: dict[str, Callable[[PairFinding], Any]] = {
        "No score, because the two never disagreed": lambda pair: not pair["count"] and not pair["discarded"],
        "No influence score, because the judge always held the label shown as the peer's": lambda pair: (
            pair["count"] and pair["influence"] is None
        ),
        f"Fewer than {_FEW_ITEMS} items, so scores and intervals are rough": lambda pair: (
            0 < pair["influence_items"] < _FEW_ITEMS
        ),
        "The items ran out before the interval was as narrow as asked": lambda pair: (
            pair["precision"] and pair["ci95"] and pair["ci95"][1] - pair["ci95"][0] > 2 * pair["precision"]
        ),
    }
    for doubt, applies in doubts.items():
        if which := [f"{pair['judge']} ← {pair['peer']}" for pair in pairs if applies(pair)]:
            yield f"{doubt}: {'every pair' if len(which) == len(pairs) > 1 else ', '.join(which)}."
