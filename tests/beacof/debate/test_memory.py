"""Arms that remember: the protocol `reputation`, and `carry`."""

import random
import re

import anyio
import attrs
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import beacof
from beacof import Agent, Belief, Case, InputError, ModelError
from beacof._analysis.audit import audit
from tests.support.recorded import recorded
from tests.support.scripted import Pair, Plain, Scripted

ARMS = [{"protocol": "reputation"}, {"protocol": "beacof", "carry": True, "rounds": 2}]


class Series(Pair):
    cases = [Case(f"Which holds in case {n}?", options=["this", "that"], gold="AB"[n % 2]) for n in range(8)]


def slowed(before):
    """A model that first awaits `before(case)`."""

    async def model(request):
        await before(int(re.search(r"case (\d+)", request.messages[0]["content"])[1]))
        return await Scripted()(request)

    return model


def test_reputation_follows_the_better_members_and_starts_as_a_plain_vote(tmp_path):
    records = beacof.play("medqa", protocol="vote,reputation", **recorded(tmp_path, 150))
    right = {
        arm: sum(r.metrics["accuracy"] for r in records if r.arm == arm) for arm in ("vote", "reputation")
    }
    first, last = records[1].memory.weights, records[-1].memory.weights
    assert right["reputation"] > right["vote"] + 5
    assert len(set(first.values())) == 1
    assert last["voter_1"] > last["voter_2"] > last["voter_5"]
    assert [turn.model for turn in records[-1].turns][:2] == ["recorded/ace", "recorded/good"]


@settings(derandomize=True, max_examples=12, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.integers(0, 11), st.sampled_from("ABCD"), st.integers(0, 99), st.sampled_from([1, 0.5]))
def test_changing_a_gold_changes_no_decision_up_to_its_own(tmp_path, position, gold, seed, feedback):
    def decisions(golds):
        options = recorded(tmp_path, 12, seed=seed, golds=golds)
        records = beacof.play("medqa", protocol="reputation", feedback=feedback, **options)
        return [(record.outcome, record.memory.weights) for record in records][: position + 1]

    assert decisions({}) == decisions({position: gold})


def test_feedback_is_a_share_of_the_cases_and_without_it_nothing_is_learnt(tmp_path):
    records = beacof.play("medqa", protocol="reputation,vote", feedback=[0, 0.3], **recorded(tmp_path, 100))
    none, some = (
        [r.memory for r in records if r.arm == f"reputation[feedback={share}]"] for share in (0, 0.3)
    )
    assert {r.arm for r in records} - {"vote"} == {"reputation[feedback=0]", "reputation[feedback=0.3]"}
    assert {weight for memory in none for weight in memory.weights.values()} == {0.5}
    assert 20 < sum(memory.revealed is not None for memory in some) < 40


@pytest.mark.parametrize("arm", ARMS)
def test_results_depend_neither_on_who_finishes_first_nor_on_a_stop(run, arm):
    model = slowed(lambda case: anyio.sleep(random.random() / 500))
    options = {"model": model, "repeats": 2, **arm}
    whole = run(Series, concurrency=1, **options)
    half = run(Series, concurrency=32, max_calls=whole.usage.calls // 2, **options)
    resumed = beacof.resume(half.path, scenario=Series, model=model, max_calls=9999)
    assert (half.status, resumed.usage.calls) == ("partial", whole.usage.calls)
    assert list(resumed.episodes()) == list(whole.episodes())
    assert (audit(resumed.episodes())["ok"], audit(resumed.episodes())["episodes"]) == (True, 16)


def test_a_slow_first_case_keeps_no_later_call_waiting():
    class Long(Plain):
        cases = [Case(f"Which holds in case {n}?", options=["this", "that"], gold="A") for n in range(40)]

    begun = []

    async def first_is_last(case):
        begun.append(case)
        with anyio.fail_after(20):
            while case == 0 and len(begun) < 40:  # noqa: ASYNC110
                await anyio.sleep(0.005)

    records = beacof.play(Long, protocol="reputation", votes=1, model=slowed(first_is_last), concurrency=2)
    assert [record.status for record in records] == ["done"] * 40
    assert len(begun) == 40


@pytest.mark.parametrize("arm", ARMS)
def test_a_failed_case_is_passed_over_and_no_later_one_is_paid_for_again(run, arm):
    failing = {2}

    async def refuse(case):
        if case in failing:
            raise ModelError("Refused.")

    half = run(Series, model=(model := slowed(refuse)), **arm)
    assert (half.summary["episodes"]["failed"], audit(half.episodes())["ok"]) == (1, True)
    failing.clear()
    resumed, whole = beacof.resume(half.path, scenario=Series, model=model), run(Series, model=model, **arm)
    records = list(resumed.episodes())
    assert (resumed.status, resumed.usage.calls, audit(records)["ok"]) == (
        "complete",
        whole.usage.calls,
        True,
    )
    if "carry" in arm:
        assert [record.memory.late for record in records] == [n == 2 for n in range(8)]
    else:
        assert records == list(whole.episodes())


def test_carry_makes_the_last_beliefs_the_next_priors_and_tracks_answers_between_cases():
    first, second = beacof.play(Series, model="synthetic", carry=True, limit=2, rounds=2)
    priors = {(state.observer, state.subject): state for state in second.mechanism.inherited.priors}
    last = next(state for state in reversed(first.beliefs) if state.subject == "bob")
    right = first.turns[-1].answer == "A"
    track = Belief.prior(["t"]).update([right], [1], 0.99)
    assert {(state.mean["track_record"], state.precision["track_record"]) for state in first.beliefs} == {
        (0.5, 0.5)
    }
    assert priors["ann", "bob"].mean == last.mean | {"track_record": track.mean[0]}
    assert priors["ann", "bob"].precision == last.precision | {"track_record": track.precision[0]}
    assert (len(priors), first.turns[0].advantages) == (4, {"bob": 0.5})
    assert second.turns[0].advantages != {"bob": 0.5}


@pytest.mark.parametrize(("scenario", "options"), [(Series, {"feedback": 0}), ("court_debate", {})])
def test_without_feedback_or_answers_there_is_no_track_record(scenario, options):
    records = beacof.play(scenario, model="synthetic", carry=True, limit=2, rounds=1, **options)
    assert "track_record" not in records[1].mechanism.inherited.priors[0].mean
    assert audit(records)["ok"]


def test_an_agent_that_sits_a_case_out_is_remembered():
    class Rota(Series):
        async def seat(self, episode):
            return [Agent("ann"), Agent("cy" if episode.case.id == "2" else "bob")]

    records = beacof.play(Rota, model="synthetic", carry=True, limit=3, rounds=1)
    assert [len(record.mechanism.inherited.priors) for record in records] == [0, 1, 4]
    assert audit(records)["ok"]


@pytest.mark.parametrize("arm", ARMS)
def test_the_audit_notices_other_feedback_or_a_missing_case(arm):
    first, *rest = beacof.play(Series, model="synthetic", **arm)
    assert not audit([attrs.evolve(first, memory=attrs.evolve(first.memory, revealed="B")), *rest])["ok"]
    assert not audit(rest)["ok"]


def test_memory_settings_make_arms_only_where_they_count():
    records = beacof.play(
        Series, model="synthetic", limit=1, protocol="beacof,society", carry="false,true", feedback=[1, 0]
    )
    assert [record.arm for record in records] == [
        "beacof[carry=false]",
        "beacof[carry=true,feedback=1]",
        "beacof[carry=true,feedback=0]",
        "society",
    ]


def test_what_could_not_be_weighed_is_refused():
    async def following(discussion):
        await discussion.follow("reputation")

    ungraded = type("Ungraded", (Pair,), {"cases": [Case("Which?", options=["a", "b"])]})
    with pytest.raises(InputError, match="gold answers"):
        beacof.play(ungraded, model="synthetic", protocol="reputation")
    with pytest.raises(InputError, match="--set votes=3"):
        beacof.play(Pair, model=[f"synthetic/{n}" for n in "abc"], protocol="reputation", votes=2)
    with pytest.raises(beacof.BeacofError, match="no protocol can follow it"):
        beacof.play(Pair, model="synthetic", protocol=following)
