"""The rows about populations."""

import json
import sys
from collections.abc import Iterator
from statistics import median

from benchmarks.speed.bench import Bench
from benchmarks.speed.clients.script import CALLS, CONCURRENCY
from benchmarks.speed.debates import DIRECT, Client, installed, play
from benchmarks.speed.processes import launch, scratch, serving
from benchmarks.speed.table import Line

_CLIENTS = "benchmarks.speed.clients"
_MESA = Client("Mesa", "voters", "mesa")
_LATENCIES = (0.1, 1.0)


def _named(agents: int, rounds: int, *latency: float) -> dict[str, float]:
    with scratch() as folder, serving(*latency) as server:
        finished = launch(
            sys.executable, "-m", f"{_CLIENTS}.beacof_population", server.url, agents, rounds, folder
        )
    return json.loads(finished.output) | {"megabytes": finished.megabytes, "waited": server.waited}


def _medians(runs: list[dict[str, float]]) -> dict[str, float]:
    return {key: median(run[key] for run in runs) for key in runs[0]}


def population(bench: Bench) -> Iterator[Line]:
    agents, rounds, debates, times = (
        bench.size(10_000, 100),
        bench.size(30, 2),
        bench.size(300, 3),
        bench.long_repeats,
    )
    debate = median(
        bench.repeat("debates", lambda: play(DIRECT, debates, warm_up=bench.warm_up).cpu / debates / CALLS)
    )
    small, large = (
        _medians(bench.repeat(f"{size:,} agents", lambda size=size: _named(size, rounds), long=True))
        for size in (agents // 10, agents)
    )
    what, each = f"`naming_game`, {agents:,} agents for {rounds} rounds", large["cpu"] / large["calls"]
    yield Line(
        f"{what}: peak memory",
        f"{large['megabytes']:.0f} MB for {large['calls']:,} calls",
        times,
        "under 1 GB",
        large["megabytes"] < 1000,
    )
    yield Line(
        f"{what}: CPU per call, against a debate's",
        f"{each / debate:.2f} ×: {1000 * each:.2f} ms against {1000 * debate:.2f} ms",
        times,
        "at most 1.5 ×",
        each <= 1.5 * debate,
    )
    yield Line(
        f"{what}: time, against a tenth of the agents",
        f"{large['wall'] / small['wall']:.1f} ×: {large['wall']:.0f} s and {small['wall']:.1f} s",
        times,
        "at most 11 ×",
        large["wall"] <= 11 * small["wall"],
    )


def busy(bench: Bench) -> Iterator[Line]:
    agents, rounds = bench.size((1000, 5), (20, 1))
    run = _medians(bench.repeat("uneven latencies", lambda: _named(agents, rounds, *_LATENCIES), long=True))
    used = run["waited"] / run["wall"] / CONCURRENCY
    what = f"use of {CONCURRENCY} places in flight, by {agents:,} agents at latencies from 0.1 to 1 s"
    yield Line(what, f"{used:.0%}, over {run['wall']:.0f} s", bench.long_repeats, "at least 90%", used >= 0.9)


def rules(bench: Bench) -> Iterator[Line]:
    agents, rounds = bench.size((10_000, 300), (100, 3))
    what = f"encounters a second under the voter rule, {agents:,} agents for {rounds} rounds"

    def rate(python: str, library: str) -> float:
        with scratch() as folder:
            return float(launch(python, "-m", f"{_CLIENTS}.voters", library, agents, rounds, folder).output)

    if not (mesa := installed(_MESA, bench.pythons)):
        own = median(bench.repeat("voters", lambda: rate(sys.executable, "beacof")))
        yield Line(what, f"{own / 1e6:.2f} million; Mesa is not installed", bench.repeats)
        return
    pairs = bench.repeat("voters", lambda: (rate(sys.executable, "beacof"), rate(mesa.python, "mesa")))
    own, theirs = map(median, zip(*pairs, strict=True))
    measured = f"{own / theirs:.1f} ×: {own / 1e6:.2f} million against {mesa.title}'s {theirs / 1e6:.2f}"
    yield Line(what, measured, bench.repeats, "at least Mesa's", own >= theirs)
