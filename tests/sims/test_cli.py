import csv
import io
import json
import sqlite3
import subprocess
import sys

import pytest

import beacof
from scenarios import BUILT_IN

QUICK = ("--model", "synthetic", "--set", "report=false")


def test_one_case_is_told_as_it_happens(command):
    done = command("court_debate", "--model", "synthetic", "--out", "run")
    assert done.status == 0
    for shown in (
        "== Round 1 ==",
        "why: expects",
        "belief  Defence on Prosecution",
        "(gold: excessive force)",
    ):
        assert shown in done.out
    assert "No language model ran" in done.out
    assert "\x1b" not in done.out + done.err
    assert "run/report.html" in done.err


@pytest.mark.parametrize("scenario", BUILT_IN)
def test_json_is_all_that_stdout_holds(command, scenario):
    others = ["--model", "synthetic?accuracy=0.5", "--set", "size=2"] if scenario == "choose_panel" else []
    summary = json.loads(command(scenario, *QUICK, *others, "--json").out)
    assert (summary["scenario"], summary["status"], summary["usage"]["cost"]) == (scenario, "complete", None)
    assert summary["episodes"]["done"] == summary["episodes"]["total"] > 0
    assert summary["run"].startswith("runs/")


def test_the_same_seed_gives_the_same_export_at_any_concurrency(command):
    for out, seed, concurrency in (("a", 1, 1), ("b", 1, 32), ("c", 2, 32)):
        command(
            "court_debate", *QUICK, "--limit", 12, "--seed", seed, "--concurrency", concurrency, "--out", out
        )
    a, b, c = (command("export", out).out for out in "abc")
    assert a == b != c
    first = json.loads(a.splitlines()[0])
    assert (first["case"], first["arm"], first["repeat"], first["status"]) == (
        "self_defence",
        "beacof",
        0,
        "done",
    )
    assert first["turns"][0].keys() >= {"strategy", "evaluation", "payoffs", "forecast", "expected_utilities"}


@pytest.mark.parametrize("words", [["--help"], ["list"]])
def test_help_and_list_import_nothing_heavy(words):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "sims", *words], capture_output=True, text=True
    )
    assert "court_debate" in done.stdout
    assert "numpy" in done.stderr
    assert not [name for name in ("litellm", "scipy", "xllamacpp", "torch") if f" {name}\n" in done.stderr]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["court_debat"], "court_debate"),
        (["resum"], "'resume'"),
        (["medqa", "--modle", "synthetic"], "--model"),
        (["medqa", "--model", "synthetc"], "'synthetic'"),
        (["medqa", *QUICK, "--set", "forgeting=0.5"], "'forgetting'"),
        (["medqa", *QUICK, "--set", "forgetting=2"], "forgetting"),
        (["medqa", *QUICK, "--set", "forgetting"], "KEY=VALUE"),
        (["medqa", *QUICK, "--protocol", "socety"], "'society'"),
        (["medqa", *QUICK, "--policy", "quantl"], "'quantal'"),
        (["medqa", *QUICK, "--limit", "0"], "limit"),
        (["medqa", *QUICK, "--data", "absent.json"], "absent.json"),
        (["medqa", *QUICK, "--max-cost", "1"], "price"),
        (["export", "nowhere"], "not a run"),
    ],
)
def test_bad_usage_is_explained_and_leaves_nothing_behind(command, tmp_path, words, said):
    done = command(*words)
    assert (done.status, done.out, list(tmp_path.iterdir())) == (2, "", [])
    assert said in done.err


def test_sweeps_make_arms_and_compare_reads_them(command):
    sweep = ("--protocol", "beacof,single", "--set", "forgetting=0.5,1", "--repeats", 2, "--limit", 4)
    table = command("medqa", *QUICK, *sweep, "--out", "run", "--format", "csv").out
    arms = [row["arm"] for row in csv.DictReader(io.StringIO(table)) if row["metric"] == "accuracy"]
    assert arms == ["beacof[forgetting=0.5]", "beacof[forgetting=1]", "single"]
    compared = command("compare", "run", "--format", "markdown", "--baseline", arms[-1]).out
    assert compared.count("| no clear difference |") == 2


def test_a_dry_run_estimates_and_stores_nothing(command, tmp_path):
    words = ("court_debate", *QUICK, "--limit", 12, "--repeats", 2, "--set", "early_stop=off", "--json")
    expected = json.loads(command(*words, "--dry-run").out)
    assert not list(tmp_path.iterdir())
    assert expected["usage"]["calls"] == json.loads(command(*words).out)["usage"]["calls"] == 24 * 20


def test_audit_fails_on_an_altered_record(command):
    command("medqa", *QUICK, "--out", "run")
    assert command("audit", "run").status == 0
    with sqlite3.connect("run/run.sqlite") as db:
        db.execute("UPDATE episodes SET body = json_set(body, '$.beliefs[0].mean.credibility', 0.01)")
    db.close()
    failed = command("audit", "run")
    assert (failed.status, "doctor_1's belief about doctor_2" in failed.out) == (1, True)


def test_text_stays_text(command, tmp_path):
    text = "[bold red]{0}{{7*7}}[/] \x1b[2J\x9b31m :smile:"
    case = {"id": "=HYPERLINK(1)", "question": text, "options": ["a", "b"], "answer": "A"}
    (tmp_path / "odd.json").write_text(json.dumps([case]))
    shown = command("medqa", *QUICK, "--data", "odd.json", "--out", "run").out
    assert "[bold red]{0}{{7*7}}[/] \ufffd[2J\ufffd31m :smile:" in shown
    command("export", "run", "--format", "csv", "--output", "rows.csv")
    assert "\n'=HYPERLINK(1)," in (tmp_path / "rows.csv").read_text("utf-8-sig")


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ("    agents = [Agent('a') Agent('b')]", 2, "mine.py, line 5: SyntaxError"),
        ("    agents = [Agent('a', forgetting=3)]", 2, "mine.py, line 5: ValueError"),
        ("    agents = [Agent('a')]", 2, "2 to 16 agents"),
        ("    agents = [Agent('a'), Agent('b')]\n    dimension = {}", 2, "Did you mean 'dimensions'"),
        (
            "    agents = [Agent('a'), Agent('b')]\n    def score(self, r, g):\n        return {}['x']",
            1,
            "mine.py, line 7: KeyError",
        ),
    ],
)
def test_a_mistake_in_a_users_file_points_to_their_line(command, tmp_path, body, status, said):
    head = "from beacof import Agent, Case, Debate\n\nclass Mine(Debate):\n    cases = [Case('Go.')]\n"
    (tmp_path / "mine.py").write_text(head + body)
    done = command("mine.py", *QUICK)
    assert (done.status, "Traceback" in done.err) == (status, False)
    assert said in done.err


def test_a_dry_run_knows_that_a_provider_gives_one_sample_a_request(command):
    def calls(model):
        words = (
            "peer_influence",
            "--model",
            model,
            "--limit",
            4,
            "--set",
            "variant=agreeing",
            "--set",
            "cap=1",
        )
        return json.loads(command(*words, "--dry-run", "--json").out)["usage"]["calls"]

    assert calls("synthetic") < 4 * 10 <= calls("ollama_chat/test")


def test_a_scenario_file_may_be_named_like_a_command(command, tmp_path):
    (tmp_path / "audit.py").write_text("import scenarios.medqa as m\n\nclass Mine(m.Medqa): pass\n")
    assert command("audit.py", *QUICK).status == 0


@pytest.mark.parametrize(("cases", "warned"), [(5, True), (6, False)])
def test_compare_says_when_no_difference_could_be_clear(command, cases, warned):
    command("medqa", *QUICK, "--limit", cases, "--protocol", "single,vote", "--out", "run")
    assert ("that takes 6 or more" in command("compare", "run").out) == warned


def test_a_transcript_whose_reader_has_left_does_not_end_the_run(tmp_path):
    words = f"{sys.executable} -m sims court_debate --model synthetic --set report=false --out run | true"
    done = subprocess.run(words, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert ("Traceback" in done.stderr, beacof.load(tmp_path / "run").status) == (False, "complete")
