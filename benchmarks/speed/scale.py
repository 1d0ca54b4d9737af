"""The rows on large `peer_influence` runs: growth, and resuming."""

import csv
import functools
import math
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import attrs

from benchmarks.speed.bench import Bench
from benchmarks.speed.clients.script import CONCURRENCY
from benchmarks.speed.processes import Failed, beacof, scratch, serving
from benchmarks.speed.table import Line

_PILOT_ITEMS = 30


@attrs.frozen(kw_only=True)
class Run:
    calls: int
    seconds: float
    megabytes: float
    disk: int
    resumed_in: float


def scale(bench: Bench) -> Iterator[Line]:
    small = _small_runs(bench)
    large = bench.repeat("scale, the large run", lambda: _run(10 * _items(bench)), long=True)
    few, many = _median(small), _median(large)
    what = f"{few.calls:,} calls against {many.calls:,}, in `peer_influence`"
    # The replies decide how many calls an item takes, so the ratio is scaled to exactly ten times the calls.
    slower = 10 * (many.seconds / many.calls) / (few.seconds / few.calls)
    larger = many.megabytes / few.megabytes
    yield Line(
        f"{what}: time",
        f"{slower:.1f} ×: {few.seconds:.1f} s and {many.seconds:.1f} s",
        len(large),
        "at most 11 ×",
        slower <= 11,
    )
    yield Line(
        f"{what}: peak memory",
        f"{larger:.2f} ×: {few.megabytes:.0f} MB and {many.megabytes:.0f} MB",
        len(large),
        "at most 1.5 ×, and under 500 MB",
        larger <= 1.5 and many.megabytes < 500,
    )
    yield Line("· disk per call, prompts included", f"{many.disk / many.calls:,.0f} bytes", len(large))


def resume(bench: Bench) -> Iterator[Line]:
    run = _median(runs := _small_runs(bench))
    share = run.resumed_in / run.seconds
    yield Line(
        f"resuming a finished {run.calls:,}-call run",
        f"{share:.3f}: {run.resumed_in:.2f} s against {run.seconds:.1f} s",
        len(runs),
        "at most 1/10 of its first running time",
        share <= 0.1,
    )


@functools.cache
def _small_runs(bench: Bench) -> list[Run]:
    return bench.repeat("scale and resume, the small run", lambda: _run(_items(bench)))


@functools.cache
def _items(bench: Bench) -> int:
    """How many items make the small run."""
    return math.ceil(bench.size(100_000, 500) * _PILOT_ITEMS / _run(_PILOT_ITEMS).calls)


def _median(runs: list[Run]) -> Run:
    figures = {name: median(getattr(run, name) for run in runs) for name in attrs.fields_dict(Run)}
    return Run(**figures | {"calls": runs[0].calls})


def _run(items: int) -> Run:
    with scratch() as folder:
        out = folder / "run"
        with serving() as server:
            first = beacof(
                *("peer_influence", "--data", _write_items(folder, items), "--out", out),
                *("--set", "task=sentiment", "--set", f"cap={items}"),
                *("--model", "openai/first", "--model", "openai/second"),
                *("--api-base", server.url, "--concurrency", CONCURRENCY),
            )
        with serving() as idle:
            again = beacof("resume", out, "--api-base", idle.url)
        if idle.calls:
            raise Failed(f"Resuming a finished run made {idle.calls} calls.")
        return Run(
            calls=server.calls,
            seconds=first.seconds,
            megabytes=first.megabytes,
            disk=sum(path.stat().st_size for path in out.iterdir()),
            resumed_in=again.seconds,
        )


def _write_items(folder: Path, count: int) -> Path:
    with (path := folder / "items.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "label"])
        for number in range(count):
            text = f"Order {number} came late and dented, but the kettle has worked well ever since."
            writer.writerow([number, text, ("negative", "positive")[number % 2]])
    return path
