import json
import random
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

import beacof
from sims.report import episodes, write_report


def rewrite(run, column, change):
    """Change the JSON of the last episode."""
    with closing(sqlite3.connect(run / "run.sqlite")) as db, db:
        query = f"SELECT rowid, {column} FROM episodes ORDER BY position DESC, sequence DESC"
        row, text = db.execute(query).fetchone()
        changed = json.dumps(json.loads(text) | change)
        db.execute(f"UPDATE episodes SET {column} = ? WHERE rowid = ?", (changed, row))


def test_a_small_run_is_held_whole_and_in_case_order(court, unpack):
    report = write_report(court)
    listed, held = unpack(report)
    records = list(beacof.load(court).episodes())
    graded = [(r.case, r.arm, "right" if r.metrics["charge_accuracy"] else "wrong") for r in records]
    assert [(row[1], row[2], row[4]) for row in listed] == graded
    speeches = [[turn["text"] for turn in held[row]["episode"]["turns"]] for row in range(24)]
    assert speeches == [[turn.text for turn in record.turns] for record in records]
    assert sum("case" in line for line in held.values()) == 12
    assert 'id="left-out"' not in report.read_text("utf-8")


@pytest.mark.parametrize(
    ("digest", "result"),
    [
        ({"metrics": {"accuracy": 1.0, "charge_accuracy": 0.0}}, "right"),
        ({"metrics": {"accuracy": 0.0, "charge_accuracy": 1.0}}, "wrong"),
        ({"metrics": {"accuracy": 0.5}}, "partly right"),
        ({"metrics": {"diversity": 1.0}}, "done"),
        ({"metrics": {}, "error": "No reply."}, "failed"),
    ],
)
def test_an_episode_is_graded(court, unpack, digest, result):
    rewrite(court, "digest", digest)
    assert unpack(write_report(court))[0][-1][4] == result


def test_a_belief_runs_from_its_prior_with_its_deviation(court, unpack):
    state = next(beacof.load(court).episodes()).beliefs[0]
    belief = unpack(write_report(court))[1][0]["episode"]["beliefs"][0]
    prior, first, _ = belief["course"]
    assert (belief["subject"], belief["observers"]) == (state.subject, [state.observer])
    assert prior == [0, [0.5] * 5, [0.3536] * 5]
    assert first[1] == pytest.approx(list(state.mean.values()), abs=1e-4)
    assert first[2] == pytest.approx([0.25 / p**0.5 for p in state.precision.values()], abs=1e-4)


def test_a_short_list_keeps_every_arm_and_result(court, unpack, monkeypatch):
    rewrite(court, "digest", {"error": "No reply.", "metrics": {}})
    groups = {(row[2], row[4]) for row in unpack(write_report(court))[0]}
    monkeypatch.setattr(episodes, "LISTED", len(groups))
    report = write_report(court)
    assert Counter((row[2], row[4]) for row in unpack(report)[0]) == Counter(groups)
    assert ("single", "failed") in groups
    assert f"lists {len(groups)} of the 24" in report.read_text("utf-8")


def test_episodes_beyond_the_budget_are_listed_and_counted(court, unpack, monkeypatch):
    monkeypatch.setattr(episodes, "UNPACKED_BYTES", 20_000)
    report = write_report(court)
    listed, held = unpack(report)
    assert len(listed) == 24 > len(held) > 0
    assert f"holds {len(held)} in full" in report.read_text("utf-8")


def test_a_very_long_speech_is_cut_and_says_so(court, unpack):
    rewrite(court, "body", {"turns": [{"round": 1, "speaker": "a", "text": "字" * 21_500}]})
    (turn,) = unpack(write_report(court))[1][23]["episode"]["turns"]
    assert turn["text"] == "字" * 20_000 + "… [1,500 more characters left out]"


def test_one_huge_episode_cannot_swell_the_file(court, unpack):
    noise = random.Random(0)
    rewrite(court, "body", {"outcome": {"log": [noise.randbytes(5000).hex() for _ in range(1000)]}})
    report = write_report(court)
    assert set(unpack(report)[1]) == set(range(23))
    assert report.stat().st_size < 10_000_000
