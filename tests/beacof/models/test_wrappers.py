"""The retry policy, the limits and the replicas that all routes share."""

import asyncio
import email.utils
import itertools
import json
import re
import time
import zlib
from collections import Counter
from pathlib import Path

import anyio.to_thread
import pytest

import beacof
from beacof import BeacofError, Case, Episode, Request, Scenario
from beacof._models.failures import failure
from beacof._models.limits import ConcurrencyLimit
from tests.support import MODEL, Exchange, Fault, Server, closed_port, error
from tests.support.quiz import Quiz, quiz, stored_bytes

FAULTS = (429, 500, 503, "reset", "hang", "cut", "html")


def cases_seen(server: Server) -> set[str]:
    return {re.findall(r"Case (\d+)", exchange.prompt)[0] for exchange in server.answered}


def events(folder: Path, name: str) -> list[dict]:
    logged = map(json.loads, (folder / "events.jsonl").read_text().splitlines())
    return [event for event in logged if event["event"] == name]


def test_with_three_requests_in_ten_failing_the_run_equals_a_clean_one(
    server: Server, tmp_path: Path
) -> None:
    options = {"api_base": server.url, "limit": 12, "rounds": 2}
    clean = quiz(tmp_path / "clean", "court_debate", **options)
    tries: Counter[str] = Counter()
    met: Counter[Fault] = Counter()

    def unreliable(exchange: Exchange) -> Fault | None:
        tries[exchange.identity] += 1
        draw = zlib.crc32(f"{tries[exchange.identity]} {exchange.identity}".encode())
        if draw % 10 >= 3:
            return None
        met[fault := FAULTS[draw // 10 % len(FAULTS)]] += 1
        return fault

    server.fault = unreliable
    rough = quiz(tmp_path / "rough", "court_debate", timeout=0.5, **options)
    assert met.keys() == set(FAULTS)
    assert rough.status == "complete"
    assert list(rough.episodes()) == list(clean.episodes())
    assert (rough.metrics, rough.usage) == (clean.metrics, clean.usage)


def test_a_bad_spell_of_twelve_failures_is_ridden_out(server: Server, tmp_path: Path) -> None:
    server.fault = lambda exchange: 503 if exchange.number < 12 else None
    assert quiz(tmp_path, api_base=server.url, backoff=0).status == "complete"
    assert (len(server.log), len(server.answered), len(events(tmp_path, "retry"))) == (13, 1, 12)


def test_waits_double_and_are_jittered(server: Server, tmp_path: Path) -> None:
    server.fault = lambda _: 503
    quiz(tmp_path, api_base=server.url, backoff=0.1, attempts=4, limit=2)
    waits = [(event["attempt"], event["wait"]) for event in events(tmp_path, "retry")]
    assert len(waits) == 6
    assert all(0.025 * 2**attempt <= wait <= 0.05 * 2**attempt for attempt, wait in waits)
    assert len(set(waits)) > 3
    assert server.log[-1].arrived - server.log[0].arrived >= 0.05 + 0.1 + 0.2


def test_retry_after_may_be_a_date_or_nonsense() -> None:
    def wait(value: str) -> float | None:
        return failure(MODEL, 503, "Busy.", {"retry-after": value}).retry_after

    assert 500 < wait(email.utils.formatdate(time.time() + 600, usegmt=True)) <= 600
    assert [wait(value) for value in ("-3", "soon", "inf", "")] == [0, None, None, None]


def test_a_wait_of_hours_stops_the_run(server: Server, tmp_path: Path) -> None:
    server.fault = lambda _: error(429, Retry_After="7200")
    with pytest.raises(BeacofError, match="a wait of 120 minutes"):
        quiz(tmp_path, api_base=server.url)


@pytest.mark.parametrize("status", [400, 500])
def test_a_server_that_fails_everything_does_not_fail_every_episode(
    server: Server, tmp_path: Path, status: int
) -> None:
    server.fault = lambda _: status
    with pytest.raises(BeacofError, match=r"Every (recent call|episode so far) has failed.*went wrong"):
        quiz(tmp_path, api_base=server.url, limit=200, attempts=2, concurrency=2)
    assert beacof.load(tmp_path).summary["episodes"]["failed"] < 20


@pytest.mark.parametrize("status", [400, 500])
def test_episodes_that_always_fail_do_not_block_a_resume(server: Server, tmp_path: Path, status: int) -> None:
    server.fault = lambda exchange: status if re.search(r"Case \d*[05]\.", exchange.prompt) else None
    first = quiz(tmp_path, api_base=server.url, limit=200, attempts=1, concurrency=1, max_calls=140)
    assert first.summary["episodes"]["failed"] > 30
    assert beacof.resume(tmp_path, scenario=Quiz, max_calls=999).summary["episodes"]["done"] == 160


def test_models_on_one_server_share_the_lowest_concurrency(server: Server, tmp_path: Path) -> None:
    server.delay = lambda _: 0.02
    models = {"openai/b": {"concurrency": 3}}
    options = {"model": ["openai/a", "openai/b"], "models": models, "rounds": 1, "limit": 8}
    quiz(tmp_path, "court_debate", api_base=server.url, **options)
    assert {exchange.body["model"] for exchange in server.log} == {"a", "b"}
    assert max(exchange.in_flight for exchange in server.log) == 3


def test_concurrency_shrinks_under_429_and_grows_back(server: Server, tmp_path: Path) -> None:
    server.delay = lambda _: 0.02
    server.fault = lambda exchange: 429 if exchange.number < 24 else None
    assert quiz(tmp_path, api_base=server.url, limit=120, concurrency=8).status == "complete"
    assert max(exchange.in_flight for exchange in server.log[22:26]) <= 2
    assert max(exchange.in_flight for exchange in server.log[60:]) == 8


@pytest.mark.anyio
async def test_one_burst_of_429_halves_the_window_once() -> None:
    window, sent_at = ConcurrencyLimit(16), time.monotonic() - 1
    for _ in range(16):
        window.throttled(sent_at)
    assert window.places == 8
    for _ in range(8):
        window.succeeded()
    assert window.places == 9


@pytest.mark.anyio
@pytest.mark.parametrize("admitted", [False, True])
async def test_a_call_that_is_cancelled_as_it_waits_keeps_no_place(admitted: bool) -> None:
    window = ConcurrencyLimit(1)
    await window.__aenter__()
    first, second = (asyncio.ensure_future(window.__aenter__()) for _ in range(2))
    await asyncio.sleep(0)
    if admitted:
        await window.__aexit__()
    first.cancel()
    if not admitted:
        await window.__aexit__()
    await asyncio.wait_for(second, 5)
    assert (first.cancelled(), window.full) == (True, True)
    await window.__aexit__()
    assert not window.full


def test_requests_per_minute_spread_the_calls(server: Server, tmp_path: Path) -> None:
    began = time.monotonic()
    quiz(tmp_path, api_base=server.url, limit=8, requests_per_minute=600)
    assert len(server.log) == 8
    assert all(exchange.arrived - began >= 0.1 * exchange.number for exchange in server.log)


def test_tokens_per_minute_count_what_was_really_used(server: Server, tmp_path: Path) -> None:
    server.script = lambda _: '{"answer": "yes"}' + " " * 4000  # far more than was set aside
    began = time.monotonic()
    models = {MODEL: {"tokens_per_minute": 60 * 8000, "max_tokens": 10}}
    quiz(tmp_path, api_base=server.url, steps=5, models=models)
    assert len(server.log) == 5
    used = itertools.accumulate(exchange.usage["total_tokens"] for exchange in server.log)
    assert all(e.arrived - began >= before / 8000 for e, before in zip(server.log[1:], used, strict=False))


def test_a_reply_that_lands_as_its_caller_is_cancelled_is_kept_and_counted(tmp_path: Path) -> None:
    scopes = []

    class Impatient(Scenario):
        cases = [Case("Speak.")]

        async def play(self, episode: Episode) -> dict:
            async with anyio.create_task_group() as group:
                scopes.append(group.cancel_scope)
                for _ in range(2):  # the second waits for the first's place
                    group.start_soon(episode.say, episode.case.text)
            return {}

    async def mine(request: Request) -> str:
        await anyio.sleep(0.01)
        scopes[0].cancel()
        return "Paid for."

    models = {"mine": {"price": {"input": 1, "output": 1}, "tokens_per_minute": 1e9}}
    results = quiz(tmp_path, Impatient, model=mine, models=models, concurrency=1, max_cost=1)
    assert b"Paid for." in stored_bytes(tmp_path)
    assert results.usage.calls == next(iter(results.episodes())).usage.calls == 1


def test_replicas_share_the_load_and_an_episode_stays_on_one(server: Server, tmp_path: Path) -> None:
    with Server() as other:
        server.delay = other.delay = lambda _: 0.02
        quiz(tmp_path, api_base=[server.url, other.url], limit=20, steps=3, concurrency=2)
    assert len(server.log) == len(other.log) == 30
    assert not cases_seen(server) & cases_seen(other)
    assert [max(exchange.in_flight for exchange in one.log) for one in (server, other)] == [2, 2]


def test_a_replica_that_is_not_there_is_routed_around(server: Server, tmp_path: Path) -> None:
    with Server() as other:
        results = quiz(tmp_path, api_base=[server.url, dead := closed_port(), other.url], limit=30, steps=2)
    assert results.status == "complete"
    assert len(server.log) == len(other.log) == 30
    assert not cases_seen(server) & cases_seen(other)
    assert [event["server"] for event in events(tmp_path, "server_unreachable")] == [dead]


def test_a_replica_that_only_fails_is_left_alone(server: Server, tmp_path: Path) -> None:
    with Server(fault=lambda _: 503) as sick:
        results = quiz(tmp_path, api_base=[sick.url, server.url], limit=100, concurrency=1)
    assert results.status == "complete"
    assert 0 < len(sick.log) < 50


@pytest.mark.anyio
async def test_a_replica_that_dies_in_a_run_loses_nothing(server: Server, tmp_path: Path) -> None:
    with Server(fault=lambda exchange: "hang" if exchange.number >= 5 else None) as doomed:

        def kill() -> None:
            doomed.wait_for(7)
            doomed.stop()

        async with anyio.create_task_group() as group:
            group.start_soon(anyio.to_thread.run_sync, kill)
            options = {"model": MODEL, "api_base": [doomed.url, server.url], "report": False, "backoff": 0}
            results = await beacof.arun(Quiz, out=tmp_path, limit=20, steps=2, **options)
    assert results.status == "complete"
    assert (len(doomed.answered), len(server.answered)) == (5, 35)
