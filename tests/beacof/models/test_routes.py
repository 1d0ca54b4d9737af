"""What every served route must do, over HTTP."""

import asyncio
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from aiohttp import web

import beacof
from beacof import BeacofError, Case, Episode, InputError, Reply, Request, Results, Scenario
from beacof._calls.question import Prompt
from tests.support import KEY, MODEL, Server, closed_port, error
from tests.support.quiz import ANSWER, Quiz, quiz, stored_bytes

Run = Callable[..., Results]
every_route = pytest.mark.parametrize("run", ["direct", "litellm", "ollama"], indirect=True)
openai_routes = pytest.mark.parametrize("run", ["direct", "litellm"], indirect=True)


class Sampling(Scenario):
    cases = [Case("Toss a coin.")]

    async def play(self, episode: Episode) -> dict[str, Any]:
        samples = await episode.sample(episode.case.text, ANSWER, 12, temperature=1)
        return {"answers": [sample and sample["answer"] for sample in samples]}


class Probing(Scenario):
    cases = [Case("Yes or No?")]

    async def play(self, episode: Episode) -> dict[str, Any]:
        return await episode.probe(episode.case.text, ["Yes", "No"])


class Remembering(Scenario):
    cases = [Case("The case.")]

    async def play(self, episode: Episode) -> dict[str, Any]:
        history = [f"Turn {number}: {'word ' * 40}" for number in range(8)]
        return {"said": await episode.say(Prompt("Speak.", episode.case.text, history))}


@pytest.fixture
def run(
    request: pytest.FixtureRequest, server: Server, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> Run:
    """Runs a scenario on the server by one route, by default the direct one."""
    route = getattr(request, "param", "direct")

    def go(url: str = server.url, **options: Any) -> Results:
        if route == "litellm":  # without --api-base, openai/ is litellm's
            monkeypatch.setenv("OPENAI_BASE_URL", url)
            return quiz(tmp_path / "run", **options)
        model = "ollama_chat/test" if route == "ollama" else MODEL
        return quiz(tmp_path / "run", model=model, api_base=url, **options)

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    return go


def completion(text: Any, **choice: Any) -> web.Response:
    return web.json_response({"choices": [{"message": {"content": text}, "finish_reason": "stop", **choice}]})


@every_route
def test_a_court_debate_is_well_formed_and_its_usage_is_the_servers(run: Run, server: Server) -> None:
    results = run(scenario="court_debate", rounds=2)
    (episode,) = results.episodes()
    assert results.status == "complete"
    assert [turn.speaker for turn in episode.turns] == ["prosecution", "defence"] * 2
    assert results.usage.calls == len(server.log)
    for kind in ("prompt_tokens", "completion_tokens"):
        assert getattr(results.usage, kind) == sum(exchange.usage[kind] for exchange in server.log)
    assert results.usage.cost is None
    assert not episode.notes


@every_route
def test_each_kind_of_fault_costs_one_more_attempt(run: Run, server: Server) -> None:
    faults = dict(enumerate([429, 500, 503, "reset", "cut", "html", web.json_response({})]))
    server.fault = lambda exchange: faults.get(exchange.number)
    results = run()
    assert (results.status, results.usage.calls) == ("complete", 1)
    assert len(server.log) == len(faults) + 1


@every_route
def test_no_client_retries_behind_the_policy(run: Run, server: Server) -> None:
    server.fault = lambda _: error(500, "The disk is on fire.")
    (episode,) = run(attempts=2).episodes()
    assert len(server.log) == 2
    assert (episode.status, episode.outcome) == ("failed", {})
    assert "on fire" in episode.error


@openai_routes
def test_retry_after_is_waited_for(run: Run, server: Server) -> None:
    server.fault = lambda exchange: None if exchange.number else error(429, Retry_After="0.4")
    run()
    first, second = server.log
    assert second.arrived - first.arrived >= 0.4


@openai_routes
def test_a_refused_schema_goes_in_the_prompt_from_then_on(run: Run, server: Server) -> None:
    server.refuses = frozenset({"response_format"})
    (episode,) = run(steps=3).episodes()
    assert ["response_format" in exchange.body for exchange in server.log] == [True, False, False, False]
    assert all('"enum": ["yes", "no"]' in exchange.prompt for exchange in server.answered)
    assert episode.notes == (f"{MODEL} takes no schema, so it was put in the prompt",)


def test_a_refusal_with_another_cause_does_not_cost_later_calls_their_schema(
    run: Run, server: Server
) -> None:
    server.fault = lambda exchange: (
        error(400, "Filtered: schema of a lock.") if "Case 1." in exchange.prompt else None
    )
    server.delay = lambda exchange: 0 if "Case 1." in exchange.prompt else 0.1
    assert run(limit=2, steps=2).summary["episodes"] == {"total": 2, "done": 1, "failed": 1}
    assert all("response_format" in exchange.body for exchange in server.answered)


@openai_routes
def test_samples_come_from_one_request(run: Run, server: Server) -> None:
    (episode,) = run(scenario=Sampling).episodes()
    assert [exchange.body["n"] for exchange in server.log] == [12]
    assert len(episode.outcome["answers"]) == 12


@pytest.mark.parametrize(
    ("run", "quirk"),
    [("direct", "refuses"), ("direct", "ignores"), ("litellm", "refuses"), ("ollama", "ignores")],
    indirect=["run"],
)
def test_without_n_each_sample_is_its_own_call(run: Run, server: Server, quirk: str) -> None:
    setattr(server, quirk, frozenset({"n"}))
    (episode,) = run(scenario=Sampling).episodes()
    assert len({exchange.identity for exchange in server.answered}) == len(server.answered) == 12
    assert set(episode.outcome["answers"]) == {"yes", "no"}


@openai_routes
@pytest.mark.parametrize("parameter", ["seed", "temperature"])
def test_a_dropped_parameter_is_recorded(run: Run, server: Server, parameter: str) -> None:
    server.refuses = frozenset({parameter})
    assert run().summary["notes"] == [
        {"note": f"{MODEL} takes no {parameter}, so none was sent", "episodes": 1}
    ]


def test_the_token_limit_takes_its_newer_name_when_asked(run: Run, server: Server) -> None:
    server.refuses = frozenset({"max_tokens"})
    run(models={MODEL: {"max_tokens": 77, "top_p": 0.5}})
    assert server.answered[0].body.items() >= {"max_completion_tokens": 77, "top_p": 0.5}.items()


@openai_routes
def test_a_probe_reads_token_probabilities(run: Run, server: Server) -> None:
    (episode,) = run(scenario=Probing).episodes()
    assert server.log[0].body.items() >= {"max_tokens": 1, "logprobs": True}.items()
    assert episode.outcome.keys() == {"Yes", "No"}
    assert all(0.01 <= chance <= 1 / 7 for chance in episode.outcome.values())


@pytest.mark.parametrize(
    ("run", "quirk"), [("direct", "refuses"), ("direct", "ignores"), ("ollama", "ignores")], indirect=["run"]
)
def test_a_probe_without_probabilities_stops_the_run(run: Run, server: Server, quirk: str) -> None:
    setattr(server, quirk, frozenset({"logprobs"}))
    with pytest.raises(BeacofError, match="no token probabilities"):
        run(scenario=Probing)


def test_impossible_tokens_are_left_out_of_a_probe(run: Run, server: Server) -> None:
    logprobs = {"Yes": 0.0, "No": float("-inf"), " No": None}
    top = [{"token": token, "logprob": logprob} for token, logprob in logprobs.items()]
    server.fault = lambda _: completion("Yes", logprobs={"content": [{"top_logprobs": top}]})
    (episode,) = run(scenario=Probing).episodes()
    assert episode.outcome == {"Yes": 1.0, "No": 0.0}


@every_route
def test_an_overlong_history_loses_its_oldest_turns_and_says_so(run: Run, server: Server) -> None:
    server.context = 1000
    (episode,) = run(scenario=Remembering).episodes()
    (sent,) = server.answered
    assert sent.prompt.startswith("The case.")
    assert [number for number in range(8) if f"Turn {number}:" in sent.prompt] == [4, 5, 6, 7]
    assert episode.notes == ("model at ask: the oldest 4 turns did not fit",)


def test_a_case_that_cannot_fit_fails_and_is_never_shortened(run: Run, server: Server) -> None:
    server.context = 10
    (episode,) = run(scenario=Remembering).episodes()
    assert "too long" in episode.error
    assert all(exchange.prompt.startswith("The case.") for exchange in server.log)


def test_a_context_crowded_by_other_requests_costs_no_history(run: Run, server: Server) -> None:
    server.fault = lambda exchange: None if exchange.number else error(500, "Context size has been exceeded.")
    run(scenario=Remembering)
    assert server.log[0].body == server.log[1].body


@pytest.mark.parametrize("run", ["ollama"], indirect=True)
def test_ollama_is_told_its_context_and_not_to_truncate(run: Run, server: Server) -> None:
    run(models={"ollama_chat/test": {"context": 16384}})
    (sent,) = server.log
    assert (sent.body["options"]["num_ctx"], sent.body["truncate"]) == (16384, False)
    assert sent.body["format"]["properties"]["answer"]["enum"] == ["yes", "no"]


@pytest.mark.parametrize(
    "bad",
    [
        lambda: web.json_response({"error": {"message": "Upstream is down.", "code": 502}}),
        lambda: completion("Upstream is down.", finish_reason="error"),
        lambda: completion({"text": "Upstream is down."}),
        lambda: web.json_response({"choices": []}),
    ],
)
def test_an_error_under_status_200_never_becomes_a_speech(run: Run, server: Server, bad: Any) -> None:
    server.fault = lambda exchange: None if exchange.number else bad()
    (episode,) = run(scenario=Remembering).episodes()
    assert episode.outcome["said"].endswith("settles it.")


def test_half_a_character_and_missing_usage_do_not_lose_a_reply(run: Run, server: Server) -> None:
    server.fault = lambda _: completion([{"type": "text", "text": "Fine \ud83d."}])
    (episode,) = run(scenario=Remembering).episodes()
    assert episode.outcome == {"said": "Fine ?."}
    assert episode.usage.prompt_tokens > 400
    assert "estimated" in episode.notes[0]


@openai_routes
@pytest.mark.parametrize(
    ("refusal", "cause"),
    [
        ((401, "Incorrect API key."), "refused the API key"),
        ((404, "The model `test` does not exist."), "does not know openai/test"),
        ((429, "You exceeded your current quota."), "quota .* is used up"),
        ((402, "Payment required."), "quota .* is used up"),
    ],
)
def test_a_fault_of_the_account_stops_the_run_and_leaves_it_resumable(
    run: Run, server: Server, tmp_path: Path, refusal: tuple[int, str], cause: str
) -> None:
    server.fault = lambda exchange: error(*refusal) if exchange.number >= 3 else None
    with pytest.raises(BeacofError, match=cause):
        run(limit=12, concurrency=2)
    assert len(server.log) <= 3 + 2
    assert beacof.load(tmp_path / "run").summary["episodes"] == {"total": 12, "done": 3, "failed": 0}
    server.fault = lambda _: None
    assert run(limit=12).status == "complete"
    assert len(server.answered) == 12


def test_a_quota_that_renews_is_waited_for(run: Run, server: Server) -> None:
    refusal = error(429, "You exceeded your current quota.", Retry_After="0.3")
    server.fault = lambda exchange: None if exchange.number else refusal
    assert run().status == "complete"
    refused, answered = server.log
    assert answered.arrived - refused.arrived >= 0.3


@every_route
def test_an_absent_server_stops_the_run(run: Run, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("beacof._models.retry._ABSENT_FOR", 0.0)
    with pytest.raises(BeacofError, match="Cannot reach"):
        run(closed_port(), limit=5)
    assert beacof.load(tmp_path / "run").summary["episodes"]["failed"] == 0
    assert run(limit=5).status == "complete"


@openai_routes
@pytest.mark.parametrize("status", [200, 400, 401, 500])
def test_an_echoed_key_is_never_stored_or_shown(
    run: Run, server: Server, tmp_path: Path, capfd: pytest.CaptureFixture[str], status: int
) -> None:
    server.key = KEY
    server.script = lambda _: f"Your key is {KEY}."
    server.fault = lambda _: None if status == 200 else error(status, f"Your key is {KEY}.")
    try:
        shown = json.dumps(run(scenario=Remembering, attempts=2).summary)
    except BeacofError as stop:
        shown = str(stop)
    assert b"Your key is [key]." in stored_bytes(tmp_path)
    assert KEY not in shown + "".join(capfd.readouterr()) + stored_bytes(tmp_path).decode("latin-1")


def test_the_key_is_optional_and_may_come_from_any_variable(
    server: Server, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    quiz(tmp_path / "open", model="hosted_vllm/org/name", api_base=f"{server.url}/chat/completions")
    monkeypatch.setenv("LAB", "abc\n")
    quiz(tmp_path / "locked", models={MODEL: {"api_base": server.url, "api_key_env": "LAB"}})
    assert [exchange.headers.get("Authorization") for exchange in server.log] == [None, "Bearer abc"]
    assert server.log[0].body["model"] == "org/name"


def test_a_listed_price_is_charged(server: Server, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    usage = quiz(tmp_path, model="openai/gpt-4o-mini", max_cost=1).usage
    assert usage.cost == pytest.approx((0.15 * usage.prompt_tokens + 0.6 * usage.completion_tokens) / 1e6)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"model": "ollama/llama"}, "Use ollama_chat/llama"),
        ({"model": "synthetc"}, "Did you mean 'synthetic'"),
        ({"model": "no-such-family"}, "Unknown model"),
        ({"model": "hosted_vllm/x"}, "needs its server"),
        ({"model": "synthetic?acuracy=1"}, "Did you mean 'accuracy'"),
        ({"model": "local/missing.gguf"}, "no model file"),
        ({"api_base": "localhost:8000"}, "must start with http"),
        ({"api_base": "http://me:secret@localhost"}, "may not hold credentials"),
        ({"models": {MODEL: {"api_key": "secret"}}}, "api_key_env"),
        ({"models": {MODEL: {"api_key_env": "NOT_SET_ANYWHERE"}}}, "is not set"),
    ],
)
def test_a_bad_model_is_refused_before_a_run_is_made(tmp_path: Path, options: Any, complaint: str) -> None:
    with pytest.raises(InputError, match=complaint):
        quiz(tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_a_model_of_your_own_is_retried_sampled_and_counted(tmp_path: Path) -> None:
    seen: list[Request] = []

    async def mine(request: Request) -> Reply:
        seen.append(request)
        if len(seen) == 1:
            raise ConnectionError
        return Reply("yes", completion_tokens=2)

    results = quiz(tmp_path, Sampling, model=mine)
    assert [request.n for request in seen] == [12, 12] + [1] * 11
    assert (results.status, results.usage.completion_tokens) == ("complete", 24)


def test_your_own_model_may_count_tokens_as_its_client_does(tmp_path: Path) -> None:
    async def mine(request: Request) -> Reply:
        return Reply("yes", prompt_tokens=None, completion_tokens=np.int64(2), cached_tokens=None)

    models = {"mine": {"price": {"input": 1, "output": 1}}}
    results = quiz(tmp_path, model=mine, limit=3, models=models, max_cost=1)
    assert (results.status, results.usage.completion_tokens) == ("complete", 6)


def test_a_mistake_in_your_own_model_stops_the_run_at_its_line(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    async def mine(request: Request) -> str:
        raise RuntimeError(f"bad key {KEY}")

    monkeypatch.setenv("MY_API_KEY", KEY)
    with pytest.raises(BeacofError, match=r"test_routes.py, line \d+: RuntimeError: bad key \[key\]"):
        quiz(tmp_path, model=mine, limit=50)


def test_a_moderated_prompt_fails_only_its_own_episode(run: Run, server: Server) -> None:
    server.fault = lambda sent: error(403, "Your input was flagged.") if "Case 2." in sent.prompt else None
    assert run(limit=3).summary["episodes"] == {"total": 3, "done": 2, "failed": 1}


def test_a_run_that_ends_leaves_the_connections_of_another_open(server: Server, tmp_path: Path) -> None:
    server.delay = lambda sent: 1.5 if sent.body["model"] == "slow" else 0.2
    options = {"api_base": server.url, "limit": 1, "report": False}

    async def both() -> None:
        names = ("slow", "quick")
        await asyncio.gather(
            *(
                beacof.arun(Quiz, model=f"ollama_chat/{name}", out=tmp_path / name, **options)
                for name in names
            )
        )

    asyncio.run(both())
    assert len(server.log) == 2
