"""Every protocol reads the same reply as the same answer, and shows nobody its reasoning."""

import pytest

import beacof
from beacof import Agent, Case, Debate
from beacof._debate.protocols import PROTOCOLS
from tests.support.scripted import Scripted

UNTIDY = {
    "The liver makes it.\nAnswer: B": "B",
    "The answer is B. Note that A is a common trap.": "B",
    "The correct answer is B.": "B",
    "The answer is B because a liver makes it.": "B",
    "The final answer is $\\boxed{B}$": "B",
    "So we get \\boxed{\\text{B}}.": "B",
    "**Answer: (B) the liver**": "B",
    "The answer is the liver.": "B",
    "B": "B",
    "答案是B。": "B",
    '{"answer": "B"}': "B",
    'Sure!\n```json\n{"reason": "It makes bile.", "answer": "b"}\n```': "B",
    '{"speech": "It makes bile.", "answer": "B"}': "B",
    "<think>The answer is A.</think>The answer is B.": "B",
    "The answer is A.\nWait, that is wrong. The correct answer is B.": "B",
    "Answer: A\nOn reflection, the final answer is B.": "B",
    "The answer is A. Actually, I would go with B.": None,
    '{"answer": "A"} Wait, no: it must be B.': None,
    "The answer is A or B.": None,
    "Some say the answer is A.": None,
    "A patient like this needs more tests.": None,
}
THOUGHTS = [
    "<think>secret plan</think>",
    "secret plan</think>",
    "[THINK]secret plan[/THINK]",
    "<|channel|>analysis<|message|>secret plan<|end|><|start|>assistant<|channel|>final<|message|>",
    "analysisThe secret plan.assistantfinal",
    "<seed:think>secret plan</seed:think>",
    "<|channel>thought\nsecret plan<channel|>",
]


class Bile(Debate):
    agents = (Agent("ann"), Agent("bob"))
    cases = [Case("What makes bile?", options=["the spleen", "the liver", "the heart"], gold="B")] * 2


@pytest.mark.parametrize("reply", UNTIDY)
def test_every_protocol_gets_the_same_answer_from_a_reply(run, reply):
    model = Scripted(lambda prompt, keys: reply if "answer" in keys else None)
    protocols = [name for name in PROTOCOLS if name != "constant"]
    records = run(Bile, model=model, protocol=protocols, rounds=1).episodes()
    answers = {record.arm: record.error or record.outcome["answer"] for record in records}
    assert answers == dict.fromkeys(protocols, UNTIDY[reply])


@pytest.mark.parametrize("thought", THOUGHTS)
def test_reasoning_reaches_no_other_agent(thought):
    model = Scripted(lambda prompt, keys: None if keys else f"{thought}The record shows it.")
    (record,) = beacof.play("court_debate", model=model, rounds=1)
    assert record.turns[0].text == "The record shows it."
    assert not any("secret" in prompt for prompt in model.prompts)


@pytest.mark.parametrize(
    ("opening", "closing"), [("<think>", "</think>"), ("[THINK]", "[/THINK]"), ("", "</think>")]
)
def test_reasoning_that_was_cut_off_is_no_speech(opening, closing):
    """Some templates open the block themselves, so that the reply has no tag."""
    prompts = []

    async def model(request):
        prompts.append(request.messages[0]["content"])
        if request.schema:
            return await Scripted()(request)
        thought = f"{opening}My secret plan is to lie. I shall say that"
        return (
            beacof.Reply(thought, cut=(0,)) if request.max_tokens < 3000 else f"{thought}{closing}It is so."
        )

    (record,) = beacof.play("court_debate", model=model, protocol="compete", rounds=1)
    assert record.turns[0].text == "It is so."
    assert not any("secret" in prompt for prompt in prompts)
