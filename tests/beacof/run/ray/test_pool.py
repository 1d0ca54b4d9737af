"""Runs on a real Ray cluster that is already there."""

import asyncio
import os
import signal
import subprocess
import sys
import textwrap
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import anyio
import pytest

import beacof
from beacof import BeacofError, Episode, Request, Study
from tests.support import MODEL, Exchange, Server
from tests.support.quiz import Quiz, QuizSettings, quiz

pytestmark = pytest.mark.slow


class Signed(Quiz):
    """Its prompts begin with the id of the process that plays them."""

    async def play(self, episode: Episode[QuizSettings]) -> Mapping[str, Any]:
        await episode.say(f"{os.getpid()} plays {episode.case.text}")
        return {"answers": ["yes"]}


def sender(exchange: Exchange) -> int:
    return int(exchange.prompt.split()[0])


def export(run: Path) -> bytes:
    command = [sys.executable, "-m", "sims", "export", str(run)]
    return subprocess.run(command, capture_output=True, check=True).stdout


def test_the_export_equals_that_of_one_process_though_a_worker_is_killed(
    tmp_path: Path, server: Server, address: str
) -> None:
    from scenarios.court import CourtDebate

    pids = tmp_path / "pids"
    pids.mkdir()

    class Traced(CourtDebate):
        async def play(self, episode: Episode[Any]) -> Mapping[str, Any]:
            (pids / str(os.getpid())).touch()
            return await super().play(episode)

    options = {"model": MODEL, "api_base": server.url, "limit": 4, "seed": 7, "concurrency": 3}
    alone = beacof.run(Traced, out=tmp_path / "alone", report=False, **options)
    (pids / str(os.getpid())).unlink()
    needed, killed = len(server.log), []
    server.log.clear()

    def kill_one(exchange: Exchange) -> float:
        if not killed and exchange.number >= needed // 3 and len(list(pids.iterdir())) == 2:
            killed.append(int(max(pids.iterdir(), key=lambda path: path.stat().st_mtime).name))
            os.kill(killed[0], signal.SIGKILL)
        return 0.0

    server.delay = kill_one
    spread = beacof.run(Traced, out=tmp_path / "ray", report=False, ray_address=address, workers=2, **options)

    assert len(list(pids.iterdir())) == 3
    assert spread.status == "complete"
    assert export(spread.path) == export(alone.path) != b""
    assert spread.usage.calls == alone.usage.calls
    assert len(server.log) <= needed + 3  # only what was in flight is asked for again


def test_concurrency_holds_across_more_workers_than_it_allows(
    tmp_path: Path, server: Server, address: str
) -> None:
    server.delay = lambda _: 0.05
    server.fault = lambda exchange: {3: 500, 6: "reset"}.get(exchange.number)
    results = quiz(
        tmp_path, Signed, api_base=server.url, limit=60, concurrency=1, ray_address=address, workers=2
    )
    assert results.status == "complete"
    assert len({sender(exchange) for exchange in server.log} - {os.getpid()}) == 2
    assert max(exchange.in_flight for exchange in server.log) == 1
    assert len(server.log) == 62


def test_the_rate_holds_across_workers_and_replicas(tmp_path: Path, server: Server, address: str) -> None:
    with Server() as second:
        servers = [server.url, second.url]
        quiz(tmp_path, api_base=servers, limit=30, requests_per_minute=600, ray_address=address, workers=2)
    arrivals = sorted(exchange.arrived for exchange in server.log + second.log)
    assert (len(server.log), len(second.log)) == (15, 15)
    assert arrivals[-1] - arrivals[0] > 2.2  # 2.9 s at this rate, and 1.4 s if each worker had it all


@pytest.mark.parametrize("cap", [{"max_calls": 20}, {"max_cost": 20.5}], ids=["calls", "cost"])
def test_a_killed_worker_cannot_take_the_run_past_a_cap(
    tmp_path: Path, server: Server, address: str, cap: dict[str, float]
) -> None:
    def kill_the_sender(exchange: Exchange) -> float:
        if exchange.number == 8:
            os.kill(sender(exchange), signal.SIGKILL)
        return 0.02

    server.delay, server.script = kill_the_sender, lambda _: "Yes " * 15
    models = {MODEL: {"max_tokens": 16, "price": {"input": 0, "output": 1e6 / 16}}}  # each call costs 1
    options = {"api_base": server.url, "limit": 40, "concurrency": 4, "models": models}
    results = quiz(tmp_path, Signed, ray_address=address, workers=2, **options, **cap)

    assert f"--{next(iter(cap)).replace('_', '-')}" in results.summary["stopped"]
    assert len(server.log) <= 20
    assert 16 <= results.usage.calls < 20

    # These prompts name their process, so an unfinished episode has no reply to replay.
    asked, done = len(server.log), len(list(results.episodes()))
    finished = beacof.resume(tmp_path, scenario=Signed, executor="inline", **dict.fromkeys(cap, 100))
    assert finished.status == "complete"
    assert len(server.log) - asked == 40 - done


def test_a_users_file_and_its_neighbours_reach_workers_without_the_disk(tmp_path: Path, address: str) -> None:
    folder = tmp_path / "study"
    (folder / "words").mkdir(parents=True)
    (folder / "early.py").write_text("WORD = 'early'")
    (folder / "words" / "__init__.py").write_text("")
    (folder / "words" / "late.py").write_text("WORD = 'late'")
    (folder / "mine.py").write_text(
        textwrap.dedent("""\
        import pathlib, shutil
        import beacof, early

        class Mine(beacof.Scenario):
            cases = [beacof.Case("a"), beacof.Case("b")]

            async def conduct(self, study):
                shutil.rmtree(pathlib.Path(__file__).parent)
                await super().conduct(study)

            async def play(self, episode):
                from words import late
                assert episode.case.text == "a"
                return {"said": await episode.say(f"{early.WORD} {late.WORD}")}
        """)
    )
    ending = "!"

    async def echo(request: Request) -> str:
        return request.messages[0]["content"] + ending

    results = quiz(tmp_path / "run", folder / "mine.py", model=echo, limit=2, ray_address=address, workers=1)
    done, failed = results.episodes()
    assert done.outcome == {"said": "early late!"}
    assert f"{folder / 'mine.py'}, line 13: AssertionError" in str(failed.error)


def test_a_fatal_error_stops_the_run_and_it_resumes(tmp_path: Path, server: Server, address: str) -> None:
    server.fault = lambda exchange: "hang" if exchange.number == 1 else 401 if exchange.number >= 9 else None
    options = {"api_base": server.url, "limit": 30, "steps": 2, "concurrency": 2}
    with pytest.raises(BeacofError, match="The run is kept in"):
        quiz(tmp_path, ray_address=address, workers=1, **options)
    assert len(server.log) <= 11
    assert beacof.load(tmp_path).usage.calls == 8

    server.log.clear()
    server.fault = lambda exchange: "hang" if exchange.number == 0 else None
    assert beacof.resume(tmp_path, scenario=Quiz, timeout=2).status == "complete"
    assert len(server.log) == 60 - 8 + 1


def test_a_reply_leaves_its_worker_though_the_episode_then_computes(tmp_path: Path, address: str) -> None:
    asked, killed = tmp_path / "asked", tmp_path / "killed"

    async def slow(request: Request) -> str:
        with asked.open("a") as file:
            file.write("x")
        await anyio.sleep(0.2)
        return "yes"

    def compute(seconds: float) -> None:
        time.sleep(seconds)

    class Busy(Quiz):
        async def conduct(self, study: Study[QuizSettings]) -> None:
            async def lag() -> None:  # so that the reply arrives between two leases
                while True:
                    compute(0.4)
                    await anyio.sleep(0.01)

            async with anyio.create_task_group() as group:
                group.start_soon(lag)
                await super().conduct(study)
                group.cancel_scope.cancel()

        async def play(self, episode: Episode[QuizSettings]) -> Mapping[str, Any]:
            await episode.say("Well?")
            if not killed.exists():
                compute(3)
                killed.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return {"answers": ["yes"]}

    results = quiz(tmp_path / "run", Busy, model=slow, limit=1, ray_address=address, workers=1)
    assert results.status == "complete"
    assert asked.read_text() == "x"


@pytest.mark.parametrize("in_a_task", [False, True])
def test_an_episode_that_exits_stops_the_run(tmp_path: Path, address: str, in_a_task: bool) -> None:
    async def leave() -> None:
        sys.exit("enough")

    class Leaving(Quiz):
        async def play(self, episode: Episode[QuizSettings]) -> Mapping[str, Any]:
            await (asyncio.create_task(leave()) if in_a_task else leave())
            return {}

    with pytest.raises(BeacofError, match="SystemExit: enough"):
        quiz(tmp_path, Leaving, model="synthetic", limit=1, ray_address=address, workers=1)


def test_a_worker_that_dies_whenever_it_starts_stops_the_run(tmp_path: Path, address: str) -> None:
    class Heavy(Quiz):
        def __reduce__(self) -> Any:
            return os._exit, (1,)

    with pytest.raises(BeacofError, match="Ray has stopped retrying"):
        quiz(tmp_path, Heavy, model="synthetic", limit=1, ray_address=address, workers=1)


def test_a_worker_that_is_killed_again_and_again_stops_the_run(tmp_path: Path, address: str) -> None:
    class Deadly(Quiz):
        async def play(self, episode: Episode[QuizSettings]) -> Mapping[str, Any]:
            os._exit(1)

    with pytest.raises(BeacofError, match="lost its Ray worker 6 times"):
        quiz(tmp_path, Deadly, model="synthetic", ray_address=address, workers=1)


@pytest.mark.parametrize(("cap", "status"), [(59, "partial"), (60, "complete")])
def test_leases_leave_nothing_of_a_cap_unused(
    tmp_path: Path, server: Server, address: str, cap: int, status: str
) -> None:
    options = {"api_base": server.url, "limit": 30, "steps": 2, "concurrency": 2, "max_calls": cap}
    results = quiz(tmp_path, ray_address=address, workers=3, **options)
    assert (results.status, results.usage.calls, len(server.log)) == (status, cap, cap)


@pytest.mark.parametrize("repeats", [1, 3])
def test_a_populations_repeats_and_arms_spread_over_workers_and_resume(tmp_path, address, repeats):
    from scenarios.opinion import OpinionDynamics

    (pids := tmp_path / "pids").mkdir()

    class Traced(OpinionDynamics):
        def begin(self, people, episode):
            (pids / str(os.getpid())).touch()
            super().begin(people, episode)

    options = {
        "model": "synthetic",
        "agents": 20,
        "rounds": 3,
        "limit": 1,
        "repeats": repeats,
        "report": False,
    }
    alone = beacof.run(Traced, out=tmp_path / "alone", **options)
    capped = beacof.run(
        Traced, out=tmp_path / "ray", ray_address=address, workers=2, max_calls=150, **options
    )
    assert (capped.status, len(list(pids.iterdir()))) == ("partial", 3)
    resumed = beacof.resume(capped.path, scenario=Traced, max_calls=10**6)
    for kind in ("episodes", "encounters", "snapshots"):
        assert resumed.rows(kind) == alone.rows(kind)
