"""A person in a seat, through a pseudo-terminal and through a pipe."""

import io
import os
import re
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import beacof
from beacof import Agent, Case, Debate, InputError

ROOT = Path(__file__).parents[2]
_QUESTION = re.compile(r"\n((?:Your words|Vote)[^\n]*): $")


def sit(folder, words, answer):
    """Run a command in a terminal. `answer` gives what to type at each question, or None for Ctrl-C."""
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "sims", *map(str, words), "--set", "report=false"]
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, cwd=folder)
    os.close(theirs)
    screen, deadline = "", time.monotonic() + 120
    while time.monotonic() < deadline:
        try:
            screen += (
                os.read(ours, 65536).decode().replace("\r", "") if select.select([ours], [], [], 1)[0] else ""
            )
        except OSError:
            break
        if asked := _QUESTION.search(screen):
            screen += " "
            if (typed := answer(asked[1])) is None:
                process.send_signal(signal.SIGINT)
            else:
                os.write(ours, f"{typed}\n".encode())
    os.close(ours)
    return process.wait(10), screen


def test_the_defence_is_played_interrupted_and_resumed(tmp_path):
    typed = iter(["", "He feared a second knife.", None])
    words = ("court_debate", "--model", "synthetic", "--model", "human", "--rounds", 2, "--out", "run")
    status, screen = sit(tmp_path, (*words, "--set", "timeout=0.5"), lambda _: time.sleep(0.6) or next(typed))
    assert (status, "Please give some words" in screen, screen.count("Karl Odessen attacked")) == (
        130,
        True,
        1,
    )
    status, later = sit(tmp_path, ("resume", "run"), lambda _: "He called an ambulance.")
    assert (status, later.count("Your words")) == (0, 1)
    assert not re.search(r"JSON|belief  |why:|[{}]", screen + later)
    assert "human (a person at the terminal) played defence" in later
    results = beacof.load(tmp_path / "run")
    said = [turn.text for turn in next(results.episodes()).turns if turn.model == "human"]
    assert said == ["He feared a second knife.", "He called an ambulance."]
    assert {row["seat"] for row in results.rows("calls") if row["model"] == "human"} == {"defence"}


def test_a_villager_in_werewolf_sees_no_secret(tmp_path):
    slips = iter(["nobody"])

    def answer(question):
        return (
            next(slips, re.search(r"one of (\w+)", question)[1].upper())
            if "Vote" in question
            else "I am no wolf."
        )

    seats = ("--model", "human", "--model", "synthetic")
    words = (ROOT / "examples" / "werewolf.py", *seats, "--out", "run", "--seed", 5)
    status, screen = sit(tmp_path, words, answer)
    (record,) = beacof.load(tmp_path / "run").episodes()
    assert (status, "ana" in record.setup["wolves"], "Please give one of" in screen) == (0, False, True)
    assert {turn.speaker for turn in record.turns if turn.model == "human"} == {"ana"}
    for turn in (turn for turn in record.turns if turn.text.startswith(("[synthetic]", "The "))):
        assert (turn.text in screen) == ("ana" in (turn.heard_by or ["ana"]))
    assert "The wolves are" not in screen


class Late(Debate):
    """The person is seated only once an episode has begun."""

    cases = [Case(f"Question {n}?", options=["this", "that"], gold="A") for n in range(3)]
    defaults = {"rounds": 2, "protocol": "society"}

    async def seat(self, episode):
        return [Agent("you", model="human"), Agent("bot")]


def test_a_person_plays_one_episode_at_a_time(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("a\nBecause.\n" * 6))
    records = beacof.play(Late, model="synthetic")
    assert [turn.answer for record in records for turn in record.turns if turn.speaker == "you"] == ["A"] * 6
    screens = capsys.readouterr().err.split("--- you ---")[1:]
    assert ["Question" in one for one in screens] == [True, False] * 3


def test_a_person_is_the_judge_only_if_named_and_the_end_of_input_stops_the_run(monkeypatch, run):
    monkeypatch.setattr(sys, "stdin", io.StringIO("NOT GUILTY\nArticle 20\n-5\n0\n0\n0\nHe was attacked.\n"))
    (record,) = beacof.play("court_debate", model="synthetic", judge_model="human", rounds=1)
    assert (record.outcome["charge"], record.outcome["articles"]) == ("not guilty", ["Article 20"])
    with pytest.raises(beacof.BeacofError, match="nothing more can be read"):
        run("court_debate", model=["human", "synthetic"])


def test_peoples_results_are_compared_by_case(run, command, tmp_path):
    class Quiz(Debate):
        agents = [Agent("a"), Agent("b")]
        cases = [Case(f"Q{n}?", options=["this", "that"], gold="A") for n in range(12)]

    results = run(Quiz, model="synthetic?accuracy=1", protocol="single")
    people = pd.DataFrame(
        [{"case": n, "answer": said} for n in range(1, 11) for said in ("this", "B", "b", "that")]
    )
    (row,) = beacof.compare(results, people)
    assert (row.a, row.b, row.metric, row.difference, row.n, row.clear) == (
        "single",
        "people",
        "accuracy",
        0.75,
        10,
        True,
    )
    (tmp_path / "people.csv").write_text("case;group;accuracy\n1;students;0,5\n2;students;yes\n1;experts;1\n")
    assert "single − students  +0.250" in command("compare", results.path, "people.csv").out
    with pytest.raises(InputError, match="'x' is not a case of the run"):
        beacof.compare(results, [{"case": "x", "accuracy": 1}])
