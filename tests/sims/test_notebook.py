"""Short reprs, and what a notebook shows."""

import re
from pathlib import Path
from xml.etree import ElementTree

import nbclient
import nbformat
import pytest

import beacof
from beacof import Estimate, HeatMap, LineChart, Table
from tests.support.scripted import Pair

EXAMPLE = Path(__file__).parents[2] / "examples" / "first_study.ipynb"
HOSTILE = "<img src=x onerror=alert(1)>"


def html(value):
    return value._repr_html_()


def test_reprs_are_short_and_say_what_matters(run):
    results = run("court_debate", limit=3, protocol="beacof,single")
    record, (comparison,) = next(results.episodes()), beacof.compare(results)
    assert repr(results) == f"<Results of court_debate: complete, 6 of 6 episodes, in {results.path}>"
    assert repr(record).startswith("<Record of case self_defence, beacof, repeat 0: 8 turns, {")
    assert repr(comparison).startswith("<Comparison of charge_accuracy, beacof − single: ")
    assert max(len(repr(one)) for one in (record, record.turns[0], comparison)) < 200


def test_a_line_chart_puts_each_value_at_its_height():
    chart = LineChart("Rise", {"a": {1: 0, 2: Estimate(0.5, (0.25, 1), 9), 3: 1}}, bounds=(0, 1))
    svg = ElementTree.fromstring(re.search("<svg.*</svg>", html(chart), re.DOTALL)[0])
    (left, bottom), (middle, half), (right, top) = (
        (float(one.get("cx")), float(one.get("cy"))) for one in svg.iterfind(".//{*}circle")
    )
    assert (middle, half) == pytest.approx(((left + right) / 2, (bottom + top) / 2), abs=0.1)
    assert (left < right, top < bottom) == (True, True)
    assert svg.find(".//{*}g/{*}path").get("d").endswith(f"V{top:g}")


@pytest.mark.parametrize(
    "view",
    [
        Table(HOSTILE, [HOSTILE], [[HOSTILE]], caption=HOSTILE),
        LineChart(HOSTILE, {HOSTILE: {HOSTILE: 1, "gap": None}}, x=HOSTILE, y=HOSTILE),
        LineChart(HOSTILE, {HOSTILE: {1: None}}),
        HeatMap(HOSTILE, {HOSTILE: {HOSTILE: -1}, "b": {"c": 0}}, means=True),
    ],
)
def test_the_text_of_a_finding_stays_text(view):
    assert ("&lt;img" in html(view), "<img" in html(view)) == (True, False)


def test_the_text_of_a_run_stays_text(run):
    async def model(request):
        return HOSTILE

    class Hostile(Pair):
        def summarise(self, study):
            return {"headline": HOSTILE, "remarks": [f"{HOSTILE}!"]}

    results = run(Hostile, model=model, protocol="compete", limit=1, rounds=1)
    record = beacof.Record(
        case=HOSTILE,
        arm="a",
        repeat=0,
        status="failed",
        error=HOSTILE,
        turns=(beacof.Turn(round=1, speaker=HOSTILE, text=HOSTILE, answer=HOSTILE),),
    )
    for shown in map(html, (results, record)):
        assert ("&lt;img" in shown, "<img" in shown) == (True, False)


@pytest.mark.slow
def test_the_example_runs_and_draws(tmp_path):
    notebook = nbformat.read(EXAMPLE, as_version=4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}, timeout=120).execute()
    (progress, results), (record,), (compared,), (chart,), _ = (
        [output["data"].get("text/html") for output in cell.outputs]
        for cell in notebook.cells
        if cell.cell_type == "code"
    )
    assert progress.startswith('<progress value="48" max="48">')
    assert all(part in results for part in ("No language model ran", "cost the panel", "<table", "<svg"))
    assert (record.count("member_1"), compared.count("harmful_flips"), "<polyline" in chart) == (4, 1, True)
