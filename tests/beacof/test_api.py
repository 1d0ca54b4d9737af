import asyncio

import attrs
import pandas as pd
import pytest

import beacof
from beacof import BeacofError, InputError
from tests.support.quiz import Quiz
from tests.support.scripted import Pair, Scripted


def test_the_public_names_are_a_promise():
    promised = """Agent BeacofError Belief Case Comparison Cue DataSet Debate DebateSettings Decision
    Discussion Encounter Episode Estimate Evaluation Extras Field HeatMap InputError Item LineChart
    ModelError Monitor Panel Person Population PopulationSettings Record Reply Reputation Request Results
    Review Row Scenario Situation Snapshot StageGame Strategy Study Table Turn Verdict aplay arun compare
    is_quoted_from load play read_items read_rows rescore resume run sentences stream_columns"""
    assert sorted(beacof.__all__) == promised.split()


def test_aplay_runs_on_the_callers_own_loop():
    loops = set()

    async def model(request):
        loops.add(asyncio.get_running_loop())
        return await Scripted()(request)

    async def service():
        return asyncio.get_running_loop(), await beacof.aplay(Pair, model=model, rounds=1)

    loop, records = asyncio.run(service())
    assert loops == {loop}
    assert records == beacof.play(Pair, model=model, rounds=1)


@pytest.mark.parametrize(
    ("name", "kind", "cause"),
    [
        ("labels", str, "so has every run"),
        ("seed", int, "so has every run"),
        ("feedback", str, "another type"),
    ],
)
def test_a_name_of_the_engines_cannot_mean_something_else(name, kind, cause):
    own = attrs.make_class(
        "Own", {name: attrs.field(default=kind(), type=kind)}, (beacof.DebateSettings,), frozen=True
    )
    with pytest.raises(beacof.InputError, match=f"a setting called {name}, .*{cause}"):
        beacof.play(type("Mine", (Pair,), {"Settings": own}), model="synthetic")
    with pytest.raises(beacof.InputError, match=f"{name} is a setting, not an attribute"):
        beacof.play(type("Mine", (Pair,), {name: kind()}), model="synthetic")


def test_declaring_a_setting_again_changes_its_default():
    @attrs.frozen(kw_only=True)
    class Own(beacof.DebateSettings):
        carry: bool = True
        feedback: int = 0
        topology: str = "ring"

    with pytest.raises(beacof.InputError, match="'feedback' must be <= 1"):
        beacof.play(type("Mine", (Pair,), {"Settings": Own}), model="synthetic", feedback=5)
    swept = beacof.play(
        type("Mine", (Pair,), {"Settings": Own}), model="synthetic", limit=1, topology="star,ring"
    )
    assert [record.arm for record in swept] == ["beacof[topology=star]", "beacof[topology=ring]"]
    records = beacof.play(type("Mine", (Pair,), {"Settings": Own}), model="synthetic", rounds=1)
    assert {(record.memory.kind, record.memory.revealed) for record in records} == {("carry", None)}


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


def test_gathered_chains_are_not_paid_for_twice(run):
    class Chains(beacof.Scenario):
        cases = Pair.cases[:1]

        async def play(self, episode):
            async def chain(name):
                return await episode.say(f"{name}, after: {await episode.say(name)}")

            return {"said": [*await episode.gather(chain("a"), chain("b")), await episode.say("last")]}

    resumed = beacof.resume(run(Chains, max_calls=4).path, scenario=Chains, max_calls=99)
    assert resumed.usage.calls == 5
    assert list(resumed.episodes()) == list(run(Chains).episodes())
    with pytest.raises(InputError, match="a run of chains, not of pair"):
        beacof.resume(resumed.path, scenario=Pair)


def test_an_open_range_and_a_bare_gold_value(run):
    class Counting(Pair):
        cases = [beacof.Case("How many?", gold=gold) for gold in (1, 1, 1)]
        verdict = {"count": beacof.Field.number(0, 9)}
        ranges = {"count": (0, float("inf"))}

        def score(self, record, gold):
            return record.outcome

    assert run(Counting, protocol="constant").metrics["constant"]["count"] == beacof.Estimate(1, (1, 1), 3)


@pytest.mark.parametrize(
    ("attributes", "said"),
    [
        ({"rounds": 1}, "is a setting"),
        ({"ranges": {"x": (1, 0)}}, "the lower first"),
        ({"cases": [beacof.Case("?", options=["3", "4"], gold=1)]}, "not one of A, B"),
    ],
)
def test_what_would_be_silently_wrong_is_refused(run, attributes, said):
    with pytest.raises(InputError, match=said):
        run(type("Mine", (Pair,), attributes))


def test_a_model_error_without_words_still_fails_its_episode(run):
    async def mute(request):
        raise beacof.ModelError

    results = run(Pair, model=mute, limit=1)
    assert (results.status, results.summary["episodes"]["failed"]) == ("partial", 1)


def test_a_model_that_reports_no_usage_is_not_free(run):
    async def plain(request):
        return '{"answer": "yes"}'

    prices = {"plain": {"price": {"input": 1e6, "output": 0}}}
    results = run(Quiz, model=plain, limit=1, models=prices)
    assert results.usage.cost == results.usage.prompt_tokens > 0
    assert "estimated" in results.summary["notes"][0]["note"]


def test_a_setting_named_like_an_option_of_every_run_is_refused(run):
    class Clashing(Quiz):
        Settings = attrs.make_class("Settings", {"attempts": attrs.field(default=1, type=int)})

    with pytest.raises(InputError, match="setting called attempts"):
        run(Clashing, attempts=3)


def test_a_count_is_not_a_rate_in_the_arm_where_it_stays_small(run):
    class Counting(Quiz):
        def score(self, record, gold):
            return {"count": (record.case == "1") * len(record.outcome["answers"])}

    small, large = (arm["count"].ci95 for arm in run(Counting, limit=3, steps=[1, 4]).metrics.values())
    assert [4 * bound for bound in small] == pytest.approx(large)


def test_a_probe_counts_a_label_that_starts_with_a_one_letter_token(run):
    async def model(request):
        return beacof.Reply("S", first_token={"S": 0.6, "Liter": 0.2, "I": 0.1})

    class Probing(Quiz):
        async def play(self, episode):
            return await episode.probe("Which?", ["literal", "sarcastic", "ironic"])

        def score(self, record, gold):
            return {}

    (record,) = run(Probing, model=model, limit=1).episodes()
    assert record.outcome == {"literal": 0.2, "sarcastic": 0.6, "ironic": 0}


def test_play_gives_the_records_of_a_run_and_writes_nothing(run, tmp_path, monkeypatch):
    (empty := tmp_path / "empty").mkdir()
    monkeypatch.chdir(empty)
    records = beacof.play("medqa", model="synthetic", limit=2)
    assert list(empty.iterdir()) == []
    assert records == list(run("medqa", limit=2).episodes()) != []
    with pytest.raises(beacof.InputError, match="keeps no folder"):
        beacof.play("medqa", model="synthetic", out="somewhere")


@pytest.mark.parametrize("name", ["forecast", "payoffs", "scores", "speech"])
def test_synthetic_fills_in_a_group_whatever_it_is_called(name):
    class Forecaster(beacof.Scenario):
        cases = [beacof.Case("How warm?")]

        async def play(self, episode):
            return await episode.ask(
                "How warm?", {name: beacof.Field.group({"high": beacof.Field.number(20, 30)})}
            )

    (record,) = beacof.play(Forecaster, model="synthetic")
    assert 20 <= record.outcome[name]["high"] <= 30
