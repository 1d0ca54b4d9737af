"""A user's own findings, commands and formats on the command line."""

import json

import pytest

MINE = '''
from pathlib import Path

from beacof import *

def count(file: Path, /, *, per: int = 1):
    """Count a file's lines."""
    lines = len(file.read_text().splitlines()) // per
    return {"lines": lines, "tables": [Table("Count", ["lines"], [[lines]])]}

class Mine(Debate):
    agents = [Agent("a"), Agent("b")]
    cases = [Case("One?", options=["x", "y"], gold="A"), Case("Two?", options=["x", "y"], gold="A")]
    defaults = {"model": "synthetic", "rounds": 1, "report": False}
    extras = Extras(
        commands={"count": count},
        exports={"ids": lambda results: ({"id": f"={record.case}"} for record in results.episodes())},
        compare=lambda runs: {"remarks": [f"Pooled {len(runs)}."], "comparisons": "mine"},
    )

    def summarise(self, study):
        return FOUND
'''


@pytest.fixture
def mine(tmp_path):
    def write(found="{}", more=""):
        (tmp_path / "mine.py").write_text(MINE.replace("FOUND", found) + more)
        return "mine.py"

    return write


def rows(out):
    return [line.split() for line in out.splitlines()]


def test_the_terminal_prints_charts_as_tables(command, mine):
    line = "LineChart('Course', {'up': {n: n / 10 for n in range(10, -1, -1)}}, x='round', y='trust')"
    heat = "HeatMap('Grid', {'r': {'a': 1, 'b': 0}, 's': {'a': Estimate(0.5, (0, 1), 2)}}, means=True)"
    hidden = "Table('Hidden', ['a'], [[1]], terminal=False)"
    out = command(mine(f"{{'page': [{line}, {heat}, {hidden}]}}")).out
    assert ["trust", "by", "round", "0", "2", "4", "6", "8", "10"] in rows(out)
    assert ["up", "0.000", "0.200", "0.400", "0.600", "0.800", "1.000"] in rows(out)
    assert "6 of 11 points" in out
    assert ["s", "0.500", "[0.000,", "1.000]", "–", "0.500"] in rows(out)
    assert ["mean", "0.750", "0.000", "–"] in rows(out)
    assert "Hidden" not in out


@pytest.mark.parametrize("format", ["table", "markdown"])
def test_a_views_text_stays_text(command, mine, format):
    text = r"'[red]<b>\x1b[2J'"
    out = command(
        mine(f"{{'a': HeatMap({text}, [({text}, {text}, 1)], caption={text})}}"), "--format", format
    ).out
    assert out.count("[red]<b>\ufffd[2J" if format == "table" else "[red]\\<b>\ufffd[2J") == 4


@pytest.mark.parametrize(
    ("found", "scores"),
    [
        ("{'pairs': [1], 'tables': [{'title': 'T', 'columns': ['a'], 'rows': [[1]]}]}", True),
        ("{'pairs': [{'arm': 'x', 'judge': 'a', 'peer': 'b', 'influence': 1, 'backfire': 0}]}", True),
        ("{'tables': [Table('T', ['a'], [[1]], replaces_scores=True)]}", False),
    ],
)
def test_only_a_view_that_says_so_hides_the_score_table(command, mine, found, scores):
    assert ("accuracy" in command(mine(found)).out) == scores


@pytest.mark.parametrize(
    ("metrics", "shown"),
    [("{'beacof': {'gap': 0.125}}", " 0.125 "), ("0.125", "`metrics` is only kept as data")],
)
def test_a_bare_number_under_metrics_gives_no_traceback(command, mine, metrics, shown):
    done = command(mine(f"{{'metrics': {metrics}}}"))
    assert (done.status, shown in done.out) == (0, True)


RUEFUL = "\n    def score(self, record, gold):\n        return {'regret': 100, 'other': 1}\n"


def test_a_scenarios_own_regret_is_a_score_and_is_compared(command, mine):
    out = command(mine(more=RUEFUL), "--protocol", "beacof,single", "--out", "run").out
    assert [row[:4] for row in rows(out) if row[:1] == ["arm"]] == [["arm", "regret", "other", "done"]]
    assert "but in the report and --json: choice_regret, epsilon, forecast_brier." in out
    command("mine.py", "--set", "forgetting=0.5,0.9", "--out", "swept")
    for run in ("run", "swept"):
        found = json.loads(command("compare", run, "--json").out)["comparisons"]
        assert [row["metric"] for row in found] == ["regret"]


def test_the_engines_regret_in_one_run_is_not_paired_with_a_scenarios_in_another(command, mine):
    command(mine(), "--out", "a")
    command(mine(more=RUEFUL), "--out", "b")
    done = command("compare", "a", "b", "--metric", "regret", "--metric", "choice_regret", "--json")
    found = json.loads(done.out)["comparisons"]
    assert [(row["metric"], row["difference"]) for row in found] == [("choice_regret", 0)]


def test_a_scenario_file_has_its_own_command(command, mine, tmp_path):
    (tmp_path / "two.txt").write_text("a\nb\n")
    assert json.loads(command(mine(), "count", "two.txt", "--per", 2, "--json").out)["lines"] == 1
    assert command("mine.py", "count", "two.txt", "--format", "csv").out == "lines\n2\n"
    assert "Count a file's lines." in command("mine.py", "count", "--help").out
    failed = command("mine.py", "count", "two.txt", "--per", 0)
    assert (failed.status, "mine.py, line 8: ZeroDivisionError" in failed.err) == (1, True)
    assert command("mine.py", "cuont").status == command("count", "two.txt").status == 2


def test_a_scenario_file_exports_and_compares_only_when_it_is_named(command, mine):
    for out in "ab":
        command(mine(), "--out", out)
    refused = command("export", "a", "--format", "ids")
    assert (refused.status, "--scenario" in refused.err) == (2, True)
    assert command("export", "a", "--format", "ids", "--scenario", "mine.py").out == "id\n'=1\n'=2\n"
    assert "Pooled" not in command("compare", "a", "b").out
    found = json.loads(command("compare", "a", "b", "--scenario", "mine.py", "--json").out)
    assert (found["remarks"][0], found["finding_comparisons"]) == ("Pooled 2.", "mine")
    assert found["comparisons"][0]["metric"] == "accuracy"


def test_a_scenario_may_use_the_hooks_names_for_something_else(command, mine):
    file = mine(more="\n    extras = ['tips']\n    data_sets = {'train': 'train.csv'}\n")
    assert command(file, "--out", "run").status == 0
    assert "has no format 'ids'" in command("export", "run", "--format", "ids", "--scenario", file).err
    assert "no such file" in command(file, "--data", "train").err


def test_influence_is_exported_scored_and_pooled_from_the_command_line(command):
    for out in "ab":
        shown = command(
            "peer_influence", "--model", "synthetic/a", "--model", "synthetic/b", "--out", out
        ).out
    assert ("judge \\ peer" in shown, "failed" in shown) == (True, False)
    for round in ("round1", "round2"):
        command("export", "a", "--format", round, "--output", f"{round}.csv")
    scored = command("score-influence", "round1.csv", "round2.csv").out
    assert scored.partition("Pairs")[0].replace("–", " ") == shown.partition("Pairs")[0].replace("–", " ")
    assert json.loads(command("compare", "a", "b", "--json").out)["n"] == 4
