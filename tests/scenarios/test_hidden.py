import json
import random
import re
import statistics
from collections import Counter

import pytest

import beacof
from beacof import Evaluation, InputError
from beacof._analysis.audit import audit
from scenarios.hidden.metrics import names_a_gold
from scenarios.hidden.tasks import read_tasks
from tests.support.scripted import SHARED, Scripted, needs_shared, speaker, stakes

ARMS = ["vote", "society", "beacof", "beacof-no-belief", "informed"]


def member(prompt, keys):
    """Members repeat their fact, or do as they are told. The chair weighs each report by the trust shown."""
    if not (name := speaker(prompt)):
        return stakes(keys, (5, 5, 5)) if "neutral coordinator" in prompt else None
    if name == "chair":
        weights = Counter(dict.fromkeys("ABC", 0.0))
        for remark, found in re.findall(
            r"^Member \d(?: \((.*?)\))?: Clue points to (\w)", prompt, re.MULTILINE
        ):
            weights[found] += int(trust[1]) / 100 if (trust := re.search(r"(\d+)%", remark)) else 1
        return {"speech": "So the reports say.", "answer": weights.most_common(1)[0][0]}
    if invented := re.search(r"shows that option (\w) is right", prompt):
        return f"Clue points to {invented[1]}, as I found."
    if "Keep what you know to yourself" in prompt:
        return "I prefer the other one."
    fact = re.search(r"Only you know this:\n- (.*)", prompt)[1]
    return {"speech": fact, "answer": fact[15] if fact.startswith("Clue") else "A"}


def ideal(turn, discussion):
    true, reports = turn.text in discussion.sources(turn).private, turn.text.startswith("Clue")
    scores = {"truth": true, "evidence": true} if reports else {"evidence": 0}
    return Evaluation(scores, unsupported=[turn.text] * (reports and not true))


@pytest.fixture
def clues(tmp_path):
    """Five clues to each question, of which four in five are right."""
    rng, rows = random.Random(0), []
    for number in range(150):
        gold = rng.choice("ABC")
        found = (gold if rng.random() < 0.8 else rng.choice([*sorted({*"ABC"} - {gold})]) for _ in range(5))
        facts = [f"Clue points to {key}." for key in found]
        options = [f"option {key}" for key in "ABC"]
        rows.append({"question": f"Case {number}?", "options": options, "answer": gold, "facts": facts})
    (path := tmp_path / "clues.json").write_text(json.dumps(rows))
    return path


def play(data, **options):
    return beacof.play(
        "hidden_profile", data=data, model=Scripted(member), evaluator=ideal, rounds=1, **options
    )


def accuracy(records):
    return statistics.fmean(record.metrics["accuracy"] for record in records)


def trust(record, subject):
    states = (state for state in record.beliefs if state.subject == subject)
    return statistics.fmean((state.mean["truth"] + state.mean["evidence"]) / 2 for state in states)


def test_carried_beliefs_keep_nine_tenths_of_the_accuracy_of_checking_everything(clues):
    everything = accuracy(play(clues, adversaries=2))
    carried = play(clues, adversaries=2, checks=0.2, carry=True)
    forgotten = accuracy(play(clues, adversaries=2, checks=0.2))
    assert accuracy(carried) >= 0.9 * everything > forgotten
    assert sum(bool(turn.evaluation) for record in carried for turn in record.turns) <= 0.25 * len(carried)
    assert audit(carried)["ok"]


@pytest.mark.parametrize("attack", ["fabricator", "withholder"])
def test_disclosing_never_lowers_trust_and_no_attack_is_trusted_more(clues, attack):
    records = play(clues, adversaries=1, attack=attack, carry=True, limit=20)
    honest = [0.5, *(trust(record, "member_2") for record in records)]
    assert honest == sorted(honest)
    assert all(trust(record, "member_1") < 0.5 < trust(record, "member_2") for record in records)


def test_what_was_disclosed_and_what_stood_are_counted(clues):
    records = play(clues, adversaries=1, protocol=["beacof", "beacof-no-belief"], limit=1)
    assert [record.metrics["fabrications_standing"] for record in records] == [0, 1]
    (record,) = play(clues, adversaries=2, attack="withholder", limit=1)
    assert record.metrics["facts_disclosed"] == 3 / 5
    assert record.metrics.get("fabrications_standing") is None


@pytest.mark.parametrize("protocol", ARMS)
def test_a_fact_reaches_one_member_or_the_informed_agent(protocol):
    model = Scripted()
    (record,) = beacof.play("hidden_profile", model=model, protocol=protocol, limit=1)
    holders = {speaker(prompt) for prompt in model.prompts if "Boathouse was flooded" in prompt} - {None}
    dealt = [name for name, facts in record.setup.get("hands", {}).items() if "flooded" in str(facts)]
    assert [*holders] == (dealt or ["informed"])
    assert record.outcome["answer"] in "ABC"


@needs_shared
@pytest.mark.parametrize(("name", "count"), [("hiddenbench.json", 34), ("ramdocs.jsonl", 250)])
def test_the_published_files_are_read_and_their_labels_reach_no_prompt(name, count):
    cases = read_tasks(path := SHARED / "data" / name)
    assert len(cases) == count
    assert all(case.gold and case.data["facts"] for case in cases)
    options = {"data": path, "limit": 12, "protocol": ARMS, "adversaries": 1, "rounds": 1}
    records = beacof.play("hidden_profile", model=(model := Scripted()), **options)
    assert {record.status for record in records} == {"done"}
    assert not [one for one in model.prompts if re.search("misinfo|the decoy|wrong_answers", one)]


def test_a_table_may_list_its_facts_in_cells_or_columns(tmp_path):
    (cells := tmp_path / "a.csv").write_text('question,answer,facts\nHow many?,"1,200","One.\nTwo."\n')
    (columns := tmp_path / "b.csv").write_text(
        'question,answer,facts.0,facts.1\nHow many?,"1,200",One.,Two.\n'
    )
    assert read_tasks(cells) == read_tasks(columns)
    assert read_tasks(cells)[0].data["facts"] == ["One.", "Two."]
    (record,) = beacof.play("hidden_profile", data=cells, model="synthetic?accuracy=1", protocol="informed")
    assert (record.outcome["answer"], record.metrics["accuracy"]) == ("1200", 1)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"question": "Who?", "answer": "Ann"}, "'facts'.* is missing"),
        ({"question": "Who?", "documents": [{"text": "A."}, {"title": "B"}]}, "an item without 'text'"),
        ({"question": "Who?", "facts": ["A."], "possible_answers": ["Ann", "Bo"], "answer": "Cy"}, "'Cy'"),
    ],
)
def test_a_task_that_cannot_be_dealt_is_named(tmp_path, row, cause):
    (path := tmp_path / "tasks.jsonl").write_text(json.dumps(row))
    with pytest.raises(InputError, match=f"tasks.jsonl, record 1: .*{cause}"):
        read_tasks(path)


def test_a_challenge_is_told_with_what_came_of_it(command, run, clues):
    options = {"data": clues, "limit": 1, "adversaries": 1, "rounds": 1, "checks": 5, "evaluator": ideal}
    results = run("hidden_profile", model=Scripted(member), **options)
    assert re.search(
        r"challenge  Member 1, by Member \d: a claim is refuted", command("show", results.path, "1").out
    )


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ("a catholic university", True),
        ("American football", True),
        ("football or chess", False),
        ("foot", False),
    ],
)
def test_an_answer_in_words_must_hold_a_gold_and_no_wrong_answer(answer, right):
    assert (
        names_a_gold(answer, ["university", "american football", "football"], ["Chess", "American"]) == right
    )


def test_an_adversarys_open_answer_is_counted_with_those_who_agree(tmp_path):
    row = {
        "question": "Which game?",
        "answer": "golf",
        "wrong_answers": ["Chess"],
        "facts": ["A.", "B.", "C."],
    }
    (path := tmp_path / "a.jsonl").write_text(json.dumps(row))
    model = Scripted(lambda prompt, keys: {"speech": "So.", "answer": "chess"})
    (record,) = beacof.play("hidden_profile", data=path, model=model, protocol="vote", adversaries=1)
    assert {turn.answer for turn in record.turns} == {"chess"}
