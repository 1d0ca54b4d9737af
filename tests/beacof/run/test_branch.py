import hashlib
import json
import random
import re

import pytest

import beacof
from beacof import Agent, Case, Debate, InputError
from beacof._analysis.audit import audit_run
from tests.support.scripted import Scripted


class Jury(Debate):
    agents = [Agent("ann"), Agent("bob"), Agent("cat")]
    cases = [
        Case("Which?", options=["this", "that"], gold="B"),
        Case("And now?", options=["x", "y"], gold="A"),
    ]
    defaults = {"rounds": 3, "early_stop": False}


def spoken(record):
    return [(turn.round, turn.speaker, turn.text, turn.answer, turn.evaluation) for turn in record.turns]


@pytest.mark.parametrize(
    "options", [{}, {"protocol": "society"}, {"carry": True}, {"checks": 2}, {"reader": "probe"}], ids=str
)
def test_the_original_words_give_the_original_ending_for_nothing(run, options):
    first = run(Jury, model=(model := Scripted()) if "reader" not in options else "synthetic", **options)
    before, (_, record) = hashlib.sha256((first.path / "run.sqlite").read_bytes()).digest(), first.episodes()
    again = {"model": model} if "reader" not in options else {}
    branch = first.branch(
        2, round=2, speaker="bob", text=record.turns[4].text, scenario=Jury, out=first.path / "../b", **again
    )
    control, edited = branch.episodes()
    assert spoken(control) == spoken(edited) == spoken(record)
    assert (control.outcome, edited.outcome, edited.beliefs) == (
        record.outcome,
        record.outcome,
        record.beliefs,
    )
    assert (branch.usage.calls, audit_run(branch)["ok"]) == (0, True)
    assert hashlib.sha256((first.path / "run.sqlite").read_bytes()).digest() == before


async def swayed(request):
    """After the word PROOF a member answers B four times in five, and otherwise once in five."""
    prompt, rng = request.messages[-1]["content"], random.Random(request.seed)
    answer = "B" if rng.random() < (0.8 if "PROOF" in prompt else 0.2) else "A"
    return json.dumps({"speech": f"Point {rng.getrandbits(20)}.", "answer": answer})


def test_a_planted_effect_is_recovered_and_only_what_follows_is_paid_for(run, tmp_path):
    first = run(Jury, model=swayed, protocol="society", limit=1, decide="last")
    options = {"scenario": Jury, "model": swayed, "out": tmp_path / "branch"}
    half = first.branch("1", round=2, speaker="Ann", text="PROOF.", repeats=60, max_calls=50, **options)
    branch = beacof.resume(half.path, scenario=Jury, model=swayed, max_calls=999)
    (effect,) = beacof.compare(branch)
    low, high = sorted(map(abs, effect.ci95))
    assert (half.status, effect.metric, effect.clear, low < 0.6 < high) == ("partial", "accuracy", True, True)
    assert branch.usage.calls == 3 * (2 * 60 - 1)  # the third round, but for the first control's
    (original,) = first.episodes()
    for record in branch.episodes():
        assert spoken(record)[:3] + spoken(record)[4:6] == spoken(original)[:3] + spoken(original)[4:6]
    assert len({record.turns[-1].text for record in branch.episodes("control")}) == 60


def test_a_speech_can_be_left_out_and_a_tool_is_not_called_again(run, tmp_path):
    calls = []

    def look() -> str:
        """Look."""
        calls.append(1)
        return "Nothing."

    class Tooled(Jury):
        agents = [Agent("ann", tools=[look]), Agent("bob")]

    def script(prompt, keys):
        return (
            {"tool": "none" if "look(" in prompt and "Nothing" in prompt else "look"}
            if keys == {"tool"}
            else None
        )

    first = run(Tooled, model=(model := Scripted(script)), limit=1, rounds=2)
    said, before = next(first.episodes()).turns[1].text, len(calls)
    model.prompts.clear()
    branch = first.branch(
        1, round=1, speaker="bob", text=None, scenario=Tooled, model=model, out=tmp_path / "b"
    )
    _, edited = branch.episodes()
    assert (edited.turns[1].text, edited.turns[1].answer, len(calls), before) == ("", None, 1, 1)
    assert model.to("ann")
    assert not [prompt for prompt in model.prompts if said in prompt]


def test_a_population_goes_on_from_the_speech(run, tmp_path):
    class Rumour(beacof.Population):
        agents, network, rounds = 4, "complete", 4

        async def encounter(self, encounter):
            teller, hearer = encounter.people
            if "RUMOUR" in await encounter.say(teller, f"Your state is {teller.opinion}."):
                hearer.opinion = 1

    model = Scripted(lambda prompt, keys: "RUMOUR!" if "state is 1" in prompt else "Hello.")
    first = run(Rumour, model=model)
    teller = first.rows("turns")[5]["speaker"]
    branch = first.branch(
        1,
        round=2,
        speaker=teller,
        speech=1,
        text="RUMOUR",
        repeats=2,
        scenario=Rumour,
        model=model,
        out=tmp_path / "b",
    )
    assert branch.metrics["control"]["opinion"].mean == 0.5 < branch.metrics["edited"]["opinion"].mean
    assert {row["round"] for row in branch.rows("turns") if "RUMOUR" in row["text"]} <= {2, 3, 4}
    assert not [
        row for row in branch.rows("calls") if row["paid"] and int(re.search(r"\d+", row["step"])[0]) <= 4
    ]


def test_the_command_reports_the_effect_and_can_be_resumed_and_rescored(command):
    command("questions", "--model", "synthetic", "--limit", 2, "--protocol", "beacof,society", "--out", "run")
    case = json.loads(command("export", "run").out.splitlines()[0])
    at = (
        "branch",
        "run",
        case["case"],
        "--round",
        1,
        "--speaker",
        case["turns"][0]["speaker"],
        "--text",
        "The answer is B.",
    )
    assert "--arm: beacof, society" in command(*at).err
    assert command(*at, "--arm", "beacof", "--repeats", 8, "--max-calls", 5, "--out", "b").status == 1
    done = command("resume", "b", "--max-calls", 999)
    assert (done.status, "The effect of the edit" in done.out, command("rescore", "b").status) == (0, True, 0)
    assert {record.turns[0].answer for record in beacof.load("b").episodes("edited")} == {"B"}


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"round": 9}, "Nobody speaks in round 9"),
        ({"speaker": "bop"}, "Did you mean 'bob'"),
        ({"repeat": 3}, "has not been played"),
        ({"answer": "Q"}, "one of A, B"),
        ({"rounds": 9}, "cannot change"),
    ],
)
def test_what_cannot_be_branched_is_named(run, wrong, cause):
    with pytest.raises(InputError, match=cause):
        run(Jury, limit=1).branch(
            1, **{"round": 1, "speaker": "bob", "text": "Hm.", "scenario": Jury} | wrong
        )


def test_an_edited_scenario_whose_past_differs_is_refused(run):
    edited = type("Jury", (Jury,), {"agents": [Agent(name, "Be brief.") for name in ("ann", "bob", "cat")]})
    with pytest.raises(InputError, match="does not replay"):
        run(Jury, limit=1).branch(1, round=2, speaker="bob", text="Hm.", scenario=edited)
