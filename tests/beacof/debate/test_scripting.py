"""What people write in protocols and scenarios of their own does what it says."""

import pytest

import beacof
from beacof import Agent, Case, Field, InputError
from beacof._analysis.audit import audit
from tests.support.scripted import Pair, Scripted


@pytest.mark.parametrize("followed", ["beacof", "society", "reconcile", "compete"])
def test_everyone_hears_a_speaker_without_a_seat_who_has_no_vote(followed):
    async def moderated(discussion):
        discussion.enter(Agent("moderator"), 0, "Keep to the budget.", answer="C")
        await discussion.follow(followed)

    model = Scripted(
        lambda _, keys: {"speech": "So.", "answer": "B", "confidence": 1} if "speech" in keys else None
    )
    (record,) = beacof.play(Pair, protocol=moderated, model=model, limit=1, rounds=1, topology="star")
    assert (record.error, record.outcome) == (None, {"answer": "B"})
    for seat in ("ann", "bob"):
        assert "Moderator (answer: C): Keep to the budget." in model.to(seat)[0]


def test_a_speaker_without_a_seat_hears_everyone():
    async def summed_up(discussion):
        for agent in discussion.agents:
            discussion.enter(agent, 1, f"I am {agent.name}.", answer="A")
        await discussion.speak(Agent("chair"), 1)

    (record,) = beacof.play(Pair, protocol=summed_up, model=(model := Scripted()), limit=1, decide="last")
    assert all(f"I am {name}." in model.to("chair")[0] for name in ("ann", "bob"))
    assert record.outcome == {"answer": "A"}


def test_a_seat_is_asked_through_its_own_model(run):
    async def polled(discussion):
        for seat in ("bob", "Bob", "judge", "meta", "clerk"):
            await discussion.episode.ask("Ready?", {"ready": Field.choice(["yes", "no"])}, seat=seat)
        await discussion.speak(Pair.agents[1], 1)

    models = {"meta_model": "synthetic/m", "judge_model": "synthetic/j"}
    results = run(Pair, protocol=polled, model=["synthetic/a", "synthetic/b"], limit=1, **models)
    assert [row["model"][-1] for row in results.rows("calls")] == [*"bbjmab"]


@pytest.mark.parametrize("followed", ["beacof", "society", "compete", "camel"])
@pytest.mark.parametrize("beliefs", [True, False])
def test_following_plays_the_rounds_that_are_left(followed, beliefs):
    async def handed_over(discussion):
        for round in (1, 2):
            for agent in discussion.agents:
                turn = await discussion.speak(agent, round)
                if beliefs:
                    await discussion.evaluate(turn)
            if beliefs:
                discussion.update(round)
        await discussion.follow(followed)

    (record,) = beacof.play(Pair, protocol=handed_over, model="synthetic", limit=1, early_stop=False)
    assert [turn.round for turn in record.turns] == [1, 1, 2, 2, 3, 3, 4, 4]
    assert audit([record])["ok"]


@pytest.mark.parametrize(
    ("agents", "cause"),
    [
        ([Agent("ann")], "2 to 16 agents, not 1"),
        ([Agent("ann"), Agent("Ann")], "the same name"),
        ([Agent("ann", answer="Z"), Agent("bob")], "bound to 'Z'"),
    ],
)
def test_a_case_that_cannot_be_seated_fails_alone_and_is_named(agents, cause):
    class Uneven(Pair):
        async def seat(self, episode):
            return agents if episode.case.id == "2" else self.agents

    first, second, third = beacof.play(Uneven, model="synthetic", rounds=1)
    assert (first.status, third.status) == ("done", "done")
    assert second.error.startswith("Case 2: ")
    assert cause in second.error


def test_methods_that_wait_for_nothing_need_not_be_async():
    def silent(discussion):
        discussion.enter(discussion.agents[0], 1, "Hello.")

    class Plain(Pair):
        def seat(self, episode):
            return [Agent("cy"), Agent("di")]

        def decide(self, discussion):
            return {"speakers": [turn.speaker for turn in discussion.turns]}

    class Bare(beacof.Scenario):
        cases = [Case("One.")]

        def play(self, episode):
            return {"length": len(episode.case.text)}

    assert beacof.play(Plain, protocol=silent, model="synthetic")[0].outcome == {"speakers": ["cy"]}
    assert beacof.play(Bare, model="synthetic")[0].outcome == {"length": 4}


@pytest.mark.parametrize("method", ["describe", "score", "publish", "load"])
def test_a_method_that_cannot_be_async_is_named(method):
    async def waits(self, *_):
        pass

    with pytest.raises(InputError, match=f"Mine.{method} cannot wait"):
        type("Mine", (Pair,), {method: waits})


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ({}, {"limit": 3}),
        ({"limit": 9}, {"limit": 3}),
        ({"limit": 3}, {}),
        ({}, {"judge_model": "synthetic"}),
    ],
)
def test_saying_what_was_so_already_changes_no_run(run, first, then):
    before = run(Pair, rounds=1, **first)
    records = list(before.episodes())
    after = run(Pair, rounds=1, out=before.path, **then)
    assert (after.status, after.usage, list(after.episodes())) == ("complete", before.usage, records)
    with pytest.raises(InputError, match="limit was"):
        run(Pair, rounds=1, out=before.path, limit=2)
