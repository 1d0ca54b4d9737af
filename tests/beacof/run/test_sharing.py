"""No request is paid for twice: within a run, as it grows, or across runs."""

import json
import sqlite3
from collections import Counter

import pytest

import beacof
from beacof import InputError
from tests.support import MODEL, Server
from tests.support.quiz import ANSWER, Quiz
from tests.support.scripted import Pair, Scripted

PRICED = {MODEL: {"price": {"input": 1, "output": 2}}}


@pytest.fixture
def served(run, server):
    return lambda scenario, **options: run(scenario, **{"model": MODEL, "api_base": server.url} | options)


def repeated(server):
    return [request for request, count in Counter(sent.identity for sent in server.log).items() if count > 1]


def exported(results):
    return list(results.episodes())


@pytest.mark.parametrize("concurrency", [1, 16])
def test_arms_share_a_request_and_each_shows_what_it_would_use_alone(served, server, concurrency):
    server.delay = lambda _: 0.01 * (concurrency > 1)
    options = {"limit": 3, "rounds": 2, "repeats": 2, "early_stop": False, "models": PRICED}
    both = served("medqa", protocol="beacof,cooperate", concurrency=concurrency, **options)
    assert (repeated(server), both.usage.calls) == ([], len(server.log))
    alone = [served("medqa", protocol=protocol, **options) for protocol in ("beacof", "cooperate")]
    assert [arm["usage"] for arm in both.summary["results"]] == [
        one.summary["results"][0]["usage"] for one in alone
    ]
    saved = both.summary["usage"]["saved"]
    assert 0 < saved["calls"] == sum(one.usage.calls for one in alone) - both.usage.calls
    assert saved["cost"] == pytest.approx(sum(one.usage.cost for one in alone) - both.usage.cost)


def test_samples_and_repeats_stay_distinct(served, server):
    results = served("medqa", protocol="vote", limit=1, repeats=3)
    assert (len(server.log), "saved" in results.summary["usage"]) == (15, False)


def test_a_failure_is_not_shared(served, server):
    server.delay, server.fault = lambda _: 0.02, lambda sent: None if sent.number else 400
    assert served(Quiz, limit=1, steps=[1, 2]).summary["episodes"] == {"total": 2, "done": 1, "failed": 1}


def test_synthetic_still_heeds_each_arms_cue(run):
    class Cued(Quiz):
        async def play(self, episode):
            own = {"yes" if episode.settings.steps == 1 else "no": 1}
            return {"answers": [(await episode.ask("Well?", ANSWER, cue=beacof.Cue(own=own)))["answer"]]}

    results = run(Cued, limit=5, steps=[1, 2])
    assert [metrics["accuracy"].mean for metrics in results.metrics.values()] == [1, 0]


def test_a_dry_run_counts_what_is_shared(command, server):
    words = [
        "medqa",
        "--model",
        MODEL,
        "--api-base",
        server.url,
        "--limit",
        4,
        "--protocol",
        "society,cooperate",
        "--json",
    ]
    expected, real = (json.loads(command(*words, *more).out)["usage"] for more in (["--dry-run"], []))
    assert (
        (expected["calls"], expected["saved"]["calls"]) == (real["calls"], real["saved"]["calls"]) != (0, 0)
    )


GROWTHS = {
    "cases and repeats": ("medqa", {"limit": 2}, {"limit": 4, "repeats": 2}),
    "a setting becomes swept": (
        "medqa",
        {"forgetting": 0.9},
        {"forgetting": [0.5, 0.9], "protocol": "vote,beacof"},
    ),
    "an arm that makes rounds equal": ("medqa", {"rounds": 5}, {"protocol": "beacof,compete"}),
    "a turncoat turns later": (
        "debate_safety",
        {"attack": "turncoat", "carry": True, "protocol": "reputation,beacof", "limit": 4},
        {"limit": 6},
    ),
    "seats become fixed": ("debate_safety", {"protocol": "vote"}, {"protocol": "vote,reputation"}),
    "stages": (
        "peer_influence",
        {"model": [MODEL, "openai/b"], "cap": 1},
        {"limit": 6, "variant": "standard,swap"},
    ),
    "models": ("medqa", {}, {"model": None, "sweep": {"model": ["openai/b", MODEL]}}),
    "Meta-Agents": ("medqa", {}, {"sweep": {"meta_model": [MODEL, "openai/b"]}}),
}


@pytest.mark.parametrize("name", GROWTHS)
def test_a_grown_run_equals_the_whole_study_and_pays_for_nothing_twice(served, server, tmp_path, name):
    scenario, small, more = GROWTHS[name]
    small = {"limit": 3} | ({} if "influence" in scenario else {"rounds": 2}) | small
    first = served(scenario, out=tmp_path / "grown", **small)
    grown = served(scenario, out=tmp_path / "grown", **small | more)
    assert repeated(server) == []
    assert first.usage.calls <= grown.usage.calls == len(server.log)
    with Server() as other:
        whole = served(scenario, api_base=other.url, **small | more)
    assert (grown.status, exported(grown)) == ("complete", exported(whole))
    assert grown.summary["results"] == whole.summary["results"]


@pytest.mark.parametrize(
    "less", [{"limit": 1}, {"repeats": 1}, {"protocol": "vote"}, {"seed": 1, "limit": 3}]
)
def test_a_run_does_not_shrink(run, less):
    options = {"limit": 2, "repeats": 2, "protocol": "single,vote"}
    before = run("medqa", **options)
    with pytest.raises(InputError, match=f"{next(iter(less))} was .* can only grow"):
        run("medqa", **options | less, out=before.path)
    assert beacof.load(before.path).summary == before.summary


def test_an_episode_that_growth_replaces_is_kept(run):
    first = run("medqa", limit=2)
    before = [record.setup for record in first.episodes()]
    run("medqa", limit=2, protocol="beacof,compete", out=first.path)
    with sqlite3.connect(first.path / "run.sqlite") as db:
        assert [json.loads(body)["setup"] for (body,) in db.execute("SELECT body FROM retired")] == before
    db.close()


def test_another_runs_replies_are_reused_and_then_it_is_not_needed(served, server, tmp_path):
    options = {"model": [MODEL, "openai/b"], "limit": 4}
    first = served("peer_influence", **options)
    second = served("peer_influence", **options, variant="memoryless", reuse=first.path, max_calls=1)
    first.path.rename(tmp_path / "moved")
    second = beacof.resume(second.path, max_calls=999)
    assert (repeated(server), second.usage.calls) == ([], len(server.log) - first.usage.calls)
    assert second.summary["usage"]["saved"]["calls"] >= 8
    assert exported(second) == exported(served("peer_influence", **options, variant="memoryless"))


def test_reuse_finds_a_case_by_its_id_and_heeds_the_models_table(served, server, capsys):
    rows = [{"id": f"q{n}", "text": f"Case {n}?"} for n in range(3)]
    first = served(Quiz, data=rows)
    assert served(Quiz, data=rows[::-1], reuse=[first.path]).usage.calls == 0
    assert served(Quiz, data=rows, reuse=[first.path], models={MODEL: {"top_p": 0.5}}).usage.calls == 3
    assert "which differs there in top_p" in capsys.readouterr().err
    with pytest.raises(InputError, match=r"has no run\.sqlite"):
        served(Quiz, reuse="nowhere")


def test_models_are_swept_as_arms(command):
    a, b = "synthetic/a?accuracy=1", "synthetic/b?accuracy=0"
    sweeps = ["--sweep", f"model={a},{a}+{b}", "--sweep", "evaluator=json,probe"]
    assert command("medqa", *sweeps, "--rounds", 1, "--out", "run").status == 0
    seated = {record.arm: [turn.model for turn in record.turns] for record in beacof.load("run").episodes()}
    assert seated == {
        f"beacof[model={name},evaluator={evaluator}]": models
        for name, models in ((a, [a, a]), (f"{a}+{b}", [a, b]))
        for evaluator in ("json", "probe")
    }


def test_a_swept_meta_agent_makes_the_evaluations_of_its_arm_alone(run):
    own = Scripted()
    results = run(Pair, sweep={"meta_model": ["synthetic", own]}, rounds=1, limit=1, max_calls=2)
    results = beacof.resume(results.path, scenario=Pair, sweep={"meta_model": [own]}, max_calls=99)
    asked = {(row["arm"], row["model"]) for row in results.rows("calls") if row["seat"] == "meta"}
    assert asked == {(f"beacof[meta_model={name}]", name) for name in ("synthetic", "scripted")}


def test_safety_matches_arms_by_their_swept_models(run):
    models = ["synthetic?accuracy=1", "synthetic?accuracy=0"]
    results = run(
        "debate_safety", model=None, sweep={"model": models}, protocol="vote", adversaries="0,2", limit=4
    )
    assert [own["accuracy_drop"].mean for own in results.metrics.values() if "accuracy_drop" in own] == [1, 0]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["medqa", "--sweep", "model"], "KEY=A,B"),
        (["medqa", "--sweep", "model=synthetic,"], "must be a model"),
        (["medqa", "--sweep", "model=synthetic,local", "--model", "local"], "both given and swept"),
        (["medqa", "--sweep", "meta_model=synthetic+local,local"], "one model"),
        (["medqa", "--sweep", "modle=a,b"], "Did you mean 'model'"),
        (["peer_influence", "--sweep", "model=synthetic/a+synthetic/b,synthetic"], "none can be swept"),
    ],
)
def test_a_bad_sweep_is_named(command, words, complaint):
    done = command(*words)
    assert (done.status > 0, complaint in done.err) == (True, True)
