"""Which evaluator a served Meta-Agent gets when none is named."""

import math

import pytest
from aiohttp import web

import beacof
from tests.support.server import MODEL


def starting_with(token):
    def answer(exchange):
        if exchange.body.get("logprobs"):
            first = {"token": token, "logprob": math.log(0.9)}
            logprobs = {"content": [first | {"top_logprobs": [first]}]}
            choice = {"message": {"content": token}, "logprobs": logprobs, "finish_reason": "length"}
            return web.json_response(
                {"choices": [choice], "usage": {"prompt_tokens": 1, "completion_tokens": 1}}
            )
        return None

    return answer


@pytest.mark.parametrize(
    ("owner", "token", "options", "marked", "probes"),
    [
        ("llamacpp", "Yes", {}, 0, "many"),
        ("vllm", "Yes", {}, 0, "many"),
        ("vllm", "<think>", {}, 2, 1),
        ("vllm", "Yes", {"reader": "json"}, 2, 0),
        ("vllm", "Yes", {"evaluator": "json"}, 2, 0),
        ("a gateway that bills", "Yes", {}, 2, 0),
        (None, "Yes", {}, 2, 0),
    ],
)
def test_only_a_self_hosted_model_that_answers_at_once_is_probed(
    server, owner, token, options, marked, probes
):
    server.owner, server.fault = owner, starting_with(token)
    (record,) = beacof.play("court_debate", model=MODEL, api_base=server.url, rounds=1, **options)
    probed = sum(bool(exchange.body.get("logprobs")) for exchange in server.log)
    assert sum("Mark each sentence" in exchange.prompt for exchange in server.log) == marked
    assert (record.error, "many" if probed > 10 else probed) == (None, probes)
    assert any("evaluated by probes" in note for note in record.notes) == (probes == "many")


def test_a_speechs_probes_are_in_flight_together_and_a_resumed_run_repeats_none(run, server):
    server.owner, server.fault, server.delay = "vllm", starting_with("Yes"), lambda _: 0.05
    options = {"model": MODEL, "api_base": server.url, "rounds": 1}
    whole = run("court_debate", **options)
    last = [exchange for exchange in server.log if exchange.body.get("logprobs")][-5:]
    assert last[-1].in_flight >= 5
    server.log.clear()
    resumed = beacof.resume(run("court_debate", max_calls=7, **options).path, max_calls=99)
    assert (list(resumed.episodes()), len(server.log)) == (list(whole.episodes()), whole.usage.calls)
