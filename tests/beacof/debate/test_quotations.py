"""Quotations are checked by matching, and a fact counts only where it bears on its speaker's answer."""

import re

import pytest

import beacof
from beacof import Agent, Case, Debate, Reply
from beacof._evidence.quotations import cite
from tests.support.scripted import Scripted

FACT, ASIDE = "The bridge on the lake road fell at 9 last night.", "The inn has a red roof and six rooms."
SOURCES = f"It is not true that the pass is open today. {FACT}\n- {ASIDE}"


class Roads(Debate):
    agents = (Agent("ann", knows=[FACT]), Agent("bob"))
    cases = [Case(f"{ASIDE} Which road is open?", options=["the lake road", "the pass"], gold="B")]
    dimensions = {"truth": Debate.TRUTHFUL, "evidence": Debate.GROUNDED}


@pytest.mark.parametrize(
    ("sentence", "passage", "whole", "invented"),
    [
        (f'"{FACT}"', FACT, True, False),
        (f"“{ASIDE.upper()}”", ASIDE, True, False),
        (f'It is a lie that "{FACT}"', FACT, False, False),
        ('"The pass is open today."', "It is not true that the pass is open today.", False, False),
        ('"The bridge on the lake road … last night."', FACT, False, False),
        ('"The lake road bridge fell last night."', "", False, False),
        ('"The bridge on the lake road fell at 8 last night."', "", False, True),
        ('"Engineers certified the bridge as perfectly sound."', "", False, True),
        ('Bob said "wolves roam the northern forest".', "", False, False),
        ('The so-called "magic carpet" is no use.', "", False, False),
    ],
)
def test_what_matching_shows(sentence, passage, whole, invented):
    found = cite(sentence, SOURCES, heard="Wolves roam the northern forest.")
    assert (found.passage, found.whole, found.invented) == (passage, whole, invented)


def evaluated(speech, evaluator, answer=None):
    """By a Meta-Agent that finds everything supported, and only the bridge relevant."""
    prompts = []

    async def probed(request):
        prompts.append(prompt := request.messages[-1]["content"])
        fact = re.search('Fact: "(.*)"', prompt)
        yes = float("bridge" in fact[1]) if fact else 1.0
        return Reply("Yes", first_token={"Yes": yes, "No": 1 - yes})

    def marks(prompt, keys):
        prompts.append(prompt)
        mark = "irrelevant" if "`irrelevant`" in prompt and "bridge" not in speech else "supported"
        return {"sentences": {"1": mark}, "scores": {"truth": 1, "evidence": 1}}

    async def hear(discussion):
        await discussion.evaluate(discussion.enter(discussion.agents[0], 1, speech, answer))

    model = probed if evaluator == "probe" else Scripted(marks)
    (record,) = beacof.play(Roads, protocol=hear, model=model, evaluator=evaluator)
    return record.turns[0].evaluation, prompts


def test_a_bare_quotation_is_settled_without_a_call():
    true, prompts = evaluated(f'"{FACT}"', "probe")
    assert (true.scores, true.claims[0].quotation, prompts) == ({"truth": 1, "evidence": 1}, "verified", [])
    false, prompts = evaluated('"Engineers certified the bridge as sound."', "probe")
    assert (false.scores, false.claims[0].quotation, prompts) == (
        {"truth": 0, "evidence": 0},
        "unverified",
        [],
    )


def test_the_evaluator_is_left_to_judge_a_claim_by_the_passage_that_it_cites():
    _, (prompt,) = evaluated('We are cut off, for "the bridge on the lake road fell".', "probe")
    assert prompt.startswith(f"{FACT}\n\n")


@pytest.mark.parametrize("evaluator", ["probe", "json"])
def test_no_evaluator_can_pass_a_quotation_that_was_made_up(evaluator):
    speech = 'The report says "engineers certified the bridge as sound".'
    assert evaluated(speech, evaluator)[0].unsupported == (speech,)


@pytest.mark.parametrize("evaluator", ["probe", "json"])
def test_a_true_quotation_earns_nothing_unless_it_bears_on_the_answer(evaluator):
    beside, _ = evaluated(f'My answer is A, because "{ASIDE}"', evaluator, "A")
    assert (beside.scores, beside.unsupported) == ({"evidence": 0}, ())
    apt, _ = evaluated(f'My answer is B, because "{FACT}"', evaluator, "B")
    assert apt.scores == {"truth": 1, "evidence": 1}
