"""Speeches on the embedded route, with a script in the place of llama.cpp."""

import math

import pytest

import beacof
from beacof._models.local.engine import Embedded
from tests.support.scripted import Pair


@pytest.fixture
def llama(monkeypatch):
    class Llama:
        bodies, speeches = [], []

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
    monkeypatch.setattr(Embedded, "_load", lambda self: setattr(self, "_server", server))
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
    assert speech["grammar"].startswith("root ::= sentence{1,2}")
    assert "at most 2 sentences" in speech["messages"][0]["content"]


def test_a_copied_speech_is_asked_for_again(llama):
    copied = " the first reason holds in every case that we know."
    llama.speeches += [copied, copied, " nothing else would fit."]
    (record,) = beacof.play(Pair, protocol="compete", rounds=1, limit=1)
    assert record.turns[1].text.endswith("nothing else would fit.")
    assert "it repeated an earlier speech" in llama.bodies[-1]["messages"][0]["content"]
