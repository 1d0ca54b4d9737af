"""How small models are handled, with a script in the place of llama.cpp."""

import math
import sqlite3

import pytest

import beacof
from beacof._models.local.engine import Embedded
from tests.support import MODEL
from tests.support.scripted import Pair


@pytest.fixture
def llama(monkeypatch):
    class Llama:
        bodies, speeches, loaded = [], [], []

        def handle_chat_completions(self, body):
            self.bodies.append(body)
            last = body["messages"][-1]
            begun = last["content"] if last["role"] == "assistant" else ""
            if body.get("logprobs"):
                odds = [{"token": t, "logprob": math.log(p)} for t, p in ((" B", 0.98), (" A", 0.0001))]
                choice = {
                    "message": {"content": begun + " B"},
                    "logprobs": {"content": [{"top_logprobs": odds}]},
                }
            else:
                choice = {"message": {"content": begun + self.speeches.pop(0)}}
            return {"choices": [choice], "usage": {"prompt_tokens": 9, "completion_tokens": 3}}

    server = Llama()

    def load(route):
        route._server = server
        server.loaded.append(route._source)

    monkeypatch.setattr(Embedded, "_load", load)
    return server


def test_the_answer_is_read_first_and_the_speech_is_begun_with_it(llama):
    llama.speeches += [" the first reason holds.", " nothing else would fit."]
    (record,) = beacof.play(Pair, protocol="compete", rounds=1, limit=1)
    assert [(turn.answer, turn.text) for turn in record.turns] == [
        ("B", "My answer is B (that), because the first reason holds."),
        ("B", "My answer is B (that), because nothing else would fit."),
    ]
    assert record.turns[0].confidence == pytest.approx(0.98 / 0.9801)
    probe, speech, *_ = llama.bodies
    assert probe["messages"][-1] == {"role": "assistant", "content": "My answer:"}
    assert speech["grammar"].startswith("root ::= sentence{1,1}")
    assert "one sentence of at most 25 words" in speech["messages"][0]["content"]


def test_a_copied_speech_is_asked_for_again(llama):
    copied = " the first reason holds in every case that we know."
    llama.speeches += [copied, copied, " nothing else would fit."]
    (record,) = beacof.play(Pair, protocol="compete", rounds=1, limit=1)
    assert record.turns[1].text.endswith("nothing else would fit.")
    assert "it repeated an earlier speech" in llama.bodies[-1]["messages"][0]["content"]


@pytest.mark.parametrize("echoes", [True, False])
def test_a_small_model_on_a_server_is_handled_alike(server, monkeypatch, echoes):
    monkeypatch.setattr("tests.support.protocol.check_chat", lambda body: None)

    def script(exchange):
        begun = exchange.body["messages"][-1]["content"] if echoes else ""
        return f"{begun} was at the scene, point {exchange.number}." if "grammar" in exchange.body else None

    server.script = script
    options = {"model": MODEL, "api_base": server.url, "models": {MODEL: {"small": True}}, "rounds": 1}
    (record,) = beacof.play("court_debate", **options)
    assert record.turns[0].text == "The facts show that the defendant was at the scene, point 0."
    speech = server.log[0].body
    assert (speech["messages"][-1]["role"], speech["max_tokens"] < 200) == ("assistant", True)
    assert any(exchange.body.get("logprobs") for exchange in server.log)


@pytest.mark.parametrize("how", ["resume", "out"])
def test_a_run_goes_on_with_the_model_that_local_stood_for(run, llama, monkeypatch, how):
    llama.speeches += [f" reason {number} holds." for number in range(4)]
    options = {"model": "local", "protocol": "compete", "rounds": 1, "limit": 1}
    half = run(Pair, max_calls=1, **options).path
    with sqlite3.connect(half / "run.sqlite") as db:  # as the first release stored it
        db.execute("UPDATE meta SET value = json_remove(value, '$.local') WHERE key = 'plan'")
        db.execute("PRAGMA user_version = 2")
    db.close()
    beacof.resume(half, scenario=Pair, max_calls=9) if how == "resume" else run(Pair, out=half, **options)
    assert llama.loaded == ["HuggingFaceTB/SmolLM3-3B", "HuggingFaceTB/SmolLM2-1.7B-Instruct"]
    assert beacof.load(half).summary["usage"]["replayed"] == 1
