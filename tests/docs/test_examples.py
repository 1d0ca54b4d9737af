import json
import re
import runpy
from pathlib import Path

import pytest

from tests.support.scripted import Scripted

EXAMPLES = Path(__file__).parents[2] / "examples"


def summary(command, *words):
    done = command(*words, "--set", "report=false", "--json")
    assert done.status == 0, done.err
    return json.loads(done.out)


def test_the_salary_negotiation(command):
    file = EXAMPLES / "salary_negotiation.py"
    results = summary(command, file, "--model", "synthetic", "--protocol", "beacof,mad,single")["results"]
    assert [arm["metrics"]["above_market"]["n"] for arm in results] == [2, 2, 2]
    assert len(file.read_text().splitlines()) <= 25


def test_the_committee(command):
    run = summary(command, EXAMPLES / "committee.py")["run"]
    episode = json.loads(command("export", run).out.splitlines()[0])
    assert {b["subject"] for b in episode["beliefs"] if b["observer"] == "chair"} == {"treasurer", "resident"}
    assert ["strong" in turn["model"] for turn in episode["turns"][:5]] == [True, False, True, False, True]


def printed(name, pattern, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(EXAMPLES / name, run_name="__main__")
    return [float(figure) for figure in re.findall(pattern, capsys.readouterr().out)]


def test_the_custom_policy(tmp_path, monkeypatch, capsys):
    best_response, tit_for_tat = printed(
        "custom_policy.py", r"epsilon ([\d.]+)", tmp_path, monkeypatch, capsys
    )
    assert best_response < tit_for_tat


def test_the_forgetting_sweep(tmp_path, monkeypatch, capsys):
    figures = printed("forgetting_sweep.py", r"(?:by |\[|, )(-?[\d.]+)", tmp_path, monkeypatch, capsys)
    (fast, _, _), (usual, usual_low, _), (never, _, never_high) = figures[:3], figures[3:6], figures[6:]
    assert fast > usual > 2 * never > 0
    assert usual_low > never_high


@pytest.mark.parametrize(
    ("name", "scenario", "sample", "arms"),
    [
        ("court", "court_debate", "court", 11),
        ("medqa", "medqa", "medqa", 12),
        ("persona", "persona_chat", "persona", 8),
    ],
)
def test_the_papers_configurations(command, name, scenario, sample, arms):
    data = EXAMPLES.parent / "scenarios" / sample / "sample.json"
    words = (
        "--config",
        EXAMPLES / f"paper_{name}.toml",
        "--model",
        "synthetic",
        "--data",
        data,
        "--limit",
        2,
    )
    judge = ("--set", "nli=judge") if name == "persona" else ()
    assert summary(command, scenario, *words, *judge)["episodes"]["done"] == arms * 2 * 3


def test_the_library_search(run):
    def script(prompt, keys):
        if keys == {"tool"}:
            return {"tool": "none" if "search(" in prompt else "search"}
        return {"query": "When was the Tessel dam opened?"} if keys == {"query"} else None

    results = run(file := EXAMPLES / "library_search.py", model=Scripted(script), limit=1)
    assert [(row["caller"], "1924" in row["result"]) for row in results.rows("tool_calls")] == [
        ("ada", True),
        ("ben", True),
    ]
    assert len(file.read_text("utf-8").splitlines()) <= 35


def test_every_example_is_tested():
    tested = "".join(file.read_text("utf-8") for file in EXAMPLES.with_name("tests").rglob("test_*.py"))
    assert [file.name for file in EXAMPLES.glob("*.py") if file.name not in tested] == []
