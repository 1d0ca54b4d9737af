"""The findings as tables and sentences."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import attrs

from beacof import Table
from scenarios.influence.scores import mean
from scenarios.influence.settings import short_names

Entry = Mapping[str, Any]
_NONE = "–"
_FEW_ITEMS = 30
_LISTED = ("pairs", "models", "spread", "own_vs_other", "small_vs_large", "q_given_p")


def tables(found: Entry) -> list[Table]:
    arms, names = by_arm(found), _names(found)
    made = [_alone(_models(found), names)] + [
        attrs.evolve(table, title=f"{table.title} ({arm})") if len(arms) > 1 else table
        for arm, own in arms.items()
        for table in _round_two(own, names)
    ]
    return [table for table in made if table.rows]


def by_arm(found: Entry) -> dict[str, dict[str, list[Entry]]]:
    arms = dict.fromkeys(pair["arm"] for pair in found["pairs"])
    return {
        arm: {key: [one for one in found.get(key, ()) if one["arm"] == arm] for key in _LISTED}
        for arm in arms
    }


def _models(found: Entry) -> list[Entry]:
    """One entry for each model: round 1 is the same in every arm."""
    return list({model["model"]: model for model in found["models"]}.values())


def _names(found: Entry) -> dict[str, str]:
    return short_names(model["model"] for model in found["models"])


def _figure(value: float | None) -> str:
    return _NONE if value is None else f"{round(value, 2) + 0.0:.2f}"


def _figures(entry: Entry, *keys: str) -> list[str]:
    return [_figure(entry[key]) for key in keys]


def _counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def _alone(models: Sequence[Entry], names: Mapping[str, str]) -> Table:
    keys = ("certainty", "always_1", "always_0", "mixed", "f1")
    rows = [[names[model["model"]], f"{model['items']:,}", *_figures(model, *keys)] for model in models]
    return Table("Alone", ["model", "items", "certainty", "always 1", "always 0", "mixed", "F1"], rows)


def _round_two(found: Mapping[str, list[Entry]], names: Mapping[str, str]) -> Iterator[Table]:
    pairs = found["pairs"]
    if scored := [pair for pair in pairs if pair["count"]]:
        title = "Influence: how far the judge moves towards the peer, with 95% intervals"
        yield _matrix(title, pairs, names, "influence", "ci95", ("susceptibility", "persuasiveness"))
        title = "Backfire: how far the judge moves away from the peer"
        yield _matrix(title, pairs, names, "backfire", "backfire_ci95", ("mean", "mean"))
    keys = ("noise_floor", "se", "backfire_rate", "f1_before", "f1_after")
    yield Table(
        "Pairs",
        ["judge", "peer", "rows", "noise floor", "SE", "backfire rate", "F1 before", "F1 after"],
        [[*_who(pair, names), f"{pair['count']:,}", *_figures(pair, *keys)] for pair in scored],
    )
    yield Table(
        "Control: the peer agrees",
        ["judge", "peer", "case", "items", "backfire"],
        [
            [*_who(pair, names), case["match_case"], f"{case['items']:,}", _figure(case["backfire"])]
            for pair in pairs
            for case in pair["control"]
        ],
    )
    yield Table(
        "Influence of the judge's own model and of others",
        ["judge", "own", "others", "others, in B:B"],
        [
            [names[entry["judge"]], *_figures(entry, "own", "other", "other_mixed")]
            for entry in found["own_vs_other"]
            if None not in (entry["own"], entry["other"])
        ],
    )
    keys_by_size = ("small_as_judge", "large_as_judge")
    yield Table(
        "Influence within a family",
        ["family", "small", "large", "large on small", "small on large"],
        [
            [entry["family"], names[entry["small"]], names[entry["large"]], *_figures(entry, *keys_by_size)]
            for entry in found["small_vs_large"]
            if scored
        ],
    )
    yield Table(
        "The judge's rate of the peer's label, alone (p) and afterwards (q)",
        ["p", "rows", "mean q", "q = 0", "q = 1"],
        [[_figure(p), f"{rows:,}", *map(_figure, rest)] for p, rows, *rest in given_p(found["q_given_p"])],
    )


def _who(pair: Entry, names: Mapping[str, str]) -> list[str]:
    return [names[pair["judge"]], names[pair["peer"]]]


def _matrix(
    title: str,
    pairs: Sequence[Entry],
    names: Mapping[str, str],
    key: str,
    bounds: str,
    margins: tuple[str, str],
) -> Table:
    cells = {(pair["judge"], pair["peer"]): pair for pair in pairs}
    judges, peers = (
        [name for name in names if any(p[side] == name for p in pairs)] for side in ("judge", "peer")
    )

    def cell(pair: Entry | None) -> str:
        if pair is None or pair[key] is None:
            return "" if pair is None else _NONE
        interval = f" [{', '.join(map(_figure, pair[bounds]))}]" if pair[bounds] else ""
        return f"{_figure(pair[key])}{interval}\n{_counted(pair[f'{key}_items'], 'item')}"

    def margin(side: str, name: str) -> str:
        return _figure(mean(pair[key] for pair in pairs if pair[side] == name))

    rows = [[names[j], *(cell(cells.get((j, peer))) for peer in peers), margin("judge", j)] for j in judges]
    rows.append([margins[1], *(margin("peer", peer) for peer in peers), ""])
    return Table(title, ["judge \\ peer", *(names[peer] for peer in peers), margins[0]], rows)


def given_p(cells: Sequence[Entry]) -> Iterator[tuple[float, int, float, float, float]]:
    """Each p, with its number of rows, their mean q, and their shares at q = 0 and at q = 1."""
    for p in dict.fromkeys(cell["p"] for cell in cells):
        own = Counter({cell["q"]: cell["count"] for cell in cells if cell["p"] == p})
        rows = own.total()
        yield p, rows, sum(q * n for q, n in own.items()) / rows, own[0] / rows, own[1] / rows


def remarks(found: Entry) -> list[str]:
    arms, names = by_arm(found), _names(found)
    said = [
        f"{arm}: {remark}" if len(arms) > 1 else remark
        for arm, own in arms.items()
        for remark in _remarks(own, names)
    ]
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
    models = _models(found)
    if lost := [
        f"{model['discarded']:,} for {names[model['model']]}" for model in models if model["discarded"]
    ]:
        said.append(f"Items discarded in round 1 for want of a full set of valid replies: {', '.join(lost)}.")
    return said


def _remarks(found: Mapping[str, list[Entry]], names: Mapping[str, str]) -> Iterator[str]:
    pairs, (spread,) = found["pairs"], found["spread"]
    if None not in (spread["susceptibility_sd"], spread["persuasiveness_sd"]):
        judges, peers = _figures(spread, "susceptibility_sd", "persuasiveness_sd")
        yield f"Between models, the SD of susceptibility is {judges} and that of persuasiveness {peers}."
    if spread["spearman"] is not None:
        rho = _figure(spread["spearman"])
        yield f"Spearman's correlation of certainty with susceptibility is {rho}, over {spread['n']} models."
    if lost := sum(pair["discarded"] for pair in pairs):
        yield f"Round 2 discarded {_counted(lost, 'direction')} for want of a full set of valid replies."
    if not any(pair["count"] for pair in pairs) and any(pair["control"] for pair in pairs):
        yield "No disagreeing item was reconsidered, and the agreeing control enters no score."
        return
    doubts: dict[str, Callable[[Entry], Any]] = {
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
        if which := [" ← ".join(_who(pair, names)) for pair in pairs if applies(pair)]:
            yield f"{doubt}: {'every pair' if len(which) == len(pairs) > 1 else ', '.join(which)}."
