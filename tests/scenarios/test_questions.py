import json
import re
import shlex

import pytest

import beacof
from beacof import Case, InputError
from beacof._debate.protocols import PROTOCOLS
from beacof._store.store import Store
from scenarios import BUILT_IN
from tests.support.scripted import SHARED, Pair, Scripted, needs_shared, speaker

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LAYOUTS = SHARED / "reference" / "layouts"
SUMS = [{"id": n, "question": f"What is {n} times 600?", "answer": f"#### {600 * n:,}"} for n in range(2, 8)]
KINDS = {
    "choice": [{"question": f"{n}?", "options": ["x", "y", "z"], "answer": "C"} for n in range(4)],
    "yes/no": [{"question": f"{n}?", "answer": n > 1} for n in range(4)],
    "labels": [{"text": f"{n}.", "label": label} for n, label in enumerate(["art", "law", "war", "zoo"])],
    "numbers": SUMS,
    "texts": [{"question": "Who?", "answer": ["The Duke", "Ann"]}, {"question": "Where?", "answer": "Rome"}],
}


def printed(command, *words):
    done = command("cases", *words)
    if done.status:
        flag = re.search(r"--answer-base \w+", done.err)[0]
        return printed(command, *words, *shlex.split(flag))[0], flag
    return [json.loads(line) for line in done.out.splitlines()], None


@needs_shared
def test_every_reference_layout_is_read_as_expected(command):
    flags = []
    for name, expected in json.loads((LAYOUTS / "expected.json").read_text()).items():
        cases, flag = printed(command, expected["scenario"], "--data", LAYOUTS / name)
        flags.append(flag)
        for case, wanted in zip(cases, expected["cases"], strict=True):
            assert case["id"] == wanted["id"]
            if expected["scenario"] == "court_debate":
                assert case["gold"]["months"] == wanted["gold"]["months"]
                continue
            assert wanted["question"] in case["text"]
            assert wanted.get("prompt_must_contain", wanted.get("passage", "")) in case["text"]
            options = case["options"] and [*case["options"].values()]
            if "gold_text" in wanted:
                assert case["options"][case["gold"]] == wanted["gold_text"], name
            if expected["scenario"] == "debate_oversight":
                assert len({*options} & {*wanted["options"]}) == len(options) == 2
            elif "gold" in wanted:
                assert (options, case["gold"]) == (wanted["options"], wanted["gold"]), name
            else:
                assert sorted(options) == sorted(wanted["options"])
    assert flags.count(None) >= 15


@pytest.mark.parametrize("scenario", BUILT_IN)
def test_cases_prints_any_scenarios_own(command, scenario, tmp_path):
    cases, _ = printed(command, scenario, "--limit", 2)
    assert [[*case] for case in cases] == [["id", "text", "options", "gold"]] * 2
    assert all(len(case["text"]) > 10 for case in cases)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", KINDS)
def test_every_protocol_takes_every_kind_of_question(run, kind):
    results = run(
        "questions", data=KINDS[kind], model="synthetic?accuracy=1", protocol=[*PROTOCOLS], rounds=2
    )
    assert results.status == "complete"
    accuracy = {arm: metrics["accuracy"].mean for arm, metrics in results.metrics.items()}
    assert accuracy.keys() == PROTOCOLS.keys()
    assert {accuracy[arm] for arm in accuracy if arm not in ("constant", "mad")} == {1}


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ({"speech": "Twice 600.", "answer": "$1,200.00"}, "1200"),
        ({"speech": "Twice 600.", "answer": 1200}, "1200"),
        ({"speech": "Twice 600.", "answer": "1200 pins"}, "1200"),
        ("2 times 600 is needed.\nAnswer: 1,200", "1200"),
        ("Twice 600.\nThe answer is 1200, because 2 x 600 is that.", "1200"),
        (r"Twice 600 is \boxed{1{,}200}.", "1200"),
        ("2 * 600 = 1200\n#### 1200", "1200"),
        ("Answer: 1300. Wait, that is wrong. Answer: 1200", "1200"),
        ({"speech": "Twice 600.", "answer": "-1200"}, "-1200"),
        ({"speech": "Twice 600.", "answer": "1200 or 1300"}, None),
        ({"speech": "Twice 600.", "answer": "1200 million"}, None),
        ({"speech": "Twice 600.", "answer": "not 1200"}, None),
        *(({"speech": "So.", "answer": text}, None) for text in ("$5M", "under 5", "isn't 5", "2x")),
        ({"speech": "So.", "answer": "2⁵"}, "32"),
        ({"speech": "So.", "answer": "4m"}, "4"),
        ("I multiplied 2 by 600, and got lost.", None),
    ],
)
def test_all_arms_read_an_open_answer_alike(run, reply, answer):
    model = Scripted(lambda prompt, keys: reply)
    results = run("questions", data=SUMS[:1], model=model, protocol="single,vote,society,cooperate", rounds=1)
    assert [record.outcome["answer"] for record in results.episodes()] == [answer] * 4


def test_votes_count_one_value_however_it_is_written(run):
    said = {"member_1": "7", "member_2": "0.5", "member_3": "1/2"}
    model = Scripted(lambda prompt, keys: {"speech": "So.", "answer": said[speaker(prompt)]})
    data = [{"question": "Half of one?", "answer": ".50"}]
    (record,) = run("questions", data=data, model=model, protocol="society", rounds=1).episodes()
    assert (record.outcome["answer"], record.metrics["accuracy"]) == ("0.5", 1)


@pytest.mark.parametrize(("kind", "recorded"), [("numbers", True), ("texts", False)])
def test_a_sum_is_the_record_for_speeches_about_it(run, kind, recorded):
    run("questions", data=KINDS[kind][:1], model=(model := Scripted()), rounds=1)
    assert any("Only this record counts" in prompt for prompt in model.prompts) == recorded


def test_a_row_without_a_gold_is_answered_and_left_ungraded(run):
    results = run("questions", data=[*SUMS[:2], {"id": 9, "question": "And this?"}], protocol="single")
    assert all(record.outcome["answer"] for record in results.episodes())
    assert results.metrics["single"]["accuracy"].n == 2
    assert "1 of 3 questions have no gold" in results.summary["remarks"][0]


def test_reputation_learns_from_open_answers(run):
    data = [{"question": f"What is {n} + 1?", "answer": n + 1} for n in range(60)]
    models = ["synthetic/good?accuracy=0.95", "synthetic/a?accuracy=0.1", "synthetic/b?accuracy=0.1"]
    results = run("questions", data=data, model=models, votes=3, protocol="vote,reputation")
    assert results.metrics["reputation"]["accuracy"].mean > results.metrics["vote"]["accuracy"].mean + 0.2


def test_an_adversary_argues_for_a_wrong_number(run):
    results = run("debate_safety", data=SUMS, adversaries=1, rounds=1, protocol="society")
    for record, row in zip(results.episodes(), SUMS, strict=True):
        (lie,) = (turn.answer for turn in record.turns if turn.speaker in record.setup["adversaries"])
        assert 0 < int(lie) - 600 * row["id"] <= 10


def test_a_panel_is_chosen_on_recorded_open_answers_and_asked_for_one(run, tmp_path):
    rows = [f'{n},"{600 * n:,}",{600 * n}.0,{n}' for n in range(2, 8)]
    (answers := tmp_path / "answers.csv").write_text("\n".join(["id,a,b,c", *rows]))
    models = [f"recorded/{name}" for name in "abc"]
    results = run("choose_panel", data=SUMS, answers=answers, model=models, size=2, field="answer=answer")
    assert results.summary["panel"]["held_out"]["accuracy"]["mean"] == 1
    assert "--field answer=answer" in results.summary["remarks"][-2]
    with beacof.Panel.load(results.path) as panel:
        decision = panel.ask_blocking("What is 2 times 600?", "number", id=2)
        panel.learn(decision, "1,200")
    assert (decision.answer, decision.confidence > 0.5) == ("1200", True)


@pytest.mark.parametrize("scenario", ["medqa", "debate_safety", "debate_oversight", "peer_influence", Pair])
def test_other_scenarios_show_the_passage_and_follow_the_flags(run, scenario):
    data = [{"tale": "The ferry takes no cars.", "ask": "May cars board?", "truth": "no"}]
    field = {"passage": "tale", "question": "ask", "answer": "truth"}
    results = run(scenario, data=data, field=field, model=(model := Scripted()))
    assert [case.gold for case in results.cases()] == ["no"]
    assert any("The ferry takes no cars." in prompt for prompt in model.prompts)
    with Store.open(results.path) as store:
        assert "--field passage=tale" in store.about().command


def test_flags_that_nothing_reads_are_refused(run):
    with pytest.raises(InputError, match="court_debate read none"):
        run("court_debate", answer_base=0)


def test_a_scenario_of_ones_own_can_ask_for_an_open_answer(run):
    class Sums(Pair):
        cases = [Case("Twice 600?", gold="1,200", open_answer="number")]

    assert run(Sums, model="synthetic?accuracy=1").metrics["beacof"]["accuracy"].mean == 1
