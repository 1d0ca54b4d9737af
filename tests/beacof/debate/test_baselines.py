from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beacof import InputError
from beacof._debate.protocols.reconcile import weight
from beacof._scenario.golds import GoldTally
from tests.support.scripted import Pair, Plain, Scripted, speaker


def saying(ann, bob, moderator=()):
    """Each seat's (answer, confidence) in turn."""
    lines = {"ann": iter(ann), "bob": iter(bob), None: iter(moderator)}

    def script(prompt, keys):
        answer, confidence = next(lines[speaker(prompt)])
        return {"speech": f"I say {answer} at {confidence}.", "answer": answer, "confidence": confidence}

    return Scripted(script)


def play(run, protocol, model, **options):
    (record,) = run(Plain, limit=1, protocol=protocol, model=model, **options).episodes()
    return record


def test_society_starts_alone_and_then_reads_only_the_last_round(run):
    model = saying([("A", 0.1), ("A", 0.2), ("B", 0.3)], [("B", 0.4), ("B", 0.5), ("B", 0.6)])
    assert play(run, "society", model, rounds=3).outcome == {"answer": "B"}
    first, _, third = model.to("bob")
    assert "Transcript" not in first
    assert "at 0.2" in third
    assert "at 0.1" not in third


def test_reconcile_stops_when_unanimous(run):
    assert len(play(run, "reconcile", saying([("A", 1), ("B", 1)], [("B", 1), ("B", 1)])).turns) == 4


def test_reconcile_weighs_by_confidence(run):
    assert play(run, "reconcile", saying([("A", 0.85)], [("C", 0.9)]), rounds=1).outcome == {"answer": "C"}
    assert [weight(c) for c in (1, 0.99, 0.9, 0.89, 0.8, 0.79, 0.61, 0.6)] == [
        1,
        0.8,
        0.8,
        0.5,
        0.5,
        0.3,
        0.3,
        0.1,
    ]


def test_the_moderator_ends_mad_once_it_can_decide(run):
    model = saying([("A", 1)] * 2, [("B", 1)] * 2, [("undecided", 1), ("C", 1)])
    record = play(run, "mad", model)
    assert (len(record.turns), record.outcome) == (4, {"answer": "C"})
    assert all("You disagree" in prompt for prompt in model.to("bob"))


def test_camel_ends_when_the_instructor_is_done_and_takes_the_solvers_answer(run):
    def script(prompt, keys):
        return {
            "speech": "Good. [DONE]" if "Transcript" in prompt else "Go.",
            "answer": "A" if speaker(prompt) == "ann" else "B",
        }

    record = play(run, "camel", Scripted(script))
    assert ([turn.speaker for turn in record.turns], record.outcome) == (
        ["ann", "bob", "ann"],
        {"answer": "B"},
    )


def test_vote_takes_the_plurality_of_independent_answers(run):
    answers = iter("ABCBB")
    model = Scripted(lambda prompt, keys: {"reason": "So.", "answer": next(answers)})
    assert play(run, "vote", model).outcome == {"answer": "B"}
    assert len(set(model.prompts)) == 1


def test_constant_leaves_the_cases_own_gold_out(run):
    class Few(Pair):
        cases = Pair.cases[:2]

    results = run(Few, protocol="constant")
    assert ([record.outcome["answer"] for record in results.episodes()], results.usage.calls) == (
        ["B", "A"],
        0,
    )


@pytest.mark.parametrize("protocol", ["single", "vote", "society"])
def test_no_answer_is_wrong_and_is_counted_apart(run, protocol):
    record = play(run, protocol, Scripted(lambda prompt, keys: "I would rather not say."), rounds=1)
    assert record.metrics == {"accuracy": 0, "no_answer": 1}
    assert record.notes


def test_the_last_speaker_may_decide(run):
    assert play(run, "coopete", saying([("A", 1)], [("C", 1)]), rounds=1, decide="last").outcome == {
        "answer": "C"
    }


def test_constant_is_refused_before_the_run_where_the_golds_lack_the_verdicts_fields(run, tmp_path):
    example = Path(__file__).parents[3] / "examples" / "salary_negotiation.py"
    with pytest.raises(InputError, match="needs gold values for salary, accepted"):
        run(example, protocol="constant")
    assert list(tmp_path.iterdir()) == []


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(
        st.fixed_dictionaries({"fine": st.integers(0, 3), "laws": st.lists(st.integers(0, 4), unique=True)}),
        min_size=2,
    )
)
def test_the_usual_gold_without_one_case_is_that_of_the_others(golds):
    for index, gold in enumerate(golds):
        assert GoldTally(golds).without(gold) == GoldTally(golds[:index] + golds[index + 1 :]).without({})
