"""Models that reason before they answer."""

import json
import math

import pytest
from aiohttp import web

import beacof
from beacof import InputError
from tests.support import MODEL, error, protocol
from tests.support.quiz import quiz, stored_bytes

UNFINISHED = "Could not finish the message because max_tokens or model output limit was reached."


def thinker(tokens, says_so=False):
    """A fault that answers as a model does which first spends `tokens` on reasoning."""

    def answer(sent):
        reply, limit = protocol.completion(sent.body), sent.body["max_tokens"]
        if limit < tokens + reply["usage"]["completion_tokens"]:
            if says_so:
                return error(400, UNFINISHED)
            reply["choices"] = [{"message": {"content": None}, "finish_reason": "length"}]
            reply["usage"]["completion_tokens"] = 0
        spent = min(tokens, limit)
        used = {"prompt_tokens": 100, "completion_tokens": reply["usage"]["completion_tokens"] + spent}
        return web.json_response(
            reply | {"usage": used | {"completion_tokens_details": {"reasoning_tokens": spent}}}
        )

    return answer


def requests_for(run, server, fault, **options):
    server.fault = fault
    server.log.clear()
    results = run("medqa", model=MODEL, api_base=server.url, limit=10, early_stop=False, **options)
    assert results.summary["episodes"]["done"] == 10
    return len(server.log)


@pytest.mark.parametrize("protocol", ["beacof", "vote", "single"])
@pytest.mark.parametrize(("tokens", "says_so"), [(1500, False), (6000, False), (6000, True)])
def test_the_room_that_a_model_needs_is_remembered(run, server, tokens, says_so, protocol):
    plain = requests_for(run, server, lambda _: None, protocol=protocol)
    assert requests_for(run, server, thinker(tokens, says_so), protocol=protocol) <= 1.25 * plain


@pytest.mark.parametrize("protocol", ["vote", "beacof"])
@pytest.mark.parametrize("says_so", [False, True])
def test_a_limit_that_reasoning_outgrows_is_named_and_can_be_raised(run, server, says_so, protocol):
    slow = thinker(6000, says_so)
    server.fault = lambda sent: slow(sent) if sent.number >= 3 else None
    options = {"model": MODEL, "api_base": server.url, "limit": 2, "protocol": protocol, "concurrency": 1}
    first = run("medqa", **options, models={MODEL: {"max_tokens": 2000}})
    failed = [record.error for record in first.episodes() if record.error]
    assert failed
    assert all("2,000 tokens on reasoning" in cause and "raise max_tokens" in cause for cause in failed)
    paid = {sent.prompt + str(sent.body["seed"]) for sent in server.log[:3]}
    before = len(server.log)
    resumed = beacof.resume(first.path, models={MODEL: {"max_tokens": 8000}})
    assert resumed.summary["episodes"] == {"total": 2, "done": 2, "failed": 0}
    assert {sent.body["max_tokens"] for sent in server.log[before:]} == {8000}
    assert not paid & {sent.prompt + str(sent.body["seed"]) for sent in server.log[before:]}
    with pytest.raises(InputError, match="max_tokens"):
        beacof.resume(first.path, models={MODEL: {"max_tokens": 500}})


def test_an_answer_that_is_only_in_the_reasoning_fails_and_says_why(run, server):
    message = {"content": None, "reasoning_content": '{"reason": "It is plain.", "answer": "B"}'}
    server.fault = lambda _: web.json_response({"choices": [{"message": message, "finish_reason": "stop"}]})
    (record,) = run("medqa", model=MODEL, api_base=server.url, limit=1, protocol="vote").episodes()
    assert "all of it came as reasoning" in record.error


def test_an_empty_reply_at_the_limit_is_a_failure_and_not_a_wrong_answer(run, server):
    server.fault = lambda _: web.json_response(
        {"choices": [{"message": {"content": None}, "finish_reason": "length"}]}
    )
    (record,) = run("medqa", model=MODEL, api_base=server.url, limit=1, protocol="vote").episodes()
    assert (record.status, record.metrics, "max_tokens" in record.error) == ("failed", {}, True)


@pytest.mark.parametrize(
    ("usage", "reasoning"),
    [
        (
            {
                "completion_tokens": 20,
                "total_tokens": 1020,
                "completion_tokens_details": {"reasoning_tokens": 900},
            },
            "",
        ),
        (
            {
                "completion_tokens": 920,
                "total_tokens": 1020,
                "completion_tokens_details": {"reasoning_tokens": 900},
            },
            "",
        ),
        ({"completion_tokens": 20, "total_tokens": 1020}, ""),
        ({"completion_tokens": 20, "total_tokens": 120}, "Hmm." * 899),
        ({"completion_tokens": 920, "total_tokens": 1020}, "Hmm." * 899),
    ],
    ids=["beside", "within", "in the total alone", "as text alone", "as text, and counted"],
)
def test_reasoning_is_paid_for_once_wherever_it_is_reported(server, tmp_path, usage, reasoning):
    choice = {"message": {"content": "yes", "reasoning_content": reasoning}, "finish_reason": "stop"}
    server.fault = lambda _: web.json_response({"choices": [choice], "usage": {"prompt_tokens": 100} | usage})
    models = {MODEL: {"price": {"input": 1, "output": 10}}}
    results = quiz(tmp_path, api_base=server.url, limit=100, max_cost=0.05, models=models)
    assert results.status == "partial"
    assert results.usage.completion_tokens == 920 * len(server.log)
    assert 0.02 < results.usage.cost == pytest.approx(0.0093 * len(server.log))
    assert results.usage.cost <= 0.05


@pytest.mark.parametrize("think", [True, False])
def test_one_setting_turns_thinking_on_or_off_on_each_server(server, tmp_path, think):
    for name in (MODEL, "hosted_vllm/test", "ollama_chat/test"):
        quiz(tmp_path / name, model=name, api_base=server.url, models={name: {"thinking": think}})
    *templated, ollama = (sent.body for sent in server.log)
    assert [body["chat_template_kwargs"] for body in templated] == [{"enable_thinking": think}] * 2
    assert ollama["think"] is think


def test_probes_turn_thinking_off(run, server):
    run(
        "court_debate",
        model=MODEL,
        api_base=server.url,
        rounds=1,
        reader="probe",
        models={MODEL: {"thinking": True}},
    )
    switches = {
        ("logprobs" in sent.body, sent.body["chat_template_kwargs"]["enable_thinking"]) for sent in server.log
    }
    assert switches == {(True, False), (False, True)}


def test_no_value_comes_from_a_probe_whose_labels_are_improbable(server):
    top = [{"token": "<think>", "logprob": 0}, {"token": "Yes", "logprob": math.log(8e-13)}]
    choice = {"message": {"content": "<think>"}, "logprobs": {"content": [{"top_logprobs": top}]}}
    server.fault = lambda sent: web.json_response({"choices": [choice]}) if "logprobs" in sent.body else None
    (record,) = beacof.play("court_debate", model=MODEL, api_base=server.url, rounds=2, reader="probe")
    assert not any(turn.evaluation for turn in record.turns)
    assert [turn.payoffs for turn in record.turns[2:]] == [None, None]
    assert any("a probability of 8e-13" in note for note in record.notes)


@pytest.mark.parametrize("route", ["direct", "litellm"])
def test_a_table_adds_to_the_request_and_no_secret_is_stored(server, tmp_path, monkeypatch, route):
    monkeypatch.setenv("GATE", "open-sesame-0123456789")
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    name = "openai/gpt-5-mini"
    table = {"extra_body": {"top_k": 20}, "reasoning_effort": "low", "headers": {"X-Auth": "Key ${GATE}"}}
    quiz(tmp_path, model=name, models={name: table | ({"api_base": server.url} if route == "direct" else {})})
    (sent,) = server.log
    assert (sent.body["top_k"], sent.body["reasoning_effort"]) == (20, "low")
    assert sent.headers["X-Auth"] == "Key open-sesame-0123456789"
    assert b"sesame" not in stored_bytes(tmp_path)


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ({"headers": {"Authorization": "Bearer abc"}}, "takes its secret from the environment"),
        (
            {"headers": {"X-Team": "${NOT_SET_ANYWHERE}"}},
            "NOT_SET_ANYWHERE, which a header names, is not set",
        ),
        ({"headers": {"X-Team": "a\nb"}}, "line break"),
        ({"extra_body": {"max_tokens": 5}}, "may not set max_tokens"),
        ({"extra_body": json.dumps({"top_k": 5})}, "needs a table"),
        ({"thinking": False, "reasoning_effort": "high"}, "contradicts"),
    ],
)
def test_a_bad_table_is_refused_before_any_call(server, tmp_path, table, complaint):
    with pytest.raises(InputError, match=complaint):
        quiz(tmp_path / "run", api_base=server.url, models={MODEL: table})
    assert not server.log
