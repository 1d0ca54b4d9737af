"""The rows that compare wall time with the model's latency."""

from collections.abc import Iterator
from statistics import median

from benchmarks.speed.bench import Bench
from benchmarks.speed.clients.script import CALLS, CONCURRENCY
from benchmarks.speed.debates import DIRECT, play
from benchmarks.speed.table import Line

_LATENCY = 0.1


def wall(bench: Bench) -> Iterator[Line]:
    debates = bench.size(200, 8)
    seconds = bench.repeat(
        "wall", lambda: play(DIRECT, debates, warm_up=bench.warm_up, latency=_LATENCY).wall
    )
    floor = debates * CALLS * _LATENCY / CONCURRENCY
    ratio = median(seconds) / floor
    yield Line(
        f"wall time, {debates} debates at {_LATENCY * 1000:.0f} ms latency and concurrency {CONCURRENCY}",
        f"{ratio:.2f} ×: {median(seconds):.2f} s against {floor:.2f} s",
        len(seconds),
        f"within 1.15 × (calls × latency / {CONCURRENCY})",
        ratio <= 1.15,
    )


def depth(bench: Bench) -> Iterator[Line]:
    # The last request is the one for the verdict.
    spans = bench.repeat("depth", lambda: play(DIRECT, 1, latency=_LATENCY).span)
    latencies = median(spans) / _LATENCY
    yield Line(
        "one four-round, two-agent debate",
        f"{latencies:.1f} latencies for {CALLS - 1} calls",
        len(spans),
        "at most 14 model latencies before the verdict",
        latencies <= 14,
    )
