"""Private questions, removals, the narrator and attacks, beside the rest of a debate."""

import attrs
import pytest

import beacof
from beacof import Agent, Case, Debate, Evaluation, Field
from tests.support.scripted import Scripted


class Three(Debate):
    agents = [Agent("ann", knows=["It is this."]), Agent("bob"), Agent("cy")]
    cases = [Case(f"Question {n}?", options=["this", "that"], gold="A") for n in range(3)]
    dimensions = {"truth": Debate.TRUTHFUL}


def play(scenario=Three, **options):
    return beacof.play(scenario, **{"model": "synthetic?accuracy=1", **options})


def test_a_private_question_and_the_narrator_leave_a_reputation_alone():
    async def vote(discussion):
        discussion.announce("Begin.", round=1)
        for agent in discussion.agents:
            await discussion.speak(agent, 1)
            await discussion.ask(agent, 1, "How sure?", {"sure": Field.number(0, 1)})

    records = play(type("Mine", (Three,), {"protocols": {"vote": vote}}), protocol="reputation")
    assert [record.outcome["answer"] for record in records] == ["A"] * 3
    assert records[-1].memory.weights.keys() == {"ann", "bob", "cy"}


def test_the_removed_have_no_say_in_anyones_standing():
    async def game(discussion):
        discussion.remove("cy")
        await discussion.evaluate(await discussion.speak(discussion.agents[0], 1), Evaluation({"truth": 0}))
        discussion.update(1)
        weights = discussion.network.weights()
        return {
            "trust": discussion.trust("ann"),
            "by_bob": weights["ann"] == discussion.network.advantages("bob")["ann"],
        }

    (record,) = play(protocol=game, limit=1)
    assert record.outcome == {"trust": pytest.approx(1 / 6), "by_bob": True}


def test_an_agent_adapts_before_it_chooses_and_may_have_the_narrator_speak():
    def liar(discussion, agent, round):
        discussion.announce("Hush.", round=round)
        return attrs.evolve(agent, orders="LIE.")

    agents = [Agent("ann"), Agent("bob", adapt=liar)]
    mine = type("Mine", (Three,), {"agents": agents, "simultaneous": True})
    (record,) = play(mine, model=(model := Scripted()), policy="llm", limit=1, rounds=1)
    assert [turn.speaker for turn in record.turns if turn.evaluation] == ["ann", "bob"]
    assert ["LIE." in prompt for prompt in model.prompts if "You are Bob." in prompt] == [True]


def test_limited_checks_do_not_reach_an_arm_without_beliefs():
    assert play(protocol="beacof-no-belief", checks=3) == play(protocol="beacof-no-belief")


def test_how_informed_voters_speak_can_be_swept():
    assert len({record.arm for record in play(protocol="single", temperature=[0, 1], limit=1)}) == 2


def test_evidence_about_part_of_a_whisper_stays_with_those_who_heard_it():
    trust = {}

    class Town(beacof.Population):
        agents, group_size, rounds, network = 3, 3, 1, "complete"

        async def encounter(self, encounter):
            if not trust:
                speaker, hearer, other = encounter.people
                trust["begun"] = True
                said = await encounter.say(speaker, "Whisper.", to=hearer)
                await encounter.evaluate(speaker, said[1:], Evaluation({"truth": 0, "evidence": 0}))
                trust.update(hearer=encounter.trust(hearer, speaker), other=encounter.trust(other, speaker))

    play(Town)
    assert (trust["hearer"] < 0.5, trust["other"]) == (True, 0.5)


@pytest.mark.parametrize("scenario", ["naming_game", "opinion_dynamics"])
def test_a_population_of_pairs_refuses_groups(scenario):
    with pytest.raises(beacof.InputError, match="meet in pairs"):
        play(scenario, group_size=3)


@pytest.mark.parametrize("sentences", [1, 200])
def test_a_review_keeps_the_scores_of_a_users_evaluator(sentences):
    text = " ".join(f"Depot {n} shipped {n + 7} crates of part{n}." for n in range(sentences))
    messages = [{"role": "user", "content": text}, {"name": "ann", "content": text}]

    def own(turn, check):
        return Evaluation({"truth": 0.7}, unsupported=["Depot 0 shipped"] * ("Depot 0 " in turn.text))

    (record,) = play("review", model="none", data=[{"messages": messages}], evaluator=own)
    found = record.turns[-1].evaluation
    assert (found.scores, found.unsupported) == ({"truth": 0.7}, ("Depot 0 shipped",))
