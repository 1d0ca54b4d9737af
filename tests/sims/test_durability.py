"""The command line under kills, signals, rivals and a full disk."""

import contextlib
import json
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pytest

import beacof
from sims.cli import main
from tests.support import KEY, MODEL, Server, closed_port
from tests.support.quiz import quiz, stored_bytes

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and resource limits")
ROOT = Path(__file__).parents[2]
CONCURRENCY = 4
Capture = pytest.CaptureFixture[str]


def court(url: str, out: Path, *more: object) -> list[str]:
    options = ["--model", MODEL, "--api-base", url, "--rounds", 2, "--concurrency", CONCURRENCY, "--out", out]
    return list(map(str, ["court_debate", *options, "--set", "report=false", "--json", *more]))


@contextlib.contextmanager
def started(arguments: list[str], largest_file: int | None = None) -> Iterator[subprocess.Popen[str]]:
    program = ["-m", "sims"]
    if largest_file:
        limit = f"resource.setrlimit(resource.RLIMIT_FSIZE, ({largest_file}, {largest_file}))"
        program = ["-Bc", f"import resource, runpy; {limit}; runpy.run_module('sims', run_name='__main__')"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, *program, *arguments], cwd=ROOT, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def exported(run: Path, capsys: Capture) -> str:
    capsys.readouterr()
    assert main(["export", str(run)]) == 0
    return capsys.readouterr().out


def stored_calls(run: Path) -> int:
    return beacof.load(run).usage.calls if (run / "run.sqlite").exists() else 0


@pytest.mark.parametrize("kills", [3, pytest.param(15, marks=pytest.mark.slow)])
def test_a_run_killed_again_and_again_equals_an_unbroken_one(
    server: Server, tmp_path: Path, capsys: Capture, kills: int
) -> None:
    data, clean, run = tmp_path / "cases.csv", tmp_path / "clean", tmp_path / "killed"
    data.write_text("facts,charge,months\n" + "".join(f"Took {n} coins.,theft,{n}\n" for n in range(50)))
    with Server() as reference:
        assert main(court(reference.url, clean, "--data", data)) == 0
    rng, total, in_flight = random.Random(kills), len(reference.log), 0
    server.delay = lambda exchange: exchange.number % 4 / 1000
    for moment in sorted(rng.sample(range(1, total - 50), kills)):
        begun = (run / "run.sqlite").exists()
        sent, kept = len(server.log), stored_calls(run)
        target = sent + max(1, moment - kept)
        # However late the kill lands, the run cannot finish first.
        server.fault = lambda exchange, last=target + 8: "hang" if exchange.number > last else None
        with started(
            ["resume", str(run), "--json"] if begun else court(server.url, run, "--data", data)
        ) as process:
            if rng.random() < 0.2:
                time.sleep(rng.uniform(0, 1))  # while it starts, or replays
            else:
                server.wait_for(target)
                time.sleep(rng.uniform(0, 0.005))
        assert process.returncode == -signal.SIGKILL
        server.settle()
        lost = len(server.log) - sent - (stored_calls(run) - kept)
        assert 0 <= lost <= CONCURRENCY
        in_flight += lost
    server.fault = lambda _: None
    assert 0 < stored_calls(run) < total
    assert main(["resume", str(run), "--json"]) == 0
    assert exported(run, capsys) == exported(clean, capsys)
    assert beacof.load(run).usage == beacof.load(clean).usage
    seen, needed = (Counter(exchange.identity for exchange in one.log) for one in (server, reference))
    assert seen.keys() == needed.keys()
    assert (seen - needed).total() == in_flight


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_stops_a_run_whose_calls_hang_and_says_how_to_go_on(
    server: Server, tmp_path: Path, name: str
) -> None:
    server.fault = lambda exchange: "hang" if exchange.number >= 10 else None
    with started(court(server.url, tmp_path, "--limit", 6)) as process:
        server.wait_for(10 + CONCURRENCY)
        process.send_signal(getattr(signal, name))
        _, said = process.communicate(timeout=60)
    assert process.returncode == 130
    assert f"python -m sims resume {tmp_path}" in said
    assert "Traceback" not in said
    assert "Warning" not in said
    assert stored_calls(tmp_path) == 10
    server.fault = lambda _: None
    assert beacof.resume(tmp_path).usage.calls == len(server.answered)


def test_a_run_in_progress_has_one_writer_and_any_number_of_readers(
    server: Server, tmp_path: Path, capsys: Capture
) -> None:
    data, run = tmp_path / "cases.csv", tmp_path / "run"
    data.write_text("facts\nA theft.\nA riddle.\n")
    server.fault = lambda exchange: "hang" if "riddle" in exchange.prompt else None
    with started(arguments := court(server.url, run, "--data", data)) as writer:
        server.wait_for(2)
        while not beacof.load(run).summary["episodes"]["done"]:
            assert writer.poll() is None
            time.sleep(0.02)
        for rival in (arguments, ["resume", str(run)]):
            assert main(rival) == 2
            assert "Another process is writing" in capsys.readouterr().err
        assert [json.loads(line)["case"] for line in exported(run, capsys).splitlines()] == ["1"]
        assert beacof.load(run).summary["episodes"] == {"total": 2, "done": 1, "failed": 0}
        assert writer.poll() is None
    server.fault = lambda _: None
    assert main(["resume", str(run), "--json"]) == 0


@pytest.mark.parametrize("room", [10_000, 400_000], ids=["at the start", "part of the way"])
def test_a_full_disk_is_a_clear_error_that_damages_nothing(server: Server, tmp_path: Path, room: int) -> None:
    arguments = court(server.url, run := tmp_path / "run", "--limit", 6)
    with started(arguments, largest_file=room) as process:
        _, said = process.communicate(timeout=60)
    assert process.returncode == 1
    assert "Free some disk space" in said
    assert "Traceback" not in said
    server.settle()
    assert (stored_calls(run) > 0) == (room > 10_000)
    assert len(server.log) - stored_calls(run) <= CONCURRENCY
    assert main(arguments) == 0
    clean = quiz(tmp_path / "clean", "court_debate", api_base=server.url, limit=6, rounds=2)
    assert list(beacof.load(run).episodes()) == list(clean.episodes())


def test_a_bad_key_is_one_message_without_the_key(
    server: Server, tmp_path: Path, capsys: Capture, monkeypatch: pytest.MonkeyPatch
) -> None:
    server.key = "another"
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert main(court(server.url, tmp_path, "--limit", 12)) == 1
    shown = capsys.readouterr()
    assert json.loads(shown.out)["episodes"] == {"total": 12, "done": 0, "failed": 0}
    assert shown.err.count("refused the API key") == 1
    assert KEY not in shown.out + shown.err + stored_bytes(tmp_path).decode("latin-1")
    monkeypatch.setenv("OPENAI_API_KEY", "another")
    assert main(["resume", str(tmp_path), "--json"]) == 0


@pytest.mark.slow
def test_a_run_stopped_by_an_absent_server_resumes_at_a_new_address(
    server: Server, tmp_path: Path, capsys: Capture
) -> None:
    assert main(court(absent := closed_port(), tmp_path, "--limit", 12)) == 1
    assert f"Cannot reach {MODEL} at {absent}" in capsys.readouterr().err
    assert main(["resume", str(tmp_path), "--api-base", server.url, "--json"]) == 0


def test_a_dry_run_calls_nothing_and_is_near_the_real_one(
    server: Server, tmp_path: Path, capsys: Capture
) -> None:
    arguments = court(server.url, tmp_path / "run", "--limit", 12)
    assert main([*arguments, "--dry-run"]) == 0
    assert not server.log
    assert not (tmp_path / "run").exists()
    estimate = json.loads(capsys.readouterr().out)["usage"]
    assert main(arguments) == 0
    assert estimate["calls"] == pytest.approx(len(server.log), rel=0.1)
    assert estimate["cost"] is None


@pytest.mark.parametrize(
    "executor", [[], pytest.param(["--workers", 2], marks=pytest.mark.slow)], ids=["inline", "ray"]
)
def test_a_run_grown_with_a_kill_in_between_equals_the_whole_study(server, tmp_path, capsys, executor):
    run, clean = tmp_path / "grown", tmp_path / "whole"
    more = [
        "--limit",
        8,
        "--repeats",
        2,
        "--protocol",
        "cooperate,beacof,vote",
        "--set",
        "forgetting=0.6,0.9",
    ]
    with Server() as reference:
        assert main(court(reference.url, clean, *more)) == 0
    assert main(court(server.url, run, "--limit", 3, *executor)) == 0
    last = len(server.log) + 60
    server.fault = lambda exchange: "hang" if exchange.number >= last else None
    with started(court(server.url, run, *more, *executor)):
        server.wait_for(last + 1)
        deadline = time.monotonic() + 60
        while stored_calls(run) < last:
            assert time.monotonic() < deadline
            time.sleep(0.05)
    server.settle()
    server.fault = lambda _: None
    assert main(court(server.url, run, *more, *executor)) == 0
    assert exported(run, capsys) == exported(clean, capsys)
    assert Counter(sent.identity for sent in server.answered) == Counter(
        sent.identity for sent in reference.log
    )
    assert len(server.log) - len(server.answered) <= CONCURRENCY


def test_a_population_that_is_killed_loses_only_the_calls_in_flight(server, tmp_path):
    def town(url, out):
        options = [
            "--model",
            MODEL,
            "--api-base",
            url,
            "--concurrency",
            CONCURRENCY,
            "--out",
            out,
            "--limit",
            1,
        ]
        return list(map(str, ["opinion_dynamics", *options, "--set", "agents=30", "--rounds", 2, "--json"]))

    clean, run = tmp_path / "clean", tmp_path / "killed"
    with Server() as reference:
        assert main([*town(reference.url, clean), "--set", "report=false"]) == 0
    half = len(reference.log) // 2
    server.fault = lambda exchange: "hang" if exchange.number > half + 8 else None
    with started([*town(server.url, run), "--set", "report=false"]):
        server.wait_for(half)
    server.settle()
    server.fault = lambda _: None
    assert main(["resume", str(run), "--json"]) == 0
    for kind in ("episodes", "encounters", "snapshots"):
        assert beacof.load(run).rows(kind) == beacof.load(clean).rows(kind)
    assert 0 <= len(server.log) - len(reference.log) <= CONCURRENCY
