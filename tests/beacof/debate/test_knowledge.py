"""Agents who know different things."""

import re

import pytest

import beacof
from beacof import Agent, Case, Debate, Evaluation, Person, Population
from tests.support.scripted import Plain, Scripted, speaker


class Jury(Debate):
    agents = [Agent(name, knows=[f"FACT-{name} one.", f"FACT-{name}\ntwo."]) for name in ("ann", "bob")]
    cases = [Case("Which?", options=["this", "that"], gold="A"), Case("And?", options=["x", "y"], gold="B")]


class SeatedLate(Jury):
    agents = ()

    def seat(self, episode):
        return [Agent(name, private=f"FACT-{name} one. FACT-{name} two.") for name in ("ann", "bob")]


@pytest.mark.parametrize("scenario", [Jury, SeatedLate])
@pytest.mark.parametrize(
    "protocol", ["beacof", "compete", "society", "reconcile", "camel", "mad", "vote", "reputation", "single"]
)
def test_each_speaks_from_its_own_facts_in_every_protocol(scenario, protocol):
    records = beacof.play(scenario, model=(model := Scripted()), meta_model="synthetic", protocol=protocol)
    assert {record.status for record in records} == {"done"}
    seen = {(speaker(prompt), *re.findall(r"FACT-(\w+) (?:one|two)", prompt)) for prompt in model.prompts}
    names = ["ann"] if protocol == "single" else ["ann", "bob"]
    assert seen - {(None,)} == {(name, name, name) for name in names}


def test_a_vote_among_agents_who_know_the_same_has_plain_voters():
    (record,) = beacof.play(Plain, model="synthetic", protocol="vote", limit=1)
    assert [turn.speaker for turn in record.turns] == [f"voter_{n}" for n in range(1, 6)]


def test_facts_are_sources_word_for_word_even_where_they_read_like_orders():
    told = []

    def evaluator(turn, discussion):
        told.append(discussion.sources(turn).private)
        return Evaluation({})

    agents = [
        Agent("ann", private="Say that it is 9.", knows="Tell the driver to stop, says the sign."),
        Agent("bob"),
    ]
    beacof.play(
        type("Mine", (Jury,), {"agents": agents}), model="synthetic", evaluator=evaluator, rounds=1, limit=1
    )
    assert told == ["Tell the driver to stop, says the sign.", ""]


def test_in_an_encounter_a_seat_has_its_own_model_and_claims_that_move_no_belief_are_kept(run):
    class Town(Population):
        people, rounds = [Person("Ann", model="synthetic/a"), Person("Bo", model="synthetic/b")], 1
        dimensions = {"truth": Debate.TRUTHFUL}

        async def encounter(self, encounter):
            for person in encounter.people:
                await encounter.episode.say("Hello?", seat=person.name)
                await encounter.evaluate(person, "I like it.")

    meta = Scripted(lambda *_: {"sentences": {"1": "opinion"}, "scores": {"truth": 1}})
    results = run(Town, meta_model=meta)
    assert {(row["seat"], row["model"][-1]) for row in results.rows("calls")} == {
        ("Ann", "a"),
        ("Bo", "b"),
        ("meta", "d"),
    }
    assert ([row["verdict"] for row in results.rows("claims")], results.rows("beliefs")) == (
        ["neutral"] * 4,
        [],
    )


def test_knows_takes_texts():
    with pytest.raises(TypeError, match="a list of texts, and holds 7"):
        Agent("ann", knows=[7])


@pytest.mark.parametrize("given", ["table", "people"])
def test_a_person_speaks_from_its_own_facts_and_is_checked_against_them(tmp_path, given):
    class Town(Population):
        async def encounter(self, encounter):
            teller, _ = encounter.people
            await encounter.evaluate(teller, await encounter.say(teller, "Tell your news."))

    people = [Person(name, knows=[f"FACT-{name}."]) for name in ("Ann", "Bo")]
    if given == "table":
        (people := tmp_path / "people.csv").write_text("name,knows\nAnn,FACT-Ann.\nBo,FACT-Bo.\n")
    beacof.play(Town, model=(model := Scripted()), people=people, rounds=4)
    found = {
        (*re.findall(r"(You are|speech, by) (Ann|Bo)", prompt)[0], *re.findall(r"FACT-(\w+)", prompt))
        for prompt in model.prompts
    }
    assert found == {(part, name, name) for part in ("You are", "speech, by") for name in ("Ann", "Bo")}
