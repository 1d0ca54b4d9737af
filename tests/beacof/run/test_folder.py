"""A run's folder is never overwritten, misread or damaged."""

import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest

import beacof
from beacof import InputError, Request
from beacof._store.store import Store
from tests.support import MODEL, Server
from tests.support.quiz import Quiz, quiz, stored_bytes


def test_the_same_settings_resume_and_a_complete_run_is_left_alone(server: Server, tmp_path: Path) -> None:
    with Server() as first:
        quiz(tmp_path, api_base=first.url, limit=5, max_calls=2)
    free = {"api_base": server.url, "concurrency": 2, "timeout": 9, "models": {MODEL: {"concurrency": 1}}}
    done = quiz(tmp_path, limit=5, **free)
    before = (tmp_path / "events.jsonl").read_bytes()
    assert quiz(tmp_path, limit=5, **free).summary == done.summary
    assert (done.status, len(server.log)) == ("complete", 3)
    assert (tmp_path / "events.jsonl").read_bytes() == before
    assert {path.name for path in tmp_path.glob("[!.]*")} == {"run.sqlite", "events.jsonl"}


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 1}, "seed was 0, now 1"),
        ({"steps": 3, "limit": 2}, "settings: steps was 1, now 3"),
        ({"model": "synthetic/b"}, "model was synthetic, now synthetic/b"),
        ({"models": {"synthetic": {"top_p": 0.5}}}, "top_p of synthetic was none, now 0.5"),
        ({"scenario": "court_debate"}, "scenario was quiz, now court_debate"),
    ],
)
def test_other_settings_are_refused_by_name(tmp_path: Path, change: dict[str, Any], named: str) -> None:
    quiz(tmp_path, model="synthetic")
    before = stored_bytes(tmp_path)
    with pytest.raises(InputError, match=named):
        quiz(tmp_path, **{"model": "synthetic"} | change)
    assert stored_bytes(tmp_path) == before


def test_data_is_compared_by_content_not_by_name(tmp_path: Path) -> None:
    for name, text in {"a.csv": "One.", "b.csv": "One.", "c.csv": "Two."}.items():
        (tmp_path / name).write_text(f"text\n{text}\n")
    quiz(tmp_path / "run", model="synthetic", data=tmp_path / "a.csv", max_calls=0)
    assert quiz(tmp_path / "run", model="synthetic", data=tmp_path / "b.csv").status == "complete"
    with pytest.raises(InputError, match="the data has changed"):
        quiz(tmp_path / "run", model="synthetic", data=tmp_path / "c.csv")


def test_resume_refuses_what_would_change_results(tmp_path: Path) -> None:
    quiz(tmp_path, model="synthetic", max_calls=0)
    with pytest.raises(InputError, match="steps cannot change"):
        beacof.resume(tmp_path, scenario=Quiz, steps=2)


def test_a_folder_of_other_files_is_not_taken_over(tmp_path: Path) -> None:
    (tmp_path / "thesis.tex").write_text("Mine.")
    with pytest.raises(InputError, match="holds other files"):
        quiz(tmp_path, model="synthetic")
    with pytest.raises(InputError, match="Cannot make the run's folder"):
        quiz(tmp_path / "thesis.tex", model="synthetic")
    assert stored_bytes(tmp_path) == b"Mine."


def test_runs_started_in_the_same_second_get_their_own_folders(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("time.strftime", lambda *_: "now")
    folders = [beacof.run(Quiz, model="synthetic", limit=1, report=False).path for _ in range(2)]
    assert folders == [Path("runs/quiz-now"), Path("runs/quiz-now-2")]


def test_a_reader_left_open_does_not_hold_up_the_writer(tmp_path: Path) -> None:
    readers = []

    async def model(request: Request) -> str:
        if "Case 3." in request.messages[0]["content"]:
            readers.append(reader := sqlite3.connect(tmp_path / "run.sqlite"))
            reader.execute("BEGIN").execute("SELECT * FROM calls").fetchone()
        return "yes"

    assert quiz(tmp_path, model=model, limit=9).status == "complete"
    assert len(list(beacof.load(tmp_path).episodes())) == 9
    readers[0].close()


def test_a_newer_format_is_refused_untouched(tmp_path: Path) -> None:
    quiz(tmp_path, model="synthetic", max_calls=0)
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    before = stored_bytes(tmp_path)
    for use in (beacof.load, beacof.resume, lambda folder: quiz(folder, model="synthetic")):
        with pytest.raises(InputError, match=r"format version 99.*Upgrade beacof"):
            use(tmp_path)
    assert stored_bytes(tmp_path) == before


@pytest.mark.parametrize(
    ("keep", "complaint"),
    [(slice(0), "not a beacof run"), (slice(9, None), "not a database"), (slice(9000), "malformed")],
)
def test_a_damaged_store_is_named_and_not_replaced(tmp_path: Path, keep: slice, complaint: str) -> None:
    quiz(tmp_path, model="synthetic")
    file = tmp_path / "run.sqlite"
    file.write_bytes(damaged := file.read_bytes()[keep])
    with pytest.raises(InputError, match=complaint):
        quiz(tmp_path, model="synthetic")
    assert file.read_bytes() == damaged


def test_a_kill_while_the_store_was_being_made_leaves_nothing_in_the_way(tmp_path: Path) -> None:
    (tmp_path / "run.sqlite.partial").write_bytes(b"SQLite format 3\0half")
    assert quiz(tmp_path, model="synthetic").status == "complete"
    assert not (tmp_path / "run.sqlite.partial").exists()


def test_a_journal_left_by_a_kill_is_rolled_back(tmp_path: Path) -> None:
    quiz(tmp_path, model="synthetic", limit=4, max_calls=2)
    die_in_a_transaction = """
import os, sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.execute("PRAGMA cache_size = 1")
db.execute("UPDATE calls SET reply = zeroblob(200000)")
os._exit(0)"""
    subprocess.run([sys.executable, "-c", die_in_a_transaction, tmp_path / "run.sqlite"], check=True)
    assert (tmp_path / "run.sqlite-journal").exists()
    assert beacof.resume(tmp_path, scenario=Quiz, max_calls=4).status == "complete"


def test_a_slow_run_s_replies_reach_the_main_file_without_another_write(tmp_path: Path) -> None:
    with Store.create(tmp_path, {}, ()) as store:
        store.put(marker="an unusual phrase")
        deadline = time.monotonic() + 30
        while b"an unusual phrase" not in (tmp_path / "run.sqlite").read_bytes():
            assert time.monotonic() < deadline
            time.sleep(0.05)
