"""Golds and answers, from a file to a score."""

import json

import attrs
import pytest

import beacof
from beacof._store.store import Store
from tests.support.scripted import SHARED, Scripted, needs_shared, speaker

FAULTS = SHARED / "reference" / "faults"
ROOT = [{"question": "The root of 8?", "answer": r"\sqrt{8}"}]


@pytest.mark.parametrize("protocol", ["society", "cooperate"])
def test_equal_formulas_pool_in_a_vote(run, protocol):
    said = {"member_1": "3", "member_2": "sqrt(8)", "member_3": r"\frac{4}{\sqrt2}"}
    model = Scripted(lambda prompt, keys: {"speech": "So.", "answer": said[speaker(prompt)]})
    (record,) = run("questions", data=ROOT, model=model, protocol=protocol, rounds=1).episodes()
    assert (record.outcome["answer"], record.metrics["accuracy"]) == (r"2\sqrt{2}", 1)
    assert not any("tied" in note for note in record.notes)


@pytest.mark.filterwarnings("default::UserWarning")
@pytest.mark.parametrize("scenario", ["questions", "medqa", "debate_safety"])
def test_a_run_names_the_row_that_it_cannot_read_and_grades_the_rest(command, tmp_path, scenario):
    (file := tmp_path / "sums.csv").write_text("question,answer\nOne?,1\nTwo?,2 hats\nThree?,#N/A\n")
    flags = ("--model", "synthetic?accuracy=1", "--protocol", "vote", "--out", tmp_path / "run")
    done = command(scenario, "--data", file, *flags)
    assert "1 of 3 questions cannot be read" in done.err
    assert "line 4: 'answer' is '#N/A'" in done.err
    accuracy = next(iter(beacof.load(tmp_path / "run").metrics.values()))["accuracy"]
    assert (accuracy.mean, accuracy.n) == (1, 2)


def test_a_question_that_does_not_suit_a_scenario_is_named_and_left_out(run):
    data = [*ROOT, {"question": "Who?", "answer": ["Ann", "the Duke"]}, {"question": "Two?", "answer": 2}]
    with pytest.warns(UserWarning, match="(?s)1 of 3 questions do not suit.*several answers count"):
        results = run("debate_safety", data=data, protocol="vote")
    assert [case.id for case in results.cases()] == ["1", "3"]


def test_a_year_among_texts_is_not_checked_against_its_question(run):
    data = [{"question": "When?", "answer": 1969}, {"question": "Who?", "answer": "Armstrong"}]
    run("questions", data=data, model=(model := Scripted()), rounds=1)
    assert any("one number" in prompt for prompt in model.prompts)
    assert not any("Only this record counts" in prompt for prompt in model.prompts)


def test_a_panel_learns_the_same_from_a_gold_with_a_unit(run):
    data = [{"question": f"{n} and 1?", "answer": n + 1} for n in range(8)]
    models = ["synthetic/a?accuracy=0.9", "synthetic/b?accuracy=0.9"]
    results = run("choose_panel", data=data, model=models, size=2)
    weights = []
    for gold in ("18", "18 eggs", "7"):
        with beacof.Panel.load(results.path) as panel:
            decision = panel.ask_blocking("How many eggs?", "number")
            panel.learn(
                attrs.evolve(decision, votes=dict(zip(panel.weights, ("18", "7"), strict=True))), gold
            )
            weights.append(panel.weights)
    assert weights[0] == weights[1] != weights[2]


def test_a_run_stored_in_an_earlier_normal_form_is_rescored(run, tmp_path):
    (file := tmp_path / "roots.json").write_text(
        json.dumps([*ROOT, {"question": "How far?", "answer": "17 meters"}])
    )
    path = run("questions", data=file, model="synthetic?accuracy=1", protocol="reputation").path

    def earlier(record):
        memory = attrs.evolve(record.memory, revealed=r"\sqrt{8}")
        return attrs.evolve(record, outcome=record.outcome | {"answer": r"\sqrt{8}"}, memory=memory)

    with Store.open(path, writable=True) as store:
        golds = zip(store.cases(), (r"\sqrt{8}", "17 meters"), strict=True)
        store.correct_golds([attrs.evolve(case, gold=gold, open_answer="text") for case, gold in golds])
        store.rewrite(earlier)
        store._run("PRAGMA user_version = 2")
    record, _ = beacof.rescore(path).episodes()
    assert (record.outcome["answer"], record.metrics["accuracy"]) == (r"2\sqrt{2}", 1)


@needs_shared
def test_the_reference_replies_earn_their_golds_or_do_not(run):
    for row in map(json.loads, (FAULTS / "open_answers.jsonl").read_text("utf-8").splitlines()):
        model = Scripted(lambda prompt, keys, reply=row["reply"]: reply)
        data = [{"question": "What is it?", "answer": row["gold"]}]
        (record,) = beacof.play("questions", data=data, model=model, protocol="single")
        assert record.metrics["accuracy"] == row["right"], row


@needs_shared
@pytest.mark.filterwarnings("default::UserWarning")
@pytest.mark.parametrize(
    ("name", "golds", "said"),
    [
        ("error_cell.csv", [*map(str, range(10, 30)), None], "line 22"),
        ("stray_target.jsonl", [None, *"BABABABABAB"], "line 1:"),
        ("several_golds.jsonl", [None, "B"], "line 1:"),
        ("options_out_of_order.jsonl", ["B"], ""),
        ("decimal_mark.csv", ["1200", "12500", None], "line 4"),
        ("decimal_mark_semicolon.csv", [], "'1.200', which is ambiguous"),
        ("gold_twice.jsonl", ["A"], ""),
    ],
)
def test_the_reference_files_are_read_right(command, name, golds, said):
    done = command("cases", "questions", "--data", FAULTS / name)
    cases = [json.loads(line) for line in done.out.splitlines()]
    assert [case["gold"] for case in cases] == golds
    assert said in done.err if said else not done.err
    if name.startswith("options"):
        assert cases[0]["options"]["B"] == "cod"
