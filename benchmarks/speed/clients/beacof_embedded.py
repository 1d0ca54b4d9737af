"""One court debate on an embedded model, with llama.cpp's own timings: MODEL ROUNDS FOLDER"""

import json
import sys
import time
from unittest import mock

import beacof
from beacof._models import wire
from beacof._models.local.weights import locate, source_of


def main(model: str, rounds: str, folder: str) -> None:
    locate(source_of(model), lambda message: print(message, file=sys.stderr))  # fetching is not timed
    began = time.perf_counter()
    # A run stores no timings, so they are taken from the completions on their way in.
    with mock.patch.object(wire, "reply_of", wraps=wire.reply_of) as reader:
        usage = beacof.run("court_debate", model=model, limit=1, rounds=int(rounds), out=folder).usage
    timings = [call.args[0]["timings"] for call in reader.call_args_list]
    figures = {
        "wall": time.perf_counter() - began,
        "reading": sum(timing["prompt_ms"] for timing in timings) / 1000,
        "writing": sum(timing["predicted_ms"] for timing in timings) / 1000,
        "calls": usage.calls,
        "prompt": usage.prompt_tokens,
        "cached": usage.cached_tokens,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
