import asyncio

import pandas as pd
import pytest

import beacof
from beacof import BeacofError, InputError
from tests.support.scripted import Pair, Scripted


def test_the_public_names_are_a_promise():
    promised = """Agent BeacofError Belief Case Debate DebateSettings Discussion Episode Estimate Field InputError
    ModelError Record Reply Request Results Row Scenario Situation StageGame Strategy Study arun load read_rows
    resume run"""
    assert sorted(beacof.__all__) == promised.split()


def test_run_works_inside_a_running_loop_like_its_async_twin(run, tmp_path):
    async def notebook():
        return run(Pair), await beacof.arun(Pair, model="synthetic", out=tmp_path / "twin")

    blocking, awaited = asyncio.run(notebook())
    assert list(blocking.episodes()) == list(awaited.episodes())
    assert (awaited.path / "report.html").exists()


def test_pandas_takes_the_rows_as_they_are(run):
    results = run("court_debate", limit=4, protocol="beacof,single")
    frame = pd.DataFrame(results.rows())
    assert frame.groupby("arm")["article_f1"].mean()["single"] == pytest.approx(
        results.metrics["single"]["article_f1"].mean
    )
    assert frame["calls"].sum() == results.usage.calls


def test_a_protocol_of_ones_own_resumes_when_passed_again(run):
    async def backwards(discussion):
        for agent in reversed(discussion.agents):
            await discussion.speak(agent, 1)

    capped = run(Pair, protocol=backwards, model=Scripted(), max_calls=3)
    with pytest.raises(InputError, match="started from Python"):
        beacof.resume(capped.path)
    done = beacof.resume(
        capped.path, scenario=Pair, protocol=backwards, model=(model := Scripted()), max_calls=99
    )
    assert (capped.status, done.status, len(model.prompts)) == ("partial", "complete", 3)
    assert [turn.speaker for turn in next(done.episodes()).turns] == ["bob", "ann"]


def test_a_stage_game_of_ones_own_decides_the_play(run):
    class Peaceful(Pair):
        game = beacof.StageGame(*[[[20] * 3, [0] * 3, [0] * 3]] * 2)

    assert {turn.strategy for record in run(Peaceful).episodes() for turn in record.turns} == {"cooperate"}


def test_a_policy_that_keeps_failing_stops_the_run_at_its_line(run):
    def broken(situation):
        return situation.payoffs["attack"]

    with pytest.raises(BeacofError, match=r"test_api.py, line \d+: KeyError"):
        run(Pair, policy=broken)
