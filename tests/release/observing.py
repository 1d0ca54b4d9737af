"""What a user can see of a version of beacof. The same code observes a release and today's source."""

import contextlib
import io
import json
import re
import runpy
from pathlib import Path

import attrs
import pytest

import beacof
from sims.cli import main

FIXTURES = Path(__file__).parents[1] / "fixtures"
KINDS = ("episodes", "turns", "beliefs", "calls", "encounters", "snapshots")
_OF_THE_ENGINE = ("regret", "epsilon", "forecast_brier", "no_answer")


def printed(*words):
    """What a command that succeeds writes to stdout."""
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        status = main([str(word) for word in words])
    assert status == 0, (words, err.getvalue())
    return out.getvalue()


def episodes(run):
    return [json.loads(line) for line in printed("export", run).splitlines()]


def contents(run):
    """All that `load`, `export` and `audit` say a stored run holds."""
    results = beacof.load(run)
    found = {
        "summary": {**results.summary, "run": None},
        "cases": [attrs.asdict(case) for case in results.cases()],
        "rows": {kind: results.rows(kind) for kind in KINDS},
        "episodes": episodes(run),
        "audit": json.loads(printed("audit", run, "--json")),
    }
    if results.summary["scenario"] == "peer_influence":
        found |= {form: printed("export", run, "--format", form) for form in ("round1", "round2")}
    if (results.summary["scenario"], results.status) == ("choose_panel", "complete"):
        found["answers"] = printed("export", run, "--format", "answers")
    return json.loads(json.dumps(found))


def readings(run):
    """The contents as the first release knew them, and what `compare` says of every metric and pair."""
    found = contents(run)
    found["rows"] = found["rows"]["episodes"]
    if found["summary"]["status"] == "complete":
        metrics = {name: None for episode in found["episodes"] for name in episode["metrics"]}
        named = (word for name in metrics if name not in _OF_THE_ENGINE for word in ("--metric", name))
        found["compare"] = json.loads(printed("compare", run, *named, "--json").replace(str(run), "RUN"))
    return found


def panel_at_work(path):
    """A panel's weights, and its decision on one question."""
    with beacof.Panel.load(path) as panel:
        decision = panel.ask_blocking("Which is a prime?", ["9", "7", "15"])
        return {"weights": dict(panel.weights), "answer": decision.answer, "votes": dict(decision.votes)}


def program_output(file):
    """What a Python program prints."""
    with contextlib.redirect_stdout(io.StringIO()) as out:
        Path("cases.csv").write_text("id,question,A,B,answer\n7,Which is larger?,2,3,B\n")
        runpy.run_path(str(file), run_name="__main__")
    return out.getvalue()


def lost(old, new, at=""):
    """Where `new` no longer says what `old` did. Mappings may gain keys, and floats differ in rounding."""
    if re.fullmatch(r"\.compare\..*\.(ci95|p|p_holm)", at):  # these are made to agree with the verdict
        return []
    if at == ".audit.where":  # where the rounding is largest depends on the processor
        return []
    if isinstance(old, dict) and isinstance(new, dict):
        gone = [f"{at}.{key} is gone" for key in old if key not in new]
        return gone + [line for key in old if key in new for line in lost(old[key], new[key], f"{at}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [line for n, item in enumerate(old) for line in lost(item, new[n], f"{at}[{n}]")]
    same = new == (pytest.approx(old, rel=1e-9, abs=1e-12) if isinstance(old, float) else old)
    return [] if same else [f"{at} was {old!r:.200}, and is {new!r:.200}"]
