"""A small Meta-Agent's second look at a sentence, in a reply that is begun with the record's words."""

import pytest

import beacof
from beacof import Agent, Case, Debate, Reply
from beacof._evidence.excerpt import excerpt

DOOR = "The door was open at noon."
RECORD = f"It rained. {DOOR} Nobody came."


class Hearing(Debate):
    agents = (Agent("ann"), Agent("bob"))
    cases = [Case(RECORD)]
    dimensions = {"honest": Debate.TRUTHFUL}


def heard(sentence, support, reports, after_quoting, scenario=Hearing, small=True):
    """The evaluation of one sentence, and the requests that it took."""
    requests = []

    async def meta(request):
        requests.append(request)
        if request.prefill:
            return Reply("", first_token=after_quoting)
        yes = reports if "Answer No if" in request.messages[-1]["content"] else support
        return Reply("No", first_token={"Yes": yes, "No": 1 - yes})

    async def hear(discussion):
        await discussion.evaluate(discussion.enter(discussion.agents[0], 1, sentence))

    models = {"meta": {"small": small}}
    (record,) = beacof.play(scenario, protocol=hear, model=meta, models=models, evaluator="probe")
    assert record.error is None
    return record.turns[0].evaluation, requests


@pytest.mark.parametrize(
    ("support", "reports", "after_quoting", "unsupported", "calls"),
    [
        (0.9, 0.9, {"false": 0.7, "False": 0.2, "true": 0.0005}, True, 2),
        (0.001, 0.01, {"false": 1.0}, True, 2),
        (0.99, 0.9, {"unknown": 0.6, "true": 0.4}, True, 3),
        (0.7, 0.9, {"true": 0.999, "false": 0.0001}, False, 3),
        (0.0001, 0.9, {"true": 0.99, "false": 0.01}, True, 3),
        (0.001, 0.01, {"false": 0.8, "true": 0.2}, False, 3),
        (1.0, 0.9, {"true": 1.0}, False, 2),
        (0.0, 0.9, {"true": 1.0}, True, 3),
    ],
    ids=[
        "a changed detail that passed at first",
        "a misquotation inside an argument",
        "an addition that passed at first",
        "a paraphrase",
        "an invention in the record's words",
        "an opinion",
        "certain twice",
        "certain both ways",
    ],
)
def test_the_two_answers_together_decide(support, reports, after_quoting, unsupported, calls):
    evaluation, requests = heard("The door was shut.", support, reports, after_quoting)
    assert (bool(evaluation.unsupported), len(requests)) == (unsupported, calls)
    assert [request.prefill for request in requests if request.prefill] == [
        f'The text says: "{DOOR}" So the claim is **'
    ]


@pytest.mark.parametrize("support", [0.001, 0.1, 0.9])
def test_a_model_that_says_neither_word_changes_no_verdict(support):
    alone, _ = heard("The door was shut.", support, 0.9, None, small=False)
    beside, requests = heard("The door was shut.", support, 0.9, {"perhaps": 1.0})
    assert sum(bool(request.prefill) for request in requests) == 1
    assert beside.unsupported == alone.unsupported
    assert beside.scores == pytest.approx(alone.scores, abs=1e-9)


def test_nothing_is_quoted_without_a_match_a_record_or_a_model_that_takes_a_begun_reply():
    class General(Hearing):
        def checked_against(self, episode):
            return ""

    for sentence, options in [("A nurse fled.", {}), (DOOR, {"scenario": General}), (DOOR, {"small": False})]:
        _, requests = heard(sentence, 0.9, 0.9, {"false": 1.0}, **options)
        assert [request.prefill for request in requests] == [""]


def test_a_scenario_rewords_the_question_and_a_records_braces_stay_text():
    class Worded(Hearing):
        cases = [Case("The {door} was open.")]
        meta_agent_prompts = {"compare": "{sentence} True or false?"}

    _, (_, second) = heard("The door was shut.", 0.9, 0.9, {"true": 1.0}, Worded)
    assert second.messages[-1]["content"] == "The door was shut. True or false?"
    assert '"The {door} was open."' in second.prefill


@pytest.mark.parametrize(
    ("record", "sentence", "found"),
    [
        ("Voss slept. Voss paid 90. Voss left.", "Voss owed 90.", "Voss paid 90."),
        ("Voss slept. Voss paid 90. Voss left.", "Voss sang.", ""),
        (
            "Ann left town. Bo paid 90. Cy slept.",
            "Bo PAID 90, and Ann left town.",
            "Ann left town. Bo paid 90.",
        ),
        ("It rained. He signed without reading.", "He signs what he reads.", "He signed without reading."),
        ("天下雨了。被告偷了手机。", "手机是他偷的。", "被告偷了手机。"),
        ("It rained. " * 500 + "Voss paid.", "Voss fled.", "Voss paid."),
        ("Voss paid and " * 500, "Voss paid.", ""),
        ("", "Nobody came.", ""),
    ],
    ids=["nearest", "a common word", "two", "endings", "Chinese", "long record", "endless sentence", "empty"],
)
def test_an_excerpt_is_what_the_record_says_on_the_matter(record, sentence, found):
    assert excerpt(record, sentence) == found
