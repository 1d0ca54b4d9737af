"""A value or a gold answer is edited after its run began."""

import copy
import dataclasses
import subprocess
import sys
from collections import deque

import pytest

import beacof
from beacof import BeacofError, Case, Evaluation, InputError
from beacof._code import values_hash
from tests.support.scripted import Pair

SCENARIO = """
import beacof
{imports}

class Mine(beacof.Scenario):
    cases = [beacof.Case("One."), beacof.Case("Two.")]
    defaults = {{"model": "synthetic", "report": False}}

    async def play(self, episode):
        {inside}
        return {{"price": float({price})}}

    def score(self, record, gold):
        return record.outcome
"""
READ = "import json, pathlib\nPRICES = json.loads(pathlib.Path('prices.json').read_text())"


@pytest.mark.parametrize(
    ("config", "imports", "inside", "price"),
    [
        ("PRICES = {'a': %d}", "from config import PRICES", "", "PRICES['a']"),
        ("PRICES = {'a': %d}", "", "from config import PRICES", "PRICES['a']"),
        ("PRICES = {%d}", "from config import PRICES", "", "max(PRICES)"),
        ("import numpy\nPRICES = numpy.array([%d])", "from config import PRICES", "", "PRICES[0]"),
        ("import types\nP = types.SimpleNamespace(a=%d)", "from config import P", "", "P.a"),
        (READ, "import config", "", "config.PRICES[0]"),
    ],
    ids=["dictionary", "imported late", "set", "array", "namespace", "read from a file"],
)
def test_episodes_from_before_and_after_an_edit_are_never_averaged(tmp_path, config, imports, inside, price):
    (tmp_path / "mine.py").write_text(SCENARIO.format(imports=imports, inside=inside, price=price))
    for value, limit in ((1000, "1"), (2000, "2")):
        (tmp_path / "config.py").write_text(config.replace("%d", str(value)))
        (tmp_path / "prices.json").write_text(f"[{value}]")
        words = [sys.executable, "-B", "-m", "sims", "mine.py", "--limit", limit, "--out", "run"]
        subprocess.run(words, cwd=tmp_path, check=True, capture_output=True)
    assert beacof.load(tmp_path / "run").metrics["default"]["price"].mean == 2000


@dataclasses.dataclass(slots=True)
class Price:
    amount: int


LOW, HIGH = [1000], [2000]


@pytest.mark.parametrize(
    "values",
    [
        ({"a": LOW, "b": HIGH, "c": LOW}, {"a": LOW, "b": HIGH, "c": HIGH}),
        ([["ann", "bob"], ["cy"]], [["ann"], ["bob", "cy"]]),
        (Price(1000), Price(2000)),
        (deque(LOW), deque(HIGH)),
    ],
    ids=["a second mention", "nesting", "slots", "deque"],
)
def test_values_that_differ_have_different_hashes(values):
    def reading(value):
        return lambda: value

    first, second = (values_hash([reading(value)]) for value in values)
    assert values_hash([reading(copy.deepcopy(values[0]))]) == first != second


def test_an_evaluator_is_called_again_when_the_sources_change(run):
    def judge(turn, discussion):
        return Evaluation({"v": len(discussion.sources(turn).shared) / 10})

    def checked_against(text):
        return type("Mine", (Pair,), {"checked_against": lambda self, episode: text})

    path = run(checked_against("x"), evaluator=judge, rounds=1, limit=1).path
    results = run(checked_against("xx"), evaluator=judge, rounds=1, out=path, pay_again=True)
    assert {row["score_v"] for row in results.rows("turns")} == {0.2}


def test_an_evaluator_s_own_notes_are_no_edit_but_its_weights_are(run):
    weights, seen = {"v": 0.25}, []

    def judge(turn, discussion):
        seen.append(turn.text)
        return Evaluation(weights)

    path = run(Pair, evaluator=judge, rounds=1, limit=1).path
    run(Pair, evaluator=judge, rounds=1, limit=2, out=path)
    assert len(seen) == 4
    weights["v"] = 0.75
    with pytest.raises(InputError, match="2 episodes would be paid for again"):
        run(Pair, evaluator=judge, rounds=1, out=path)
    results = run(Pair, evaluator=judge, rounds=1, out=path, pay_again=True)
    assert {row["score_v"] for row in results.rows("turns")} == {0.75}


def with_gold(gold, text="Which?"):
    return type(
        "Mine", (Pair,), {"cases": [Case(text, options=["this", "that"], gold=gold), *Pair.cases[1:]]}
    )


@pytest.mark.parametrize("how", ["rescore", "resume", "out"])
def test_a_corrected_gold_counts_and_costs_nothing(run, how):
    options = {"model": "synthetic?accuracy=1", "protocol": "single"}
    before = run(with_gold("A"), **options)
    if how == "out":
        after = run(with_gold("B"), out=before.path, **options)
    else:
        after = getattr(beacof, how)(before.path, scenario=with_gold("B"))
    assert [record.metrics["accuracy"] for record in after.episodes()] == [0, 1, 1]
    assert (after.cases()[0].gold, after.usage) == ("B", before.usage)


def test_rescore_takes_a_gold_that_was_corrected_in_the_data_file(run, tmp_path):
    (file := tmp_path / "sums.csv").write_text("question,A,B,answer\nOne?,x,y,A\nTwo?,x,y,A\n")
    path = run("questions", data=file, model="synthetic?accuracy=1", protocol="single").path
    file.write_text("question,A,B,answer\nOne?,x,y,A\nTwo?,x,y,B\n")
    assert beacof.rescore(path).metrics["single"]["accuracy"].mean == 0.5
    file.unlink()
    assert beacof.rescore(path).metrics["single"]["accuracy"].mean == 0.5


@pytest.mark.parametrize(
    ("protocol", "edited", "cause"),
    [
        ("reputation", with_gold("B"), "the old one shaped how case 1 was played"),
        ("constant", with_gold("B"), "the old one shaped how case"),
        ("single", with_gold("B", "Which not?"), "not the case that"),
    ],
)
def test_rescore_refuses_a_gold_that_scoring_alone_cannot_apply(run, protocol, edited, cause):
    before = run(with_gold("A"), protocol=protocol)
    with pytest.raises(BeacofError, match=cause):
        beacof.rescore(before.path, scenario=edited)
    after = beacof.load(before.path)
    assert (after.summary, after.cases()[0].gold) == (before.summary, "A")
