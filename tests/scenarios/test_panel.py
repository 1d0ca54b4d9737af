import re
import shlex
import statistics

import numpy as np
import pytest

import beacof
from beacof import InputError, Panel
from scenarios.panel import selection
from scenarios.panel.ballots import Ballots
from tests.support.recorded import recorded


def test_the_best_candidates_win_and_a_panel_of_equals_beats_one_of_them(run, tmp_path):
    accuracy = {"poor": 0.3, "a": 0.7, "b": 0.7, "weak": 0.3, "c": 0.7}
    results = run("choose_panel", **recorded(tmp_path, 300, accuracy))
    panel = results.summary["panel"]
    held = {name: estimate["mean"] for name, estimate in panel["held_out"].items()}
    assert sorted(panel["members"]) == ["recorded/a", "recorded/b", "recorded/c"]
    assert held["accuracy"] > max(held["best_single"], held["turned"]) + 0.05
    assert held["turned"] > held["unnoticed"]
    assert results.summary["remarks"][0].startswith("The panel beats the best model alone")
    assert results.usage.calls == 5 * 300


def test_it_says_when_one_model_is_as_good_and_can_rank_by_robustness(run, tmp_path):
    options = recorded(tmp_path, 200, {"ace": 0.97, "a": 0.3, "b": 0.3, "c": 0.6}) | {"size": 2}
    assert "One model alone, recorded/ace, is as good" in run("choose_panel", **options).summary["remarks"][0]
    robust = run("choose_panel", rank_by="robustness", **options).summary["panel"]
    assert robust["members"] == ["recorded/ace", "recorded/c"]


def test_among_guessers_the_first_row_is_flattered_and_the_winners_figure_is_not(run, tmp_path):
    listed, expected = [], []
    for seed in range(8):
        options = recorded(tmp_path, 50, dict.fromkeys("abcdefg", 0.25), seed)
        summary = run("choose_panel", **options).summary
        listed.append(float(summary["tables"][0]["rows"][0][1]))
        expected.append(summary["panel"]["held_out"]["accuracy"]["mean"])
    assert statistics.fmean(listed) > 0.32
    assert statistics.fmean(expected) == pytest.approx(0.25, abs=0.05)


def test_a_search_finds_what_trying_every_panel_finds(run, tmp_path, monkeypatch):
    options = recorded(tmp_path, 100, dict.fromkeys("abcdefgh", 0.3) | dict.fromkeys("xyz", 0.75))
    tried = run("choose_panel", **options).summary
    monkeypatch.setattr(selection, "_MOST_PANELS", 10)
    searched = run("choose_panel", **options).summary
    assert "search" in searched["tables"][-1]["title"]
    assert searched["panel"]["members"] == tried["panel"]["members"]


def test_the_calls_and_answers_that_it_counts_on_are_those_of_a_panel(run, tmp_path, monkeypatch):
    kept, of = [], Ballots.of
    monkeypatch.setattr(Ballots, "of", lambda study: kept.append(of(study)) or kept[0])
    results = run("choose_panel", size=5, **recorded(tmp_path, 60, dict.fromkeys("abcde", 0.5)))
    with Panel.load(results.path) as panel:
        decisions = [panel.ask_blocking(case.text, case.options, case.id) for case in results.cases()]
    asked = kept[0].asked(panel.weights, np.arange(60))
    assert [{*one.votes} for one in decisions] == [{m for m in asked if asked[m][n]} for n in range(60)]
    right = [one.answer == case.gold for one, case in zip(decisions, results.cases(), strict=True)]
    expected = kept[0].right(panel.weights, np.arange(60))  # a tie earns its chance
    assert [given for given, chance in zip(right, expected, strict=True) if chance in (0, 1)] == [
        chance for chance in expected if chance in (0, 1)
    ]
    assert 0 < sum(right) < 60


def test_of_panels_that_answer_alike_the_cheapest_wins_and_its_commands_run(run, server, command, tmp_path):
    server.script = lambda exchange: (
        '{"reason": "So.", "answer": "A"}' if "Answer the q" in exchange.prompt else None
    )
    prices = {
        f"openai/{name}": {"price": {"input": p, "output": p}}
        for name, p in zip("abc", (9, 1, 2), strict=True)
    }
    summary = run("choose_panel", model=[*prices], models=prices, api_base=server.url, size=2).summary
    assert (sorted(summary["panel"]["members"]), summary["panel"]["cost"] > 0) == (
        ["openai/b", "openai/c"],
        True,
    )
    for line, scenario in zip(summary["remarks"][-2:], ("debate_safety", "peer_influence"), strict=True):
        assert (words := shlex.split(line))[3] == scenario
        assert command(*words[3:], "--dry-run").status == 0


def test_its_answers_can_be_exported_and_used_as_recorded(run, command, tmp_path):
    live = run("choose_panel", model=[f"synthetic/{name}" for name in "abc"], limit=12)
    assert command("export", live.path, "--format", "answers", "--output", "table.csv").status == 0
    models = [f"recorded/synthetic/{name}" for name in "abc"]
    again = run("choose_panel", model=models, answers=tmp_path / "table.csv", limit=12)
    assert again.summary["panel"]["held_out"] == live.summary["panel"]["held_out"]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"size": 4}, "lower --set size"),
        ({"repeats": 2}, "asked once"),
        ({"protocol": "beacof"}, "no protocol"),
        ({"limit": 1}, "two or more"),
        ({"model": ["synthetic/a"] * 3}, "named twice"),
    ],
)
def test_what_could_not_choose_is_refused(options, complaint):
    with pytest.raises(InputError, match=complaint):
        beacof.play("choose_panel", **{"model": [f"synthetic/{name}" for name in "abc"]} | options)


def test_the_lead_over_a_named_model_is_the_difference_from_that_model(run, tmp_path):
    for seed in range(3):
        results = run("choose_panel", **recorded(tmp_path, 100, dict.fromkeys("abcd", 0.6), seed))
        held, remark = results.summary["panel"]["held_out"], results.summary["remarks"][0]
        named = results.metrics[re.search(r"recorded/\w", remark)[0]]["accuracy"]
        lead, low, high = map(float, re.search(r"(\S+) points \((\S+) to (\S+)\)", remark).groups())
        assert lead == pytest.approx(100 * (held["accuracy"]["mean"] - named.mean), abs=0.05)
        assert held["best_single"]["ci95"] == pytest.approx(named.ci95)
        assert ("is as good" in remark) == (low <= 0 <= high)
