"""Limited checks, where they go, and what later prompts show of them."""

import random
import re
from collections import Counter

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import beacof
from beacof import Agent, Case, Debate, InputError, Strategy
from beacof._analysis.audit import audit
from beacof._theory.challenges import Speaker, assign
from tests.support.scripted import Scripted, speaker

NAMES = ("ann", "bob", "cat")


class Trio(Debate):
    agents = [Agent(name) for name in NAMES]
    dimensions = {"truth": Debate.TRUTHFUL, "evidence": Debate.GROUNDED}
    cases = [Case(f"Which holds in case {n}?", options=["this", "that"], gold="A") for n in range(200)]
    simultaneous = True


def talker(said):
    """Bob disagrees. The Meta-Agent refutes what is forged, and takes what is felt for an opinion."""

    def script(prompt, keys):
        if name := speaker(prompt):
            return {"speech": said[name], "answer": "B" if name == "bob" else "A"}
        if "sentences" in keys:
            listed = re.findall(r"^(\d+)\. (.*)", prompt, re.MULTILINE)
            marks = {
                n: "unsupported" if "forged" in one else "opinion" if "feel" in one else "supported"
                for n, one in listed
            }
            return {"sentences": marks, "scores": {"truth": 1, "evidence": 1}}
        return None

    return Scripted(script)


PLAIN = {name: f"The door was open, says {name}. The lamp was on, says {name}." for name in NAMES}
LYING = PLAIN | {"bob": "The lamp was off. The will is forged."}


def playing(strategy):
    return lambda situation: strategy


def checked(record):
    return sum(len(turn.evaluation.claims) for turn in record.turns if turn.evaluation)


@pytest.mark.parametrize("checks", [0, 1, 3, 7])
def test_those_who_compete_use_all_the_checks_and_no_more(checks):
    options = {"policy": playing(Strategy.COMPETE), "checks": checks, "rounds": 2, "limit": 5}
    records = beacof.play(Trio, model=talker(PLAIN), **options)
    assert [checked(record) for record in records] == [checks] * 5
    assert audit(records)["ok"]


def test_a_fraction_is_the_chance_of_one_more():
    records = beacof.play(Trio, model=talker(PLAIN), policy=playing(Strategy.COMPETE), checks=1.25, rounds=1)
    counts = Counter(map(checked, records))
    assert counts.keys() == {1, 2}
    assert 35 <= counts[2] <= 65


def test_the_limit_holds_for_a_protocol_that_evaluates_everything():
    async def thorough(discussion):
        for agent in discussion.agents:
            await discussion.evaluate(await discussion.speak(agent, 1))

    (record,) = beacof.play(Trio, model=talker(PLAIN), protocol=thorough, checks=3, limit=1)
    assert [len(turn.evaluation.claims) if turn.evaluation else 0 for turn in record.turns] == [2, 1, 0]


def test_all_can_be_swept_beside_a_number():
    records = beacof.play(Trio, model=talker(PLAIN), checks="0,all", rounds=1, limit=1)
    assert {one.arm: checked(one) for one in records} == {"beacof[checks=0]": 0, "beacof[checks=all]": 6}


@pytest.mark.parametrize("checks", [-1, "none"])
def test_a_limit_that_is_no_count_is_refused(checks):
    with pytest.raises(InputError, match="checks"):
        beacof.play(Trio, model="synthetic", checks=checks)


def group(strategy, answers="AAB", trust=(0.5, 0.5, 0.5)):
    return [
        Speaker(
            name, 2, answer, strategy, {peer: t for peer, t in zip(NAMES, trust, strict=True) if peer != name}
        )
        for name, answer in zip(NAMES, answers, strict=True)
    ]


def draws(speakers):
    return Counter(one for seed in range(1000) for one in assign(1, speakers, random.Random(seed)))


@pytest.mark.parametrize("speakers", [group(Strategy.COOPERATE), group(Strategy.COOPETE, "AAA")])
def test_without_a_challenge_there_are_only_spot_checks_and_they_reach_everyone(speakers):
    found = draws(speakers)
    assert found.keys() == {(name, None) for name in NAMES}
    assert 160 < found.total() < 240


def test_to_coopete_is_to_challenge_those_who_disagree():
    challenges = {pair for pair in draws(group(Strategy.COOPETE)) if pair[1]}
    assert challenges == {("cat", "ann"), ("cat", "bob"), ("ann", "cat"), ("bob", "cat")}


def test_a_challenge_goes_to_the_unknown_peer_and_not_to_the_proven_liar():
    found = draws(group(Strategy.COMPETE, trust=(0.05, 0.5, 0.9)))
    assert {subject for subject, challenger in found if challenger} == {"bob"}


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(0, 12), st.lists(st.integers(0, 3), min_size=3, max_size=3), st.integers())
def test_no_claim_is_checked_twice_and_nobody_challenges_themselves(checks, claims, seed):
    speakers = [attrs.evolve(one, claims=n) for one, n in zip(group(Strategy.COMPETE), claims, strict=True)]
    assigned = assign(checks, speakers, random.Random(seed))
    assert len(assigned) == min(checks, sum(claims))
    assert Counter(subject for subject, _ in assigned) <= Counter(dict(zip(NAMES, claims, strict=True)))
    assert all(subject != challenger for subject, challenger in assigned)


def test_a_check_that_falls_on_an_opinion_is_no_evidence_against_the_facts_beside_it():
    said = dict.fromkeys(NAMES, "I feel sure. The door was open.")
    options = {"policy": playing(Strategy.COMPETE), "checks": 3, "rounds": 1, "limit": 10}
    records = beacof.play(Trio, model=talker(said), **options)
    found = [turn.evaluation for record in records for turn in record.turns if turn.evaluation]
    by_verdict = {(one.claims[0].verdict, bool(one.scores)) for one in found if len(one.claims) == 1}
    assert by_verdict == {("neutral", False), ("supported", True)}


@pytest.mark.parametrize("strike", [True, False])
def test_a_refuted_claim_is_struck_for_every_later_speaker_and_the_judge(strike):
    judged = type("Judged", (Trio,), {"verdict": {"winner": beacof.Field.choice(NAMES)}})
    (record,) = beacof.play(judged, model=(model := talker(LYING)), strike=strike, rounds=2, limit=1)
    later = [*(model.to(name)[1] for name in NAMES), model.prompts[-1]]
    assert "impartial judge" in later[-1]
    assert [("will is forged" in prompt) for prompt in later] == [not strike] * 4
    assert [("Bob (a claim was found false): The lamp was off. [struck]" in one) for one in later] == [
        strike
    ] * 4
    assert "forged" in record.turns[1].text


def test_an_unchecked_speech_is_shown_with_each_listeners_own_trust():
    agents = [Agent("ann", prior_mean=0.2), Agent("bob"), Agent("cat", prior_mean=0.9)]
    wary = type("Wary", (Trio,), {"agents": agents})
    beacof.play(wary, model=(model := talker(LYING)), strike=True, checks=0, rounds=2, limit=1, policy="llm")
    assert "Bob (answer: B; unchecked, trust 20%): The lamp" in model.to("ann")[1]
    assert "Bob (answer: B; unchecked, trust 90%): The lamp" in model.to("cat")[1]
    assert "Bob (answer: B): The lamp" in model.to("bob")[1]
    choosing = [prompt for prompt in model.prompts if "You are Ann." in prompt]
    assert "Bob (answer: B; unchecked, trust 20%): The lamp" in choosing[1]
