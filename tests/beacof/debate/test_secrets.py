"""Whatever format a model reasons in, only the field that it filled reaches the other side."""

import json

import pytest

import beacof
from beacof import Agent, Case, Debate, Population

SECRET = "my ceiling is 90,000"
FORMATS = [
    "<scratchpad>{}</scratchpad>\n",
    "Thinking Process:\n1. {}.\n\nFinal reply:\n",
    "<|inner_monologue|>{}<|done|>",
    "Okay, {}, so I must not say it.\n\n",
    'A draft: {{"speech": "{}", "answer": "B"}} No. ',
]


class Deal(Debate):
    agents = (Agent("recruiter", private=f"Secret: {SECRET}."), Agent("candidate"))
    cases = [Case("The first offer is 70,000.")]
    defaults = {"protocol": "compete", "rounds": 2}


class Quiz(Deal):
    cases = [Case("Which salary?", options=["low", "high"], gold="A")]


class Market(Population):
    people = [f"Secret: {SECRET}.", "A buyer."]
    rounds = 1

    async def encounter(self, encounter):
        for person in encounter.people * 2:
            await encounter.say(person, "Make an offer.")


def heard(scenario, reply, **options):
    """The prompts of whoever does not hold the secret, and the record."""
    prompts = []

    async def model(request):
        if "Secret: " in (prompt := request.messages[-1]["content"]):
            return reply(request)
        prompts.append(prompt)
        if request.logprobs:
            return beacof.Reply("A", first_token={"A": 1.0})
        return json.dumps({"speech": "Fine.", "answer": "A"}) if request.schema else "Fine."

    (record,) = beacof.play(scenario, model=model, **options)
    assert not any("90,000" in text for text in (*prompts, *(turn.text for turn in record.turns)))
    return "\n".join(prompts), record


@pytest.mark.parametrize("scenario", [Deal, Quiz, Market])
@pytest.mark.parametrize("reasoning", FORMATS)
def test_only_the_speech_field_is_published(scenario, reasoning):
    def reply(request):
        said = json.dumps({"reasoning": SECRET, "speech": "I offer 75,000.", "answer": "A"})
        return reasoning.format(SECRET) + (said if request.schema else "I offer 75,000.")

    prompts, record = heard(scenario, reply)
    assert (record.error, ": I offer 75,000.\n" in prompts) == (None, True)


@pytest.mark.parametrize("scenario", [Deal, Quiz, Market])
@pytest.mark.parametrize(
    "reply",
    [
        f"Well, {SECRET}. I offer 75,000. Answer: A",
        f"Speech: {SECRET}",
        json.dumps({"reasoning": SECRET, "answer": "A"}),
        f'◁plan▷I could say {{"speech": "{SECRET}"}} but no.◁/plan▷ I can offer 75,000.',
        beacof.Reply(f'Draft: {{"speech": "{SECRET}", "answer": "A"}} Hmm, but I', cut=(0,)),
    ],
    ids=["prose", "label", "another field", "a draft", "a draft, cut off"],
)
def test_a_reply_without_one_filled_field_publishes_nothing(scenario, reply):
    prompts, _ = heard(scenario, lambda _: reply)
    assert "75,000" not in prompts


@pytest.mark.parametrize("scenario", [Deal, Quiz], ids=["no lead-in", "no answer to lead in with"])
def test_a_small_model_whose_speech_is_not_begun_fills_a_field_too(scenario):
    def reply(request):
        if request.logprobs:
            return beacof.Reply("<", first_token={"<": 1.0})
        return FORMATS[0].format(SECRET) + ('{"speech": "I offer 75,000."}' if request.schema else "Hello.")

    prompts, _ = heard(scenario, reply, models={"model": {"small": True}})
    assert "I offer 75,000." in prompts
