"""Models that answer from a table."""

import json

import pytest

import beacof
from beacof import InputError
from tests.support.recorded import recorded
from tests.support.scripted import Pair, Scripted


def answers_of(table, **options):
    records = beacof.play(Pair, answers=table, model="recorded/My Model", protocol="single", **options)
    return [record.outcome["answer"] for record in records]


@pytest.mark.parametrize(
    "text",
    [
        "id,My Model\n1,A\n2,\n3,C\n",
        "\ufeffID;my_model;notes\r\n3;neither;x\r\n1; a ;\r\n2;NA;\r\n9;Z;\r\n",
        ",id,My Model\n0,1.0,(A)\n1,2.0,NaN\n2,3.0,C. neither\n",
        "\n".join(json.dumps({"id": n + 1, "My Model": cell}) for n, cell in enumerate(["A", None, "C"])),
    ],
)
def test_a_table_is_read_as_people_save_it_and_a_blank_abstains(tmp_path, text):
    (table := tmp_path / "answers.txt").write_text(text, newline="")
    assert answers_of(table) == ["A", None, "C"]


def test_a_word_for_blank_that_is_an_option_is_that_option(tmp_path):
    (table := tmp_path / "answers.csv").write_text("id,My Model\n1,None\n")
    scenario = type("Own", (Pair,), {"cases": [beacof.Case("How many?", options=["Some", "None"])]})
    (record,) = beacof.play(scenario, answers=table, model="recorded/My Model", protocol="single")
    assert record.outcome == {"answer": "B"}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("id,My Modle\n1,A\n2,A\n3,A\n", "Unknown column 'My Model'. Did you mean 'My Modle'"),
        ("id,My Model\n1,A\n3,A\n", "no row with the id .2."),
        ("n,My Model\n1,A\n2,A\n3,A\n", "no field .id."),
        ("id,My Model\n1,A\n2,E\n3,A\n", "id .2.: .My Model. is .E., which is not among the options"),
        ("id,My Model\n1,A\n2,A\n2,B\n3,A\n", "the id .2. is also on"),
    ],
)
def test_what_is_missing_or_wrong_is_named(tmp_path, text, complaint):
    (table := tmp_path / "answers.csv").write_text(text)
    with pytest.raises(InputError, match=complaint):
        answers_of(table)


@pytest.mark.parametrize(
    ("scenario", "options", "complaint"),
    [
        ("debate_safety", {"protocol": "beacof"}, "cannot discuss.*under beacof"),
        ("debate_safety", {"protocol": "vote,society"}, "cannot discuss.*under society"),
        ("debate_safety", {"protocol": "vote", "meta_model": "recorded/ace"}, "Meta-Agent"),
        ("debate_safety", {"protocol": "vote", "answers": None}, "add --answers FILE"),
        ("debate_safety", {"protocol": "vote", "model": "synthetic"}, "--answers is for recorded"),
        ("debate_safety", {"model": "synthetic", "adversary_model": "recorded/ace"}, "cannot discuss"),
        ("court_debate", {"protocol": "single", "data": None}, "more than one option"),
        ("debate_oversight", {"protocol": "naive", "data": None}, "has only answers"),
        ("peer_influence", {"data": None}, "cannot discuss"),
    ],
)
def test_more_than_answering_is_refused_before_the_run(tmp_path, scenario, options, complaint):
    with pytest.raises(InputError, match=complaint):
        beacof.run(scenario, out=tmp_path / "run", **recorded(tmp_path, 4) | options)
    assert not (tmp_path / "run").exists()


def test_a_protocol_of_ones_own_is_stopped_when_it_has_a_recorded_model_reply(tmp_path):
    async def chat(discussion):
        for agent in discussion.agents:
            await discussion.speak(agent, 1)

    with pytest.raises(beacof.BeacofError, match="cannot discuss"):
        beacof.play("debate_safety", protocol=chat, **recorded(tmp_path, 4))


def test_a_run_keeps_its_answers_and_notices_a_changed_table(run, tmp_path):
    options = recorded(tmp_path, 8) | {"protocol": "vote"}
    whole, half = run("medqa", **options), run("medqa", max_calls=12, **options)
    options["answers"].write_text(options["answers"].read_text().replace(",A", ",B"))
    with pytest.raises(InputError, match="recorded answers have changed"):
        beacof.run("medqa", out=half.path, **options)
    options["answers"].unlink()
    assert list(beacof.resume(half.path, max_calls=99).episodes()) == list(whole.episodes())


def test_outputs_say_recorded_and_not_synthetic(command, tmp_path):
    options = recorded(tmp_path, 8)
    flags = ["--data", options["data"], "--answers", options["answers"], "--protocol", "vote", "--out", "run"]
    _, out, err = command(
        "medqa", *flags, "--model", "recorded/ace", "--model", "recorded/good", "--format", "csv"
    )
    assert (out.splitlines()[0][-18:], out.splitlines()[1][-10:]) == ("synthetic,recorded", "False,True")
    assert "were recorded earlier" in err
    assert "For one each, add --set votes=2" in err
    assert "were recorded earlier" in command("export", "run").err
    assert 'data-short="From recorded answers"' in (tmp_path / "run" / "report.html").read_text()


def test_recorded_and_live_members_vote_together_and_only_the_live_one_is_estimated(command, tmp_path):
    options = recorded(tmp_path, 4) | {"model": ["recorded/ace", live := Scripted()], "votes": 2}
    assert {len(one.turns) for one in beacof.play("medqa", protocol="reputation", **options)} == {2}
    assert len(live.prompts) == 4
    flags = ["--data", options["data"], "--answers", options["answers"], "--model", "recorded/ace"]
    usage = json.loads(command("medqa", *flags, "--protocol", "single", "--dry-run", "--json").out)["usage"]
    assert usage == {"calls": 4, "prompt_tokens": 0, "completion_tokens": 0, "cost": 0}
