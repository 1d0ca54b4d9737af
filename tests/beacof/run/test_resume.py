"""Replay, caps and failed episodes."""

import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import anyio
import pytest

import beacof
from beacof import BeacofError, Case, Episode, InputError, Scenario
from tests.support import MODEL, Server, error
from tests.support.quiz import ANSWER, Quiz, quiz

PRICED = {MODEL: {"price": {"input": 1000, "output": 2000}, "max_tokens": 20}}


class Echo(Scenario):
    """One prompt, in every place that a call can have."""

    cases = [Case("Same."), Case("Same.")]

    async def play(self, episode: Episode) -> Mapping[str, Any]:
        places = [{"seat": "a"}, {"seat": "a"}, {"seat": "b"}, {"seat": "a", "step": "later"}]
        return {"said": [await episode.say("Same.", **place) for place in places]}


class Pair(Scenario):
    cases = [Case("Two at once.")]

    async def play(self, episode: Episode) -> Mapping[str, Any]:
        return {"both": await episode.gather(episode.ask("Quick.", ANSWER), episode.ask("Slow.", ANSWER))}


def test_repeated_samples_of_one_prompt_stay_apart_through_replay(server: Server, tmp_path: Path) -> None:
    server.script = lambda exchange: f"Reply {exchange.number}."
    results = quiz(tmp_path, Echo, api_base=server.url, limit=2, repeats=2, max_calls=7)
    results = beacof.resume(tmp_path, scenario=Echo, max_calls=16)
    said = [text for episode in results.episodes() for text in episode.outcome["said"]]
    assert sorted(said) == sorted(f"Reply {number}." for number in range(16))
    assert len({exchange.body["seed"] for exchange in server.log}) == 16
    assert results.summary["usage"]["replayed"] > 0


def test_a_stored_reply_is_not_replayed_for_a_changed_prompt(server: Server, tmp_path: Path) -> None:
    class Reworded(Quiz):
        name = "quiz"

        async def play(self, episode: Episode) -> Mapping[str, Any]:
            return {"answers": [(await episode.ask("Reworded.", ANSWER))["answer"]]}

    quiz(tmp_path, api_base=server.url, steps=2, max_calls=1)
    results = beacof.resume(tmp_path, scenario=Reworded, max_calls=9, pay_again=True)
    assert results.summary["usage"]["replayed"] == 0
    assert server.log[1].prompt.startswith("Reworded.")


@pytest.mark.parametrize("cap", [0, 1, 13])
def test_the_call_cap_counts_calls_in_flight_and_keeps_them(server: Server, tmp_path: Path, cap: int) -> None:
    server.delay = lambda exchange: 0.01 * (exchange.number % 3)
    results = quiz(tmp_path, api_base=server.url, limit=20, steps=2, concurrency=8, max_calls=cap)
    assert (results.status, results.usage.calls, len(server.log)) == ("partial", cap, cap)
    assert f"--max-calls {cap}" in results.summary["stopped"]
    assert beacof.resume(tmp_path, scenario=Quiz).usage.calls == cap
    finished = beacof.resume(tmp_path, scenario=Quiz, max_calls=40)
    assert (finished.status, finished.usage.calls, len(server.log)) == ("complete", 40, 40)


def test_a_cap_waits_for_a_slow_paid_call(
    server: Server, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("beacof._run.runner._GRACE", 0.0)
    server.delay = lambda exchange: 0 if exchange.number else 0.4
    assert quiz(tmp_path, api_base=server.url, limit=9, max_calls=3).usage.calls == 3


def test_a_failed_attempt_does_not_use_up_the_cap(server: Server, tmp_path: Path) -> None:
    server.fault = lambda exchange: 503 if exchange.number < 4 else None
    assert quiz(tmp_path, api_base=server.url, limit=5, max_calls=5).status == "complete"


def test_a_call_that_a_scenario_cancels_gives_its_place_back(server: Server, tmp_path: Path) -> None:
    class Impatient(Scenario):
        cases = [Case("Hurry.")]

        async def play(self, episode: Episode) -> Mapping[str, Any]:
            with anyio.move_on_after(0.2):
                await episode.say("Never answered.")
            with anyio.fail_after(20):
                return {"said": await episode.say("Answered.")}

    server.fault = lambda exchange: "hang" if "Never" in exchange.prompt else None
    assert quiz(tmp_path, Impatient, api_base=server.url, max_calls=1).status == "complete"


def test_the_cost_cap_is_never_passed_and_can_be_raised(server: Server, tmp_path: Path) -> None:
    def billed() -> float:
        return sum(e.usage["prompt_tokens"] + 2 * e.usage["completion_tokens"] for e in server.log) / 1000

    server.delay = lambda _: 0.005
    results = quiz(tmp_path, api_base=server.url, limit=60, models=PRICED, max_cost=1.0)
    assert results.status == "partial"
    assert 0.5 < billed() <= 1.0
    assert results.usage.cost == pytest.approx(billed())
    finished = beacof.resume(tmp_path, scenario=Quiz, max_cost=5)
    assert (finished.status, len(server.log)) == ("complete", 60)
    assert finished.usage.cost == pytest.approx(billed())


def test_a_cost_cap_needs_a_price(server: Server, tmp_path: Path) -> None:
    with pytest.raises(InputError, match="needs the price of openai/test"):
        quiz(tmp_path, api_base=server.url, max_cost=1)
    assert not server.log


@pytest.mark.parametrize("status", [400, 401])
def test_a_failure_does_not_cancel_a_paid_call_beside_it(server: Server, tmp_path: Path, status: int) -> None:
    server.delay = lambda exchange: 0.3 if "Slow" in exchange.prompt else 0.05
    server.fault = lambda exchange: status if "Quick" in exchange.prompt else None
    if status == 401:
        with pytest.raises(BeacofError, match="API key"):
            quiz(tmp_path, Pair, api_base=server.url)
    else:
        quiz(tmp_path, Pair, api_base=server.url)
    server.fault = lambda _: None
    assert beacof.resume(tmp_path, scenario=Pair).status == "complete"
    assert sum("Slow" in exchange.prompt for exchange in server.log) == 1


def test_a_failed_episode_is_counted_and_retried_from_where_it_failed(server: Server, tmp_path: Path) -> None:
    server.fault = lambda e: error(400, "Filtered.") if "Case 2. So far: ['" in e.prompt else None
    results = quiz(tmp_path, api_base=server.url, limit=4, steps=2)
    assert [episode.status for episode in results.episodes()] == ["done", "failed", "done", "done"]
    assert (results.status, results.metrics["default"]["accuracy"].n) == ("partial", 3)
    assert results.summary["results"][0]["episodes"] == {"done": 3, "failed": 1}
    assert "Filtered." in results.summary["errors"][0]["error"]
    server.fault = lambda _: None
    results = beacof.resume(tmp_path, scenario=Quiz)
    assert (results.status, results.summary["usage"]["replayed"], len(server.log)) == ("complete", 1, 9)


def test_an_unreadable_reply_is_asked_for_twice_more_in_each_sitting(server: Server, tmp_path: Path) -> None:
    server.script = lambda _: '{"answer": "maybe"}'
    (episode,) = quiz(tmp_path, api_base=server.url).episodes()
    assert (episode.status, episode.outcome, episode.usage.calls) == ("failed", {}, 3)
    assert ["must be exactly one of yes, no" in e.prompt for e in server.log] == [False, True, True]
    assert beacof.resume(tmp_path, scenario=Quiz).usage.calls == 6
    server.script = lambda _: None
    assert beacof.resume(tmp_path, scenario=Quiz).status == "complete"
    assert len({exchange.identity for exchange in server.log}) == len(server.log) == 7


def test_a_reply_cut_at_the_token_limit_is_given_more_room(tmp_path: Path) -> None:
    limits = []

    async def thinker(request: beacof.Request) -> beacof.Reply:
        limits.append(request.max_tokens)
        return beacof.Reply("<think>Hm", cut=(0,)) if len(limits) < 3 else beacof.Reply("yes")

    assert quiz(tmp_path, model=thinker).status == "complete"
    assert limits == [limits[0], 8 * limits[0], 32_768]


def test_a_run_resumes_after_its_data_its_folder_and_its_server_have_moved(
    server: Server, tmp_path: Path
) -> None:
    (data := tmp_path / "cases.csv").write_text("text,gold\nOne.,yes\nTwo.,no\nThree.,yes\n")
    with Server() as old:
        quiz(tmp_path / "run", api_base=old.url, data=data, limit=3, max_calls=1)
    data.unlink()
    moved = (tmp_path / "run").rename(tmp_path / "odd ?name #1 é")
    assert beacof.resume(moved, scenario=Quiz, api_base=server.url, max_calls=3).status == "complete"
    assert len(server.log) == 2


def test_prompts_can_be_left_out_of_the_store_without_losing_replay(server: Server, tmp_path: Path) -> None:
    quiz(tmp_path, api_base=server.url, steps=2, max_calls=1, keep_prompts=False)
    assert beacof.resume(tmp_path, scenario=Quiz, max_calls=2).status == "complete"
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as db:
        assert db.execute("SELECT request FROM calls").fetchall() == [(None,), (None,)]
