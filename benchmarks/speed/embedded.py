"""The row on the embedded court debate."""

import json
import os
import sys
from collections.abc import Iterator
from statistics import median

from benchmarks.speed.bench import Bench
from benchmarks.speed.processes import launch, scratch
from benchmarks.speed.table import Line


def embedded(bench: Bench) -> Iterator[Line]:
    rounds = bench.size(4, 1)
    runs = bench.repeat("embedded", lambda: _debate(bench.embedded_model, rounds), long=True)
    run = {name: median(one[name] for one in runs) for name in runs[0]}
    share, rest = run["cached"] / run["prompt"], run["wall"] - run["reading"] - run["writing"]
    yield Line(
        f"the embedded court debate, `{bench.embedded_model}`, rounds: {rounds}",
        f"{share:.1%} of {run['prompt']:,.0f} tokens, in {run['calls']:.0f} calls",
        len(runs),
        "at least 70% of prompt tokens from the prefix cache",
        share >= 0.7,
    )
    yield Line(
        "· its wall time",
        f"{run['wall']:.1f} s: {run['reading']:.1f} s reading prompts, {run['writing']:.1f} s generating, "
        f"{rest:.1f} s for the rest",
        len(runs),
    )


def _debate(model: str, rounds: int) -> dict[str, float]:
    with scratch() as folder:
        command = (sys.executable, "-m", "benchmarks.speed.clients.beacof_embedded", model, rounds, folder)
        return json.loads(launch(*command, environment=os.environ).output)  # it may have to fetch the model
