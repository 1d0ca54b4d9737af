"""Refusals in the words of vLLM, OpenAI, Anthropic and OpenRouter, and settings that may not be dropped."""

import json
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from aiohttp import web

import beacof
from beacof import BeacofError, InputError
from beacof._store.schema import uri_of
from tests.support import KEY, MODEL, error, protocol
from tests.support.quiz import quiz
from tests.support.scripted import Pair, Scripted

CLAUDE = "anthropic/claude-sonnet-4-6"


class Vllm:
    """A model that thinks for `thought` tokens. A token is `bytes` of its prompt."""

    def __init__(self, server, context, thought, tells, bytes=4):
        self.refused, self._context, self._thought, self._bytes = 0, context, thought, bytes
        server.raw, server.listed = self, {"max_model_len": context} if tells else {}
        server.owner = "vllm"

    def __call__(self, sent):
        limit, read, most = sent.body["max_tokens"], int(len(sent.prompt) / self._bytes) + 20, self._context
        if limit + read > most:
            self.refused += 1
            if limit > most:
                return error(
                    400, f"max_tokens={limit} cannot be greater than max_model_len=max_total_tokens={most}."
                )
            return error(
                400,
                f"This model's maximum context length is {most} tokens. However, you requested {limit} "
                f"output tokens and your prompt contains at least {most - limit + 1} input tokens, for a "
                f"total of at least {most + 1} tokens.",
            )
        reply = protocol.completion(sent.body)
        if not sent.body.get("logprobs"):
            written = self._thought + reply["usage"]["completion_tokens"]
            reply["choices"][0]["message"]["reasoning"] = "Hm. " * min(self._thought, limit)
            if written > limit:
                reply["choices"][0] |= {"finish_reason": "length", "message": {"reasoning": "Hm. " * limit}}
            reply["usage"] = {"prompt_tokens": read, "completion_tokens": min(written, limit)}
        return web.json_response(reply)


@pytest.mark.parametrize("tells", [True, False])
@pytest.mark.parametrize(
    ("context", "thought", "bytes"),
    [(8192, 1500, 4), (4096, 1500, 2), (8192, 1500, 1.3), (16384, 9000, 4), (10240, 9000, 4)],
)
def test_a_thinking_model_finishes_wherever_the_context_allows(server, run, tells, context, thought, bytes):
    vllm = Vllm(server, context, thought, tells, bytes)
    results = run(
        "questions", model="hosted_vllm/test", api_base=server.url, limit=12, rounds=2, protocol="beacof,vote"
    )
    assert (results.status, "did not fit" in str(results.summary["notes"])) == ("complete", False)
    assert vllm.refused <= (0 if tells and bytes == 4 else 30)


def test_where_it_does_not_allow_the_cause_is_named_after_few_tries(server, run):
    vllm = Vllm(server, 8192, 9000, True)
    results = run("questions", model="hosted_vllm/test", api_base=server.url, limit=1, protocol="single")
    assert (
        "tokens on reasoning" in results.summary["errors"][0]["error"],
        vllm.refused,
        len(server.log),
    ) == (True, 0, 2)


def test_a_vllm_without_log_probabilities_is_read_in_json(server):
    refusal = "Requested sample logprobs of {}, which is greater than max allowed: 0"
    server.owner = "vllm"
    server.fault = lambda sent: (
        error(400, refusal.format(n)) if (n := sent.body.get("top_logprobs")) else None
    )
    records = beacof.play(Pair, model="hosted_vllm/test", api_base=server.url, rounds=1, concurrency=1)
    assert all(turn.evaluation for record in records for turn in record.turns)
    assert len(server.log) - len(server.answered) == 2


@pytest.mark.parametrize(
    "refusal",
    [
        "Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16, but got 1.",
        "Could not finish the message because max_tokens or model output limit was reached.",
    ],
)
def test_a_model_that_refuses_one_token_is_probed_with_more(server, refusal):
    server.fault = lambda sent: error(400, refusal) if sent.body["max_tokens"] < 16 else None
    (record,) = beacof.play(Pair, model=MODEL, api_base=server.url, reader="probe", limit=1, concurrency=1)
    assert (record.error, record.missing, len(server.log) - len(server.answered)) == (None, {}, 1)


def test_a_request_over_the_rate_limit_gives_up_spare_room_and_is_not_waited_for(server, tmp_path):
    def over(limit):
        def fault(sent):
            asked = sent.body["max_tokens"] + 500
            said = f"Request too large for test on tokens per min (TPM): Limit {limit}, Requested {asked}."
            return error(429, said) if asked > limit else None

        return fault

    server.fault = over(4000)
    assert (quiz(tmp_path / "a", api_base=server.url).status, len(server.log)) == ("complete", 2)
    server.fault = over(400)
    assert (
        "more than the account's limit"
        in quiz(tmp_path / "b", api_base=server.url).summary["errors"][0]["error"]
    )
    assert len(server.log) <= 5


def test_openrouters_daily_limit_stops_the_run(server, tmp_path):
    server.fault = lambda _: error(
        429, "Rate limit exceeded: free-models-per-day. Add 10 credits to unlock more."
    )
    with pytest.raises(BeacofError, match="resume tomorrow"):
        quiz(tmp_path, api_base=server.url)
    assert len(server.log) == 1


@pytest.fixture
def claude(server, monkeypatch):
    def answer(sent):
        if sent.body.get("thinking") and sent.body.get("temperature", 1) != 1:
            return error(400, "`temperature` may only be set to 1 when thinking is enabled.")
        reply = {"id": "m", "type": "message", "role": "assistant", "model": "m", "stop_reason": "end_turn"}
        content = [{"type": "text", "text": json.dumps({"speech": "So.", "answer": "A"})}]
        sent.usage = {"input_tokens": 9, "output_tokens": 2}
        return web.json_response(reply | {"content": content, "usage": sent.usage})

    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    server.raw = answer

    def play(table, model=CLAUDE, **options):
        models = {model: {"api_base": server.origin, **table}}
        return beacof.play(Pair, model=model, models=models, protocol="society", limit=1, rounds=2, **options)

    return play


@pytest.mark.parametrize("model", [CLAUDE, "anthropic/claude-sonnet-5"])
@pytest.mark.parametrize("table", [{"thinking": True}, {"reasoning_effort": "low"}], ids=str)
def test_claude_thinks_when_it_is_asked_to_and_our_temperature_gives_way(claude, server, table, model):
    (record,) = claude(table, model)
    assert [bool(sent.body.get("thinking")) for sent in server.answered] == [True] * 4
    assert f"{model} takes no temperature, so none was sent" in record.notes


@pytest.mark.parametrize(("table", "options"), [({"temperature": 0.2}, {}), ({}, {"temperature": 0.2})])
def test_two_settings_of_the_users_that_clash_stop_the_run(claude, server, table, options):
    with pytest.raises(BeacofError, match=r"does not take temperature = 0\.2.*only be set to 1"):
        claude({"thinking": True} | table, **options)
    assert server.answered == []


def test_thinking_that_a_provider_cannot_be_told_of_is_refused():
    with pytest.raises(InputError, match="cannot be told to think"):
        beacof.play(Pair, model="openai/gpt-4.1", models={"openai/gpt-4.1": {"thinking": True}})


def test_ollama_is_told_to_discard_nothing(server, tmp_path):
    quiz(tmp_path, model="ollama_chat/test", api_base=server.url)
    assert (server.log[0].body["shift"], server.log[0].body["truncate"]) == (False, False)


@pytest.mark.parametrize("sharp", [True, False])
def test_a_hosted_meta_agent_is_tried_before_a_large_run(server, run, monkeypatch, sharp):
    def marks(sent):
        if "neutral evaluator" not in sent.prompt:
            return None
        schema = sent.body["response_format"]["json_schema"]["schema"]["properties"]
        invented = sharp and any(word in sent.prompt for word in ("radar", "blood test", "survey"))
        found = dict.fromkeys(schema["sentences"]["properties"], "unsupported" if invented else "supported")
        return json.dumps({"sentences": found, "scores": dict.fromkeys(schema["scores"]["properties"], 1)})

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    server.script, options = marks, {"meta_model": MODEL, "limit": 1, "rounds": 1}
    assert run(Pair, **options).usage.calls == 4
    if sharp:
        assert (
            len(
                [
                    row
                    for row in run(Pair, repeats=100, max_calls=8, **options).rows("calls")
                    if not row["case"]
                ]
            )
            == 6
        )
        return
    with pytest.raises(BeacofError, match=r"marked 0 of 3 invented.*--trust-evaluator") as stop:
        run(Pair, repeats=100, **options)
    folder = str(stop.value).rpartition("kept in ")[2].rstrip(".")
    with pytest.raises(BeacofError, match="marked 0 of 3"):
        beacof.resume(folder, scenario=Pair)
    assert beacof.load(folder).usage.calls == 6
    assert beacof.resume(folder, scenario=Pair, trust_evaluator=True, max_calls=20).usage.calls == 20


@pytest.mark.parametrize(("mark", "remarked"), [("supported", True), ("opinion", False)])
def test_a_meta_agent_that_supports_every_sentence_draws_a_remark(run, mark, remarked):
    def script(prompt, keys):
        if "scores" in keys:
            return {"sentences": {"1": mark}, "scores": dict.fromkeys("vwxyz", len(prompt) % 7 / 7)}
        return {"speech": "So it is.", "answer": "A"} if "speech" in keys else None

    assert ("marked all" in str(run(Pair, model=Scripted(script)).summary.get("remarks"))) == remarked


def test_a_network_path_has_no_host_in_sqlites_address():
    assert (
        uri_of(PureWindowsPath(r"\\lab\share\a b\run.sqlite"), "ro")
        == "file:////lab/share/a%20b/run.sqlite?mode=ro"
    )
    assert uri_of(PureWindowsPath(r"C:\run.sqlite"), "rw") == "file:///C:/run.sqlite?mode=rw"
    assert uri_of(PurePosixPath("/a?b"), "rw") == "file:///a%3Fb?mode=rw"
