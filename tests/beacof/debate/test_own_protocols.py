"""A user's protocol can do whatever the built-in ones do."""

import inspect
import re

import attrs
import pytest

import beacof
from beacof import Belief, Evaluation, InputError, Strategy
from beacof._analysis.audit import audit
from beacof._debate.protocols import beacof as built_in
from tests.support.scripted import Pair, Scripted


def played(protocol, scenario=Pair, **options):
    (record,) = beacof.play(scenario, **{"protocol": protocol, "model": "synthetic", "limit": 1} | options)
    return record


def audited(record):
    result = audit([record])
    assert (record.error, result["episodes"], result["where"]) == (None, 1, None)
    assert result["values"]
    return record


@pytest.mark.parametrize("scenario", ["court_debate", "medqa", "debate_safety"])
def test_the_beacof_protocol_needs_only_public_names(scenario):
    source = inspect.getsource(built_in.play)
    assert not re.search(r"\._|\.runtime", source)
    exec(source, names := {name: getattr(beacof, name) for name in beacof.__all__})
    options = {"adversaries": 1} if "safety" in scenario else {}
    own, usual = (played(one, scenario, **options) for one in (names["play"], "beacof"))
    assert attrs.evolve(audited(own), arm="beacof") == usual


def test_a_protocol_takes_its_own_evidence_and_calls_no_evaluator():
    async def graded(discussion):
        for round in (1, 2):
            strategies = await discussion.choose(round)
            for agent in discussion.agents:
                turn = await discussion.speak(agent, round, strategy=strategies[agent.name])
                await discussion.evaluate(turn, Evaluation({"v": float(agent.name == "ann")}))
            discussion.update(round)

    record = audited(played(graded, model=(model := Scripted())))
    expected = Belief.prior(["v"]).update([1], [1]).update([1], [1])
    (last,) = (state for state in record.beliefs if (state.round, state.subject) == (2, "ann"))
    assert last.mean == {"v": expected.mean[0], **dict.fromkeys("wxyz", 0.5)}
    assert record.turns[-1].advantages["ann"] > 0.5 > record.turns[-2].advantages["bob"]
    assert not any("neutral evaluator" in prompt for prompt in model.prompts)
    assert "regret" in record.metrics


def test_an_agent_may_speak_twice_keep_silent_or_ignore_its_choice():
    async def unruly(discussion):
        ann, bob = discussion.agents
        strategies = await discussion.choose(1)
        for _ in range(2):
            await discussion.evaluate(await discussion.speak(ann, 1, strategy=strategies["ann"]))
        discussion.update(1)
        strategies = await discussion.choose(2)
        other = next(strategy for strategy in Strategy if strategy != strategies["bob"])
        await discussion.evaluate(await discussion.speak(bob, 2, strategy=other))  # and no update

    record = audited(played(unruly))
    assert [bool(turn.payoffs) for turn in record.turns] == [True, False, False]
    assert [(turn.round, turn.speaker) for turn in record.mechanism.unspoken] == [
        (1, "bob"),
        (2, "ann"),
        (2, "bob"),
    ]
    assert [state.round for state in record.beliefs] == [1, 1, 2, 2]
    assert not audit([attrs.evolve(record, beliefs=record.beliefs[:2])])["ok"]


def test_following_beacof_twice_goes_on_from_its_beliefs():
    async def twice(discussion):
        await discussion.follow("beacof")
        await discussion.follow("beacof")

    class Again(Pair):
        async def play(self, episode):
            await super().play(episode)
            return await super().play(episode)

    whole = played("beacof", rounds=4, early_stop=False)
    for record in (played(twice, rounds=2), played("beacof", Again, rounds=2)):
        assert (audited(record).turns, record.beliefs) == (whole.turns, whole.beliefs)


def test_following_constant_gives_what_the_protocol_gives():
    async def lazy(discussion):
        return await discussion.follow("constant")

    records = beacof.play(Pair, protocol=[lazy, "constant"], model="synthetic")
    assert [record.outcome["answer"] for record in records] == ["A", "A"] * 3
    (second,) = {r.outcome["answer"] for r in beacof.play(OneOdd, protocol=lazy, model="synthetic")[:1]}
    assert second == "B"  # the case's own gold is left out


class OneOdd(Pair):
    cases = Pair.cases[:2]


def test_following_an_unknown_protocol_names_the_nearest():
    async def lost(discussion):
        await discussion.follow("socety")

    with pytest.raises(beacof.BeacofError, match="Did you mean 'society'"):
        played(lost)


@pytest.mark.parametrize(
    ("evidence", "complaint"),
    [
        (Evaluation({"q": 1}), "'q' is not a dimension"),
        (Evaluation({"v": 7}), "from 0 to 1 for 'v'"),
        (Evaluation({"v": 1}, {"v": float("nan")}), "from 0 to 1 for 'v'"),
        ({"v": 1}, "must be a beacof.Evaluation"),
    ],
)
def test_bad_evidence_is_named(evidence, complaint):
    async def careless(discussion):
        await discussion.evaluate(await discussion.speak(discussion.agents[0], 1), evidence)

    assert complaint in played(careless).error


def test_rounds_out_of_order_are_refused():
    async def late(discussion):
        turn = await discussion.speak(discussion.agents[0], 1)
        discussion.update(1)
        await discussion.evaluate(turn)

    async def again(discussion):
        await discussion.choose(1)
        await discussion.choose(1)

    assert "comes too late" in played(late).error
    assert "the next round is 2" in played(again).error


async def society(discussion):
    for round in discussion.rounds:
        await discussion.speak(discussion.agents[0], round, "Mine.")


async def vote(discussion):
    await society(discussion)


def quantal(situation):
    return Strategy.COMPETE


async def synthetic(request):
    return await Scripted()(request)


@pytest.mark.parametrize("own", [{"protocol": society}, {"policy": quantal}, {"model": synthetic}], ids=min)
def test_a_function_named_like_a_built_in_is_never_swapped_for_it(run, own):
    ((option, function),) = own.items()
    half = run(Pair, max_calls=2, **own)
    with pytest.raises(InputError, match=f"{option} {function.__name__} was a function of your own"):
        beacof.resume(half.path, scenario=Pair, max_calls=999)
    with pytest.raises(InputError, match="was a function of your own"):
        run(Pair, out=half.path, **{option: function.__name__})
    finished = beacof.resume(half.path, scenario=Pair, max_calls=999, **own)
    assert list(finished.episodes()) == list(run(Pair, **own).episodes())
    assert audit(finished.episodes())["ok"]

    other = run(Pair, max_calls=2, **{option: function.__name__})
    with pytest.raises(InputError, match="was not a function of your own"):
        beacof.resume(other.path, scenario=Pair, **own)


@pytest.mark.parametrize("scenario", ["medqa", "debate_safety"])
def test_a_protocol_named_vote_ignores_no_setting(scenario):
    options = {"adversaries": 1} if "safety" in scenario else {}
    records = beacof.play(scenario, protocol=vote, rounds=[1, 3], model="synthetic", limit=1, **options)
    assert [(record.arm, len(record.turns)) for record in records] == [
        ("vote[rounds=1]", 1),
        ("vote[rounds=3]", 3),
    ]


def test_a_function_and_the_built_in_of_its_name_cannot_be_two_arms():
    with pytest.raises(InputError, match="Two different functions are called society"):
        played(["society", society])


def test_a_policy_is_not_taken_for_the_protocol_of_its_name():
    def compete(situation):
        return Strategy.COOPERATE

    assert {turn.strategy for turn in played("compete", policy=compete).turns} == {"compete"}
