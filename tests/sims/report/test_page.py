import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import beacof
from beacof import Agent, BeacofError, Case, Debate, Table
from beacof._store.store import Store
from sims.report import page, write_report


def words(report: Path) -> str:
    """The text that shows without JavaScript."""
    html = report.read_text("utf-8")
    return " ".join(re.sub("<[^>]*>", " ", html[html.index("<header>") : html.index("<footer")]).split())


def test_a_run_writes_its_report(tmp_path):
    results = beacof.run("court_debate", model="synthetic", limit=1, out=tmp_path / "run")
    assert "No language model ran" in words(results.path / "report.html")


def test_the_overview_has_scores_usage_and_the_command(court):
    results, text = beacof.load(court), words(write_report(court))
    cells = ((arm, results.metrics[arm]["charge_accuracy"]) for arm in ("beacof", "single"))
    rows = " ".join(f"{arm} {e.mean:.2f} {e.ci95[0]:.2f} to {e.ci95[1]:.2f} n = 12" for arm, e in cells)
    assert f"charge_accuracy {rows}" in text
    assert f"Tokens in {results.usage.prompt_tokens:,}" in text
    assert "Cost unknown" in text
    assert "python -m sims court_debate --limit 12 --seed 0 --model synthetic" in text
    assert "forgetting 0.6" in text
    assert "partial" not in text


def test_a_stopped_run_says_why_and_how_to_go_on(tmp_path):
    results = beacof.run("court_debate", model="synthetic", limit=3, max_calls=2, out=tmp_path / "run")
    text = words(results.path / "report.html")
    assert "This run is partial: 0 of 3 episodes done" in text
    assert "--max-calls 2" in text
    assert "python -m sims resume RUN" in text


def test_a_run_in_progress_is_reported_as_far_as_it_got(tmp_path):
    folder, seen = tmp_path / "run", []

    class Watched(Debate):
        agents = (Agent("a"), Agent("b"))
        cases = (Case("One?"), Case("Two?"))

        async def conduct(self, study):
            await super().conduct(study)
            seen.append(words(write_report(folder)))

    beacof.run(Watched, model="synthetic", rounds=1, out=folder, report=False)
    assert "This run is partial: 2 of 2 episodes done" in seen[0]
    assert "python -m sims watched" not in seen[0], "no command finds a class defined in a program"


def test_findings_are_shown_and_escaped(court, add_findings):
    add_findings(
        court,
        tables=[{"title": "<b>Gaps</b>", "columns": ["who", "gap"], "rows": [["甲", 0.126], ["b", None]]}],
        remarks=["Try `<i>` next."],
        errors=[{"error": "<img src=x>", "episodes": 3}],
        notes=[{"note": "A speech was cut.", "episodes": 1200}],
    )
    report = write_report(court)
    text = words(report)
    assert "&lt;b&gt;Gaps&lt;/b&gt; who gap 甲 0.13 b –" in text
    assert "3 &lt;img src=x&gt;" in text
    assert "1,200 A speech was cut." in text
    assert "Try <code>&lt;i&gt;</code> next." in report.read_text("utf-8")


def test_a_long_table_says_what_was_left_out(court, add_findings):
    rows = [[f"row{n}."] for n in range(501)]
    add_findings(court, tables=[{"title": "Many", "columns": ["name"], "rows": rows}])
    assert "row499. The first 500 of 501 rows" in words(write_report(court))


@pytest.mark.parametrize("key", ["tables", "remarks", "pairs", "belief_by_round", "mine"])
@pytest.mark.parametrize("value", ["odd one", {"a": "odd one"}, [["odd one"]], [{"title": "odd one"}]])
def test_findings_of_any_shape_are_kept(court, add_findings, key, value):
    add_findings(court, **{key: value})
    text = words(write_report(court))
    assert "odd one" in text
    assert "Overview Episodes" in text
    assert "charge_accuracy" in text


def test_odd_metrics_stored_by_the_first_release_hide_no_score(court, add_findings):
    first, *rest = beacof.load(court).summary["results"]
    first["metrics"] |= {"bare_number": 0.75, "a_word": "good"}
    del first["cases"]
    add_findings(court, results=[first, *rest])
    with Store.open(court, writable=True) as store:
        store._run("PRAGMA user_version = 2")
    page = write_report(court).read_text("utf-8")
    assert re.search(r'data-label="bare_number">\s*<b>0.75</b>', page)
    assert 'data-label="charge_accuracy"' in page


def test_a_page_and_a_finding_may_have_any_name(run):
    class Named(Debate):
        agents = (Agent("a"), Agent("b"))
        cases = (Case("One?"),)

        def summarise(self, study):
            names = ("episode", "episodes", "overview", '"><b>/ 甲')
            return {"notes": "my own note"} | {name: Table(f"On {name}.", ["a"], [[1]]) for name in names}

    report = write_report(run(Named, rounds=1).path)
    text, ids = words(report), re.findall(r'<section id="view-([^"]*)"', report.read_text("utf-8"))
    assert len(set(ids)) == len(ids) == 6
    assert all(
        f"On {name}." in text for name in ("episode", "episodes", "overview", "&#34;&gt;&lt;b&gt;/ 甲")
    )
    assert "Other findings notes my own note" in text


def test_a_failed_write_keeps_the_old_report(court):
    resource = pytest.importorskip("resource")
    before, names = write_report(court).read_bytes(), set(court.iterdir())
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) // 2, usual[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            write_report(court)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert (court / "report.html").read_bytes() == before
    assert set(court.iterdir()) == names


def test_a_folder_that_is_not_a_run_is_refused(tmp_path):
    with pytest.raises(BeacofError, match="is not a run"):
        write_report(tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("body", ["{", "{}", "[]"])
def test_a_damaged_episode_is_an_expected_failure(court, body):
    with closing(sqlite3.connect(court / "run.sqlite")) as db, db:
        db.execute("UPDATE episodes SET body = ?", (body,))
    with pytest.raises(BeacofError, match="is damaged"):
        write_report(court)


def test_missing_plotly_is_an_expected_failure(court, monkeypatch):
    monkeypatch.setattr(page, "find_spec", lambda name: None)
    with pytest.raises(BeacofError, match="pip install plotly"):
        write_report(court)


def test_writing_imports_no_scenario_and_no_heavy_library(court):
    code = "import sys, sims.report; sims.report.write_report(sys.argv[1]); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, court], capture_output=True, text=True, check=True)
    assert not {"plotly", "scipy.stats", "litellm", "scenarios.court"} & set(done.stdout.split())
    assert (court / "report.html").exists()
