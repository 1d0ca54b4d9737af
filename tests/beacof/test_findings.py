"""What a scenario's `summarise` may return, and what becomes of it."""

import math

import attrs
import numpy as np
import pytest

import beacof
from beacof import BeacofError, Case, Estimate, HeatMap, LineChart, Scenario, Table
from beacof._analysis.summary import Summary, findings_in


def finding(make):
    class Found(Scenario):
        cases = (Case("One?"), Case("Two?"))

        async def play(self, episode):
            return {"said": await episode.say(episode.case.text)}

        def score(self, record, gold):
            return {"spoke": 1}

        def summarise(self, study):
            return make()

    return Found


def test_views_are_stored_and_read_back_as_they_were(run):
    table = Table("T", ["name", "score"], [["a", Estimate(0.5, (0.25, 0.75), 9)]], caption="Of a.")
    line = LineChart("L", {"a": {np.int64(2): np.float32(0.5), 1.5: math.nan}}, x="round", arm="one")
    heat = HeatMap("H", [(7, "2", Estimate(0.5, (0.25, 0.75), 9))], means=True)
    results = run(finding(lambda: {"tables": [table], "Course": [line, heat], "alone": line}))
    stored = beacof.load(results.path).summary
    assert findings_in(stored).pages == {"tables": [table], "Course": [line, heat], "alone": [line]}
    assert line.points == [("a", 2, Estimate(0.5, None, 0)), ("a", 1.5, None)]
    rows = [["a", "0.50 [0.25, 0.75]"]]
    assert stored["tables"] == [
        {"title": "T", "caption": "Of a.", "columns": ["name", "score"], "rows": rows}
    ]


@pytest.mark.parametrize("name", attrs.fields_dict(Summary))
def test_a_finding_named_like_the_summarys_own_key_is_kept(run, name):
    results = run(finding(lambda: {name: "mine", f"finding_{name}": "also mine"}))
    assert results.summary[f"finding_{name}"] == "also mine"
    assert results.summary[f"finding_finding_{name}"] == "mine"
    assert Summary.read(results.summary).results[0].episodes["done"] == 2


def test_a_number_under_metrics_is_an_estimate_without_an_interval(run):
    results = run(finding(lambda: {"metrics": {"default": {"gap": 0.25, "none": None, "nan": math.nan}}}))
    assert list(results.metrics["default"]) == ["spoke", "gap"]
    assert results.metrics["default"]["gap"] == Estimate(0.25, None, 2)


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("metrics", 0.25, "{arm: {name:"),
        ("metrics", {"gap": 0.25}, "{arm: {name:"),
        ("metrics", {"default": {"gap": "wide"}}, "'wide' is neither a number"),
        ("metrics", {"defualt": {"gap": 0.25}}, "defualt: no such arm"),
        ("tables", "odd", "'odd' is not a Table"),
        ("tables", [{"title": "T", "columns": ["a", "b"], "rows": [[1]]}], "row 1 of 'T' has 1 cells, not 2"),
        ("page", [LineChart("L", {}), "odd"], "'odd' is not a Table"),
        ("page", {"arm": LineChart("L", {})}, "is not a Table"),
    ],
)
def test_a_finding_of_the_wrong_shape_is_explained_once_and_kept(run, key, value, cause):
    results = run(finding(lambda: {key: value, "remarks": "First."}))
    first, problem = findings_in(results.summary).remarks
    assert (results.status, first, key in results.summary) == ("complete", "First.", True)
    assert f"`{key}`" in problem
    assert cause in problem


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: None, "must be a mapping"),
        (lambda: {"seen": {1, 2}}, "`seen` may hold only what JSON can"),
        (lambda: {"a": Table("T", ["a"], [[1, 2]])}, r"test_findings.py, line \d+: .*has 2 cells, not 1"),
        (lambda: {"a": LineChart("L", {"a": [1, 2]})}, "{name: {x: value}}"),
        (lambda: {"a": LineChart("L", [("a", 1, 2), ("a", 1, 3)])}, "two values for one point"),
        (lambda: {"a": HeatMap("H", {"a": {"b": "high"}})}, "'high' is neither"),
        (lambda: {"a": HeatMap("H", {}, bounds=(1, 0))}, "the lower first"),
    ],
)
def test_findings_that_cannot_be_stored_name_the_cause_and_lose_no_reply(run, tmp_path, make, cause):
    with pytest.raises(BeacofError, match=cause):
        run(finding(make), out=tmp_path / "run")
    assert beacof.load(tmp_path / "run").summary["episodes"]["done"] == 2
    mended = beacof.resume(tmp_path / "run", scenario=finding(dict))
    assert (mended.status, mended.usage.calls) == ("complete", 2)
