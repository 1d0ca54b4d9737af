"""Everything in a run can be seen: from Python, and in the terminal."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

import beacof
from beacof import InputError
from tests.support import MODEL
from tests.support.scripted import Pair, Plain, Scripted

ROWS = [
    {"id": 7, "question": "Which is even?", "options": ["3", "4"], "answer": "B", "passage": "Four is."},
    {"id": 8, "question": "Which is odd?", "options": ["3", "4"], "answer": "A", "passage": None},
]


def test_compare_gives_typed_rows_from_results_or_paths(run):
    good, bad = (run("medqa", limit=12, protocol="single", model=f"synthetic?accuracy={a}") for a in (1, 0))
    (row,) = beacof.compare(good, str(bad.path), good.path, metrics="accuracy")
    assert isinstance(row, beacof.Comparison)
    assert (row.a, row.difference, row.clear) == ("run0:single", 1, True)


def test_pandas_takes_turns_beliefs_and_calls_as_they_are(run, server):
    server.delay = lambda _: 0.02
    results = run(Pair, model=MODEL, api_base=server.url, rounds=2, limit=1, forgetting=[0.5, 1])
    turns, beliefs, calls = (pd.DataFrame(results.rows(kind)) for kind in ("turns", "beliefs", "calls"))
    for frame in (turns, beliefs, calls):
        assert not frame.map(lambda cell: isinstance(cell, list | dict)).any(axis=None)
    record = next(results.episodes())
    assert turns["score_v"][:4].tolist() == [turn.evaluation.scores["v"] for turn in record.turns]
    assert beliefs["mean"][:5].tolist() == list(record.beliefs[0].mean.values())
    assert sorted(calls[calls.paid].prompt) == sorted(sent.prompt for sent in server.log)
    assert len(calls) == sum(record.usage.calls for record in results.episodes()) > len(server.log)
    assert set(turns.text) <= {text for reply in calls.reply for text in turns.text if text in reply}
    assert (calls.latency >= 0.02).all()


def test_rows_are_exported_as_csv(run, command):
    results = run(Pair, rounds=1, limit=1)
    rows = csv.DictReader(io.StringIO(command("export", results.path, "--format", "calls").out))
    assert [row["prompt"] for row in rows] == [row["prompt"] for row in results.rows("calls")]


@pytest.mark.parametrize(
    "data",
    [
        lambda: ROWS,
        lambda: iter(ROWS),
        lambda: pd.DataFrame(ROWS),
        lambda: pd.DataFrame(ROWS).set_index("id"),
        lambda: pd.DataFrame(ROWS).convert_dtypes(),
        lambda: pd.DataFrame([row | {"options": np.array(row["options"])} for row in ROWS]),
    ],
)
def test_records_in_memory_give_the_cases_of_their_file(run, tmp_path, data):
    pd.DataFrame(ROWS).to_json(file := tmp_path / "rows.json", orient="records")
    from_file, given = (run("medqa", data=one, protocol="single").cases() for one in (file, data()))
    assert given == from_file
    assert [(case.id, case.gold) for case in given] == [("7", "B"), ("8", "A")]


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        ([], "one or more"),
        (["Why?"], "dictionaries"),
        ([ROWS[0] | {"answer": "Z"}], "^data.*Z"),
        ([{"id": object()}], "JSON"),
    ],
)
def test_bad_records_are_named(run, data, complaint):
    with pytest.raises(InputError, match=complaint):
        run("medqa", data=data)


def test_a_table_comes_as_latex(command):
    out = command(
        "medqa",
        "--model",
        "synthetic",
        "--limit",
        3,
        "--protocol",
        "vote",
        "--set",
        "votes=1,3",
        "--format",
        "latex",
    ).out
    lines = out.strip().splitlines()
    assert (lines[0], lines[-1], r"95\% interval" in lines[2]) == (r"\begin{table}", r"\end{table}", True)
    assert lines[5].startswith(r"{arm} & accuracy & no\_answer & ")
    assert lines[7].startswith("{vote[votes=1]} & ")


def test_show_prints_an_episode_and_with_prompts_every_request_and_reply(run, server, command):
    results = run(Pair, model=MODEL, api_base=server.url, protocol="beacof,single", rounds=1, limit=1)
    plain, full = (command("show", results.path, "1", *more).out for more in ([], ["--prompts"]))
    assert all(turn.text in plain for record in results.episodes() for turn in record.turns)
    assert "ANN-SECRET" not in plain
    assert all(
        sent.prompt.replace("\n", "\n  ") in full and str(sent.body["seed"]) in full for sent in server.log
    )
    assert all(row["reply"] in full for row in results.rows("calls"))
    assert "Episode: beacof" not in command("show", results.path, "1", "--arm", "single").out
    for words, complaint in (
        (["9"], "Unknown case"),
        (["2"], "not been played"),
        (["1", "--arm", "x"], "Unknown arm"),
    ):
        done = command("show", results.path, *words)
        assert (done.status, complaint in done.err) == (2, True)


def test_voters_leave_their_answers_and_reasons():
    model = Scripted(lambda prompt, keys: {"reason": "It is plain.", "answer": "B"})
    single, vote = beacof.play(Plain, model=model, protocol="single,vote", votes=3, limit=1)
    assert [(turn.speaker, turn.text, turn.answer) for turn in vote.turns] == [
        (f"voter_{n}", "It is plain.", "B") for n in (1, 2, 3)
    ]
    assert (single.turns, single.outcome["answer"]) == (vote.turns[:1], "B")
    (judged,) = beacof.play("court_debate", model="synthetic", protocol="vote", votes=2)
    assert [turn.text.startswith("charge: ") and turn.speaker in judged.reasons for turn in judged.turns] == [
        True
    ] * 2
