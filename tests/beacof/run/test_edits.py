"""A scenario's code is edited after its run began."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import beacof
from beacof import BeacofError, Evaluation, InputError
from beacof._code import code_hash
from tests.support import MODEL
from tests.support.quiz import Quiz
from tests.support.scripted import Pair, Scripted

SOURCE = """
from beacof import Agent, Case, Debate

class Mine(Debate):
    agents = (Agent("ann"), Agent("bob", role="{role}"))
    cases = [Case(f"Which in {{n}}?", options=["this", "that"], gold="A") for n in range(4)]
    defaults = {{"protocol": "compete", "rounds": 1, "report": False}}

    def score(self, record, gold):
        return {{"points": {points}}}
"""


@pytest.fixture
def edit(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return lambda role="Be kind.", points="1": (tmp_path / "mine.py").write_text(
        SOURCE.format(role=role, points=points)
    )


@pytest.fixture
def start(command, server, edit):
    def go(*more, **code):
        edit(**code)
        return command(
            "mine.py", "--model", MODEL, "--api-base", server.url, "--out", "run", "--concurrency", 1, *more
        )

    return go


def points():
    return [record.metrics.get("points") for record in beacof.load("run").episodes()]


def test_an_edited_score_is_applied_to_every_episode_at_no_cost(start, edit, command, server):
    start("--limit", 2)
    done = start(points="100")
    assert (done.status, points(), len(server.log)) == (0, [100] * 4, 8)
    assert "code has changed" in done.err
    assert "already complete" in command("resume", "run").err


@pytest.mark.parametrize(("first", "count"), [(["--limit", 2], 2), (["--max-calls", 7], 3), ([], 4)])
def test_edited_requests_are_paid_for_only_when_told_to(start, command, server, first, count):
    start(*first)
    before, sent = beacof.load("run").summary, len(server.log)
    refused = start(role="Be harsh.")
    assert (refused.status, f"{count} episodes would be paid for again" in refused.err) == (2, True)
    assert (beacof.load("run").summary, len(server.log)) == (before, sent)
    assert start("--pay-again", role="Be harsh.").status == 0
    assert sum("Be harsh." in sent.prompt for sent in server.log) == 4
    assert sum("You speak as Ann" in sent.prompt for sent in server.log) == 4
    shown = command("show", "run", "1", "--prompts").out
    assert ("Be harsh." in shown, "Be kind." in shown) == (True, False)
    assert sum(row["paid"] for row in beacof.load("run").rows("calls")) == len(server.log)


def test_rescore_calls_no_model_and_does_not_mind_other_edits(start, edit, command, server):
    start()
    server.stop()
    edit(role="Be harsh.", points="len(record.turns)")
    assert json.loads(command("rescore", "run", "--json").out)["results"][0]["metrics"]["points"]["mean"] == 2
    assert (points(), beacof.load("run").status) == ([2] * 4, "complete")


def test_a_score_that_fails_changes_nothing_and_one_that_is_mended_recovers_its_episodes(
    start, edit, command
):
    start(points="1 / (record.case != '2')")
    assert points() == [1, None, 1, 1]
    edit(points="5 / (record.case != '3')")
    failed = command("rescore", "run")
    assert (failed.status, "Case 3 cannot be scored" in failed.err, points()) == (1, True, [1, None, 1, 1])
    edit(points="5")
    assert (command("rescore", "run").status, points(), beacof.load("run").status) == (0, [5] * 4, "complete")


def test_rescore_needs_no_function_again_and_leaves_a_partial_run_partial(run):
    class Sterner(Quiz):
        name = "quiz"

        def score(self, record, gold):
            return {"marks": 3}

    path = run(Quiz, model=Scripted(), limit=5, max_calls=2, concurrency=1).path
    results = beacof.rescore(path, scenario=Sterner)
    assert (results.status, [record.metrics for record in results.episodes()]) == (
        "partial",
        [{"marks": 3}] * 2,
    )


@pytest.mark.parametrize("scenario", ["court_debate", "debate_safety", "peer_influence"])
def test_rescoring_unchanged_code_changes_nothing(run, scenario):
    before = run(scenario, limit=3)
    records = list(before.episodes())
    after = beacof.rescore(before.path)
    assert (after.summary, list(after.episodes())) == (before.summary, records)


def test_an_edited_evaluator_is_not_replayed(run):
    def judge(turn, discussion):
        return Evaluation({"v": 0.25})

    path = run(Pair, evaluator=judge, rounds=1).path

    def judge(turn, discussion):
        return Evaluation({"v": 0.75})

    with pytest.raises(InputError, match="3 episodes would be paid for again"):
        beacof.resume(path, scenario=Pair, evaluator=judge)
    results = beacof.resume(path, scenario=Pair, evaluator=judge, pay_again=True)
    assert {row["score_v"] for row in results.rows("turns")} == {0.75}


def test_an_edit_that_breaks_the_scenario_leaves_the_run_as_it_was(run):
    class Broken(Quiz):
        name = "quiz"

        async def conduct(self, study):
            raise KeyError("oops")

    before = run(Quiz, limit=2)
    with pytest.raises(BeacofError, match=r"left as it was.*oops"):
        beacof.resume(before.path, scenario=Broken)
    assert beacof.load(before.path).summary == before.summary


def test_code_without_a_file_is_told_apart_by_what_it_reaches():
    def hashed(text):
        exec(
            f"import beacof\n{text}\nclass S(beacof.Scenario):\n def score(self, *_): return helper()",
            names := {"__name__": "notebook"},
        )
        return code_hash([names["S"]()])

    texts = [
        f"{first}\ndef helper(): return {result}" for first in ("K = 1", "K = 2") for result in ("K", "-K")
    ]
    assert len(set(map(hashed, texts))) == 4
    assert hashed(texts[0]) == hashed(f"# a remark\n{texts[0]}")


def test_the_hash_is_the_same_in_every_process():
    program = "from beacof._code import *; from tests.support.scripted import *; print(code_hash([Pair()]))"
    root = Path(__file__).parents[3]
    printed = subprocess.run([sys.executable, "-c", program], cwd=root, capture_output=True, text=True).stdout
    assert printed.strip() == code_hash([Pair()])
