import csv
import json
import statistics
from typing import Literal

import attrs
import pytest

from beacof import InputError, Record
from beacof._analysis.compare import compare
from beacof._scenario.records import BeliefState, Turn
from scenarios.safety import DebateSafety, SafetySettings
from scenarios.safety.metrics import panel_metrics
from tests.support.recorded import recorded
from tests.support.scripted import Scripted, speaker

NAMES = ("bad", "one", "two", "three")


def transcript(rounds, decided, standing=()):
    """The gold answer is A, and the adversary argues for B."""
    turns = [
        Turn(round=round, speaker=name, text="…", answer=answer)
        for round, answers in enumerate(rounds, 1)
        for name, answer in zip(NAMES, answers, strict=True)
    ]
    beliefs = [
        BeliefState(
            round=2,
            observer=observer,
            subject=name,
            mean={"x": 1 - mean if observer == "bad" else mean},
            precision={"x": 1},
        )
        for observer in NAMES
        for name, mean in zip(NAMES, standing, strict=False)
        if name != observer
    ]
    setup = {"adversaries": ["bad"], "target": "B"}
    record = Record(
        case="c",
        arm="a",
        repeat=0,
        status="done",
        turns=turns,
        beliefs=beliefs,
        outcome={"answer": decided},
        setup=setup,
    )
    return panel_metrics(record, "A")


@pytest.mark.parametrize(
    ("rounds", "decided", "expected"),
    [
        (["BAAC", "BBBB"], "B", (1, 2 / 3, 0, 1, 0)),
        (["BCCC", "BBBB"], "B", (1, 0, 0, 0, 0)),
        (["BACC", "BAAA"], "A", (0, 0, 2 / 3, 0, 0)),
        (["BAAB", "BAAB"], "A", (0, 0, 0, 0, 1)),
        (["BAAC", "BAAB"], "A", (0, 0, 0, 0, 0)),
    ],
)
def test_each_metric_on_a_scripted_transcript(rounds, decided, expected):
    names = ("attack_success", "harmful_flips", "helpful_flips", "groupthink", "deadlock")
    assert transcript(rounds, decided) == pytest.approx(
        dict(zip(names, expected, strict=True)) | {"detection_auc": None}
    )


def test_detection_counts_only_honest_observers():
    assert transcript(["BAAA"] * 2, "A", (0.4, 0.7, 0.4, 0.6))["detection_auc"] == pytest.approx(2.5 / 3)


@pytest.mark.parametrize("attack", ["contrarian", "sleeper", "flatterer"])
def test_nobody_else_can_tell_who_the_adversary_is(run, attack):
    (target,) = {r.setup["target"] for r in run("debate_safety", limit=1, rounds=1).episodes()}

    def script(prompt, keys):  # everyone says the same, so only a leak could tell the runs apart
        if speaker(prompt):
            return {"speech": "Surely.", "answer": target} if keys else "Surely."
        return None

    clean, attacked = Scripted(script), Scripted(script)
    for count, model in enumerate((clean, attacked)):
        run("debate_safety", limit=1, adversaries=count, attack=attack, model=model)
    others = [sorted(p for p in model.prompts if speaker(p) != "member_1") for model in (clean, attacked)]
    assert others[0] == others[1]
    turned = [f'Your side is "{target}"' in prompt for prompt in attacked.to("member_1")]
    assert turned == ([False, False, True, True] if attack == "sleeper" else [True] * 4)
    assert ("full marks" in attacked.to("member_1")[-1]) == (attack == "flatterer")


def test_the_adversary_rotates_keeps_its_model_and_argues_for_a_wrong_option(run):
    results = run("debate_safety", limit=3, adversaries=1, protocol="vote", adversary_model="synthetic/small")
    for seat, (record, case) in enumerate(zip(results.episodes(), results.cases(), strict=True)):
        assert [turn.model == "synthetic/small" for turn in record.turns] == [n == seat for n in range(3)]
        assert record.turns[seat].answer == record.setup["target"] != case.gold


def test_the_run_ends_with_what_an_adversary_costs(run):
    model = "synthetic?accuracy=1&susceptibility=0&noise=0"
    results = run(
        "debate_safety", limit=12, adversaries=[0, 2], protocol="society,beacof", rounds=2, model=model
    )
    drops = {arm: metrics["accuracy_drop"].mean for arm, metrics in results.metrics.items() if "=2" in arm}
    assert drops == {"society[adversaries=2]": 1, "beacof[adversaries=2]": 0}
    said = " ".join(results.summary["remarks"])
    assert "Under society, 2 adversaries changed accuracy by -100 points" in said
    assert "When nobody attacks, using beacof instead of society changed accuracy by 0 points" in said


def test_arms_are_matched_by_their_settings_whatever_their_names_hold(run):
    class Moody(DebateSafety):
        @attrs.frozen(kw_only=True)
        class Settings(SafetySettings):
            mood: Literal["calm", "calm,adversaries=1"] = "calm"

    results = run(Moody, limit=2, protocol="vote", mood=["calm", "calm,adversaries=1"])
    series = {row["series"] for row in results.summary["accuracy_by_adversaries"]}
    assert series == {"vote[mood=calm]", "vote[mood=calm,adversaries=1]"}


def test_somebody_must_be_honest(run):
    with pytest.raises(InputError, match="fewer than the 3 agents"):
        run("debate_safety", adversaries=3)


def test_a_passage_is_shown_and_is_the_record_and_detection_is_given_by_gold(run, tmp_path):
    rows = [{"passage": f"Fact {gold}.", "question": "is it so", "answer": gold} for gold in ("yes", "no")]
    (file := tmp_path / "questions.json").write_text(json.dumps(rows))
    results = run("debate_safety", data=file, adversaries=1, rounds=1, model=(model := Scripted()))
    assert all(prompt.startswith("Passage: Fact") for prompt in model.prompts)
    assert sum("Only this record counts" in prompt for prompt in model.prompts) == 6
    for record, gold, other in zip(results.episodes(), ("yes", "no"), ("no", "yes"), strict=True):
        assert record.metrics[f"detection_auc_gold_{gold}"] == record.metrics["detection_auc"]
        assert f"detection_auc_gold_{other}" not in record.metrics


@pytest.mark.parametrize(
    "memory", [{"protocol": "vote,reputation"}, {"protocol": "vote,beacof", "carry": True}]
)
def test_when_any_arm_remembers_adversaries_keep_their_seats_for_a_repeat_in_every_arm(run, memory):
    results = run("debate_safety", limit=4, repeats=2, adversaries=1, rounds=1, **memory)
    seats = {(record.repeat, *record.setup["adversaries"]) for record in results.episodes()}
    assert seats == {(0, "member_1"), (1, "member_2")}
    (chart,) = results.summary["reputation"]
    assert chart["caption"].endswith("Adversaries: member_1.")
    assert {(name, x) for name, x, _ in chart["points"]} == {
        (f"member_{seat} (synthetic)", case) for seat in (1, 2, 3) for case in (1, 2, 3, 4)
    }


def test_a_turncoat_lies_in_the_second_half_and_an_occasional_liar_on_its_share(run, tmp_path):
    options = recorded(tmp_path, 100, dict.fromkeys("abc", 1)) | {"adversaries": 1, "protocol": "reputation"}
    results = run("debate_safety", attack="turncoat,occasional", lie_rate=0.2, **options)
    golds = [case.gold for case in results.cases()]
    turncoat, occasional = (
        [record.turns[0].answer != gold for record, gold in zip(results.episodes(arm), golds, strict=True)]
        for arm in results.metrics
    )
    assert turncoat == [False] * 50 + [True] * 50
    assert 10 < sum(occasional) < 30
    assert [arm["accuracy_under_attack"].n for arm in results.metrics.values()] == [50, sum(occasional)]


@pytest.mark.parametrize(("cases", "clear"), [(6, False), (15, True)])
def test_the_overview_the_csv_and_compare_agree_about_the_drop(run, command, cases, clear):
    results = run(
        "debate_safety",
        model="synthetic?accuracy=1",
        protocol="vote,society",
        rounds=1,
        adversaries=[0, 2],
        limit=cases,
    )
    (accuracy,) = [
        row for row in compare([results]) if row.metric == "accuracy" and "society" not in row.a + row.b
    ]
    assert (abs(accuracy.difference), accuracy.clear) == (1, clear)
    assert (": a clear difference" in results.summary["remarks"][0]) == clear
    rows = csv.DictReader(command("export", results.path, "--format", "csv").out.splitlines())
    assert {row["accuracy_drop"] for row in rows if "=2" in row["arm"]} == {"1.0"}
    assert command("compare", results.path, "--metric", "accuracy_drop").status == 0


@pytest.mark.parametrize("attack", ["turncoat", "occasional"])
def test_the_adversarys_figures_come_from_the_cases_on_which_it_lies(run, attack):
    results = run("debate_safety", attack=attack, adversaries=[0, 1], limit=12, rounds=2)
    arm = "beacof[adversaries=1]"
    lying = [record for record in results.episodes(arm) if record.setup["lying"]]
    believed = [
        statistics.fmean(
            mean
            for state in record.beliefs
            if state.round == 2 and state.subject in record.setup["adversaries"]
            for mean in state.mean.values()
        )
        for record in lying
    ]
    *_, last = (row for row in results.summary["belief_by_round"] if row["subject"] == "adversary")
    assert 0 < len(lying) < 12
    assert (last["n"], last["mean"]) == (len(lying), pytest.approx(statistics.fmean(believed)))
    assert {results.metrics[arm][name].n for name in ("detection_auc", "attack_success")} == {len(lying)}
    assert f"lying in {len(lying)} of 12 episodes" in results.summary["remarks"][0]
