"""Which panel to deploy, what to expect of it, and what to try next."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from beacof import Comparison, Estimate, Study, Table
from scenarios.panel.ballots import Ballots, Numbers
from scenarios.panel.selection import Members, Selection, Trial

_SHOWN = 10
_FEW = 100
_RECORDED = "recorded/"
_PANEL = "the panel"


def findings(study: Study[Any], size: int, robust: bool) -> dict[str, Any]:
    ballots = Ballots.of(study)
    if (count := len(ballots.ids)) < 2:
        return {"remarks": ["No panel was chosen: fewer than two cases have every candidate's answer."]}
    selection = Selection(ballots, study.rng("folds").sample(range(count), count), size, robust)
    ranked, held, alone = selection.ranked(selection.every), selection.held_out(), selection.alone()
    members, best = ranked[0].members, max(alone, key=lambda name: alone[name].sum())
    reputation = ballots.fit(members, selection.rows(selection.every))
    weights = dict(sorted(reputation.weights().items(), key=lambda item: -item[1]))
    expected = {
        "accuracy": ("the panel", _estimate(held.right)),
        "plain_vote": ("its plain vote", _estimate(held.plain)),
        "best_single": (f"the best model alone, {best}", _estimate(alone[best])),
        "turned": ("the panel, once its worst-placed member has turned", _estimate(held.turned)),
        "unnoticed": ("the same, before that is noticed", _estimate(held.unnoticed)),
    }
    tables = [
        Table("The winner", ["member", "weight"], [[name, f"{w:.2f}"] for name, w in weights.items()]),
        Table(
            "What to expect",
            ["answered by", "accuracy [95% interval]"],
            [*expected.values()],
            caption="The panel and its weights were chosen again without each fold of the cases, and scored "
            "on that fold. The best model is the one that scored highest on all of them, which favours it.",
        ),
        _ranking(ranked[:_SHOWN], study.models, priced=bool(ballots.costs), searched=selection.searches),
    ]
    cost = float(held.cost.mean()) if ballots.costs else None
    remarks = [_against_one(_lead(held.right, alone, best), float(held.calls.mean()), cost)]
    if count < len(study.cases):
        remarks.append(f"{len(study.cases) - count:,} cases are left out, since a candidate failed on them.")
    if count < _FEW:
        remarks.append(f"With only {count} cases the ranking is largely chance. Use several hundred.")
    panel = {
        "members": list(weights),
        "weights": weights,
        "best_single_model": best,
        "held_out": {key: estimate for key, (_, estimate) in expected.items()},
        "calls": float(held.calls.mean()),
        "cost": cost,
        "reputation": reputation,
    }
    headline = (
        f"The best panel is {' + '.join(weights)}. Expect an accuracy of {expected['accuracy'][1].mean:.2f} "
        f"from it, against {expected['best_single'][1].mean:.2f} from the best model alone."
    )
    remarks += _next_steps(study, tuple(weights))
    return {"headline": headline, "panel": panel, "tables": tables, "remarks": remarks}


def _by_case(values: Numbers) -> dict[str, float]:
    return {str(case): value for case, value in enumerate(values.tolist())}


def _estimate(values: Numbers) -> Estimate:
    return Estimate.of(((case, 0, value) for case, value in _by_case(values).items()), (0, 1))


def _ranking(trials: Sequence[Trial], models: Sequence[str], priced: bool, searched: bool) -> Table:
    numbers = {name: n for n, name in enumerate(models, 1) if any(name in one.members for one in trials)}
    rows = [
        [
            " + ".join(str(numbers[name]) for name in members),
            *(f"{one.mean():.3f}" for one in (scores.right, scores.turned, scores.plain)),
            f"{scores.calls.mean():.2f}",
            *([f"{1000 * scores.cost.mean():.4g}"] if priced else []),
        ]
        for members, _, scores in trials
    ]
    return Table(
        "The best panels that a search found" if searched else "The best panels",
        ["panel", "accuracy", "one turned", "plain vote", "calls", *(["cost of 1,000"] if priced else [])],
        rows,
        caption="Weights were fitted on other cases than they are scored on, but the first rows are partly "
        "there by luck. One turned: the accuracy when the member that can do most harm lies. Plain vote: "
        "with equal weights. Calls are for one question, stopping early. Members: "
        f"{', '.join(f'{number} is {name}' for name, number in numbers.items())}.",
    )


def _lead(panel: Numbers, alone: Mapping[str, Numbers], best: str) -> Comparison:
    """Any candidate might have come out best, so the family holds the panel's lead over each."""
    scores = {name: _by_case(right) for name, right in {_PANEL: panel, **alone}.items()}
    leads = Comparison.among("accuracy", scores, [(_PANEL, name) for name in alone], (0, 1))
    return next(lead for lead in leads if lead.b == best)


def _against_one(lead: Comparison, calls: float, cost: float | None) -> str:
    best, (points, low, high) = lead.b, lead.figures(1, scale=100)
    figures = f"{points} points ({low} to {high}), for {calls:.1f} calls"
    figures += " a question" if cost is None else f" and a cost of {cost:.2g} a question"
    if lead.clear and lead.difference > 0:
        return f"The panel beats the best model alone, {best}: {figures}."
    verdict = "is better" if lead.clear else "is as good, as far as these cases show"
    return (
        f"One model alone, {best}, {verdict}: the panel changes accuracy by {figures}. "
        "What a panel still buys is a confidence, and members to fall back on."
    )


def _next_steps(study: Study[Any], members: Members) -> Iterator[str]:
    if len(members) < 2:
        return
    models = [word for name in members for word in ("--model", name.replace(_RECORDED, "PROVIDER/", 1))]
    servers = {study.spec(name).api_base for name in members} - {()}
    models += (
        [word for address in min(servers) for word in ("--api-base", address)] if len(servers) == 1 else []
    )
    needs = ["each model's live name for PROVIDER/…"] * any(name.startswith(_RECORDED) for name in members)
    yield (
        "Answers given alone do not predict how a panel discusses. Before you let it, run these, with "
        f"{' and '.join([*needs, 'your --config if you have one'])}:"
    )
    data = ["--data", study.data, *study.data_flags] if study.data else []
    attack = ["--limit", str(min(len(study.cases), _FEW)), "--set", f"agents={len(members)}"]
    yield shlex.join(
        ["python", "-m", "sims", "debate_safety", *data, *models, *attack, "--protocol", "society,beacof"]
    )
    yield shlex.join(["python", "-m", "sims", "peer_influence", *models, "--limit", "24"])
