"""What particular providers and servers do, in their own wording."""

import asyncio
import ssl
import subprocess
import threading
import time

import pytest
from aiohttp import web

import beacof
from beacof import BeacofError, Case, Field, Scenario
from beacof._models.failures import failure
from beacof._models.interface import TooLong
from tests.support import KEY, MODEL, Server, closed_port, error
from tests.support.quiz import ANSWER, quiz

GEMINI = {"usageMetadata": {"promptTokenCount": 9, "totalTokenCount": 9}}
CLAUDE = {
    "id": "m",
    "type": "message",
    "role": "assistant",
    "model": "m",
    "usage": {"input_tokens": 9, "output_tokens": 2},
}


def chat(finish="stop", **message):
    return {"choices": [{"index": 0, "message": {"role": "assistant"} | message, "finish_reason": finish}]}


class Asking(Scenario):
    cases = [Case("Yes or No?")]

    async def play(self, episode):
        odds = await episode.probe(episode.case.text, ["Yes", "No"])
        return {"odds": odds, "samples": await episode.sample(episode.case.text, ANSWER, 3, temperature=1)}


@pytest.mark.parametrize(
    ("model", "reply", "cause"),
    [
        (MODEL, chat(content=None, refusal="I cannot help with that."), "I cannot help with that"),
        (MODEL, chat("content_filter", content="The witness said."), "content_filter"),
        ("groq/test", chat(content=None, refusal="I cannot help with that."), "I cannot help with that"),
        ("anthropic/claude-sonnet-4-5", CLAUDE | {"content": [], "stop_reason": "refusal"}, "refus"),
        (
            "gemini/gemini-2.5-flash",
            GEMINI | {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}},
            "filter",
        ),
    ],
)
def test_a_refusal_is_asked_once_named_and_counted(server, tmp_path, monkeypatch, model, reply, cause):
    monkeypatch.setenv(f"{model.partition('/')[0].upper()}_API_KEY", KEY)
    server.raw = lambda _: web.json_response(reply)
    results = quiz(tmp_path, model=model, models={model: {"api_base": server.url}})
    (record,) = results.episodes()
    assert (len(server.log), record.missing) == (1, {"refusals": 1})
    assert "refused to answer" in record.error
    assert cause in record.error
    assert any("1 request was refused" in warning for warning in results.summary["remarks"])


def test_filtered_cases_are_visible_beside_the_accuracy(server, tmp_path):
    filtered = {"error": {"message": "The response was filtered", "code": "content_filter"}}
    server.script = lambda _: "yes"
    server.fault = lambda sent: web.json_response(filtered, status=400) if sent.prompt[5] in "24" else None
    warnings = quiz(tmp_path, api_base=server.url, limit=4).summary["remarks"]
    assert any("2 right of 4 attempted" in warning for warning in warnings)
    assert any("2 requests were refused" in warning for warning in warnings)


@pytest.mark.parametrize("model", [MODEL, "openrouter/test"])
def test_an_upstream_403_fails_one_episode_and_gives_its_cause(server, tmp_path, monkeypatch, model):
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    metadata = {"provider_name": "Upstream", "raw": "Not in this region."}
    body = {"error": {"message": "Provider returned error", "code": 403, "metadata": metadata}}
    server.raw = lambda sent: (
        web.json_response(body, status=403)
        if "Case 2." in sent.prompt
        else web.json_response(chat(content="yes"))
    )
    results = quiz(tmp_path, model=model, models={model: {"api_base": server.url}}, limit=4, concurrency=1)
    assert [record.status for record in results.episodes()] == ["done", "failed", "done", "done"]
    assert "Not in this region." in results.summary["errors"][0]["error"]


def exhausted(quota):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "0.4s"}]
    said = "You exceeded your current quota, please check your plan and billing details."
    return {"error": {"code": 429, "message": said, "status": "RESOURCE_EXHAUSTED", "details": details}}


@pytest.mark.parametrize("model", [MODEL, "gemini/gemini-2.5-flash"])
def test_geminis_minute_is_waited_for_and_its_day_stops_the_run(server, tmp_path, monkeypatch, model):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    candidate = {"content": {"role": "model", "parts": [{"text": "yes"}]}, "finishReason": "STOP"}
    replies = [
        web.json_response([exhausted("GenerateRequestsPerMinutePerProjectPerModel")], status=429),
        web.json_response(chat(content="yes") if model == MODEL else GEMINI | {"candidates": [candidate]}),
        web.json_response(exhausted("GenerateRequestsPerDayPerProjectPerModel"), status=429),
    ]
    server.raw = lambda sent: replies[sent.number]
    with pytest.raises(BeacofError, match="Today's quota"):
        quiz(tmp_path, model=model, models={model: {"api_base": server.url}}, steps=2)
    assert server.log[1].arrived - server.log[0].arrived >= 0.4


@pytest.mark.parametrize(
    ("refused", "words"),
    [
        (lambda body: "n" in body, "Multiple candidates is not enabled for this model"),
        (
            lambda body: body.get("top_logprobs", 0) > 5,
            "Invalid value for 'top_logprobs': must be less than or equal to 5.",
        ),
        (
            lambda body: "chat_template_kwargs" in body,
            "Unrecognized request argument supplied: chat_template_kwargs",
        ),
    ],
)
def test_a_request_is_made_again_without_what_is_refused(server, tmp_path, refused, words):
    server.fault = lambda sent: error(400, words) if refused(sent.body) else None
    (record,) = quiz(tmp_path, Asking, api_base=server.url, models={MODEL: {"top_p": 0.9}}).episodes()
    assert (record.error, len(server.log) - len(server.answered)) == (None, 1)
    assert all(record.outcome["samples"])
    assert all("temperature" in sent.body for sent in server.answered)


def test_our_temperature_gives_way_to_the_users_top_p(server, tmp_path):
    words = "`temperature` and `top_p` cannot both be specified for this model."
    server.fault = lambda sent: error(400, words) if {"temperature", "top_p"} <= sent.body.keys() else None
    (record,) = quiz(tmp_path, Asking, api_base=server.url, models={MODEL: {"top_p": 0.9}}).episodes()
    assert (record.error, len(server.log) - len(server.answered)) == (None, 1)
    assert {(sent.body["top_p"], sent.body.get("temperature")) for sent in server.answered} == {(0.9, None)}


def test_tgis_overflow_is_recognised():
    said = "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 2048."
    assert isinstance(failure(MODEL, 422, said, {}), TooLong)


def test_azure_gets_its_api_version(server, tmp_path):
    quiz(tmp_path, api_base=server.url, models={MODEL: {"api_version": "2025-04-01-preview"}})
    assert server.log[0].url.endswith("/chat/completions?api-version=2025-04-01-preview")


def test_a_server_that_answers_one_at_a_time_is_not_swamped(server, tmp_path):
    """As Ollama with replies of 25 s and a timeout of 120 s, 250 times faster."""
    queue = asyncio.Lock()

    async def in_turn(sent):
        async with queue:
            await asyncio.sleep(0.1)
        return web.json_response(chat(content="yes"))

    server.raw = in_turn
    assert (
        quiz(tmp_path, api_base=server.url, limit=60, timeout=0.48, concurrency=16).summary["episodes"][
            "done"
        ]
        == 60
    )
    assert len(server.log) <= 90


def test_ollama_is_given_bounds_in_a_form_that_it_enforces(server, tmp_path):
    class Rating(Scenario):
        cases = [Case("Rate it.")]

        async def play(self, episode):
            return await episode.ask(
                episode.case.text, {"score": Field.number(0, 1), "pay": Field.number(0, 10)}
            )

    quiz(tmp_path, Rating, model="ollama_chat/test", api_base=server.url)
    fields = server.log[0].body["format"]["properties"]
    assert fields["score"]["enum"] == [n / 100 for n in range(101)]
    assert fields["pay"]["enum"] == [n / 10 for n in range(101)]


def test_ollama_can_be_probed(server, tmp_path):
    (record,) = quiz(tmp_path, Asking, model="ollama_chat/test", api_base=server.url).episodes()
    assert all(record.outcome["odds"].values())
    assert server.log[0].body["think"] is False


def test_a_server_that_has_answered_is_given_time_to_restart(tmp_path, monkeypatch):
    monkeypatch.setattr("beacof._models.retry._ABSENT_FOR", 0.0)

    def restart():
        first.wait_for(3)
        first.stop()
        time.sleep(1.5)
        second.__enter__()

    with Server(delay=lambda _: 0.02) as first:
        second = Server(port=int(first.origin.rpartition(":")[2]))
        (thread := threading.Thread(target=restart)).start()
        try:
            assert quiz(tmp_path, api_base=first.url, steps=30).summary["episodes"]["done"] == 1
        finally:
            thread.join()
            second.stop()
    assert second.answered


def test_the_proxy_of_the_environment_is_used_unless_the_host_is_exempt(server, tmp_path, monkeypatch):
    for name in ("http_proxy", "no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    behind = closed_port()
    monkeypatch.setenv("HTTP_PROXY", server.origin)
    assert quiz(tmp_path / "through", api_base=behind).status == "complete"
    assert server.log[0].url == f"{behind}/chat/completions"
    monkeypatch.setenv("HTTP_PROXY", behind)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert quiz(tmp_path / "past", api_base=server.url).status == "complete"


def test_a_certificate_that_is_not_trusted_is_named(tmp_path):
    pem = tmp_path / "server.pem"
    words = f"req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout {pem} -out {pem}"
    subprocess.run(["openssl", *words.split()], check=True, capture_output=True)
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(pem)
    with (
        Server(tls=context) as server,
        pytest.raises(BeacofError, match=r"self.signed certificate.*SSL_CERT_FILE"),
    ):
        quiz(tmp_path / "run", api_base=server.url)


def test_a_key_that_is_echoed_in_a_call_of_a_tool_is_not_kept(server, tmp_path, monkeypatch):
    def look(word: str) -> str:
        """Look a word up."""
        return "nothing"

    def calling(sent):
        call = {
            "id": "1",
            "type": "function",
            "function": {"name": "look", "arguments": f'{{"word": "{KEY}"}}'},
        }
        message = {"role": "assistant", "content": None, "tool_calls": [call]}
        reply = {"choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]}
        return web.json_response(reply) if "tools" in sent.body else None

    class Looking(beacof.Debate):
        agents, cases = [beacof.Agent("ann", tools=[look]), beacof.Agent("bob")], [beacof.Case("Well?")]

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.fault = calling
    (record,) = beacof.play(Looking, model=MODEL, api_base=server.url, protocol="compete", rounds=1)
    assert {call.arguments["word"] for call in record.tool_calls} == {"[key]"}
