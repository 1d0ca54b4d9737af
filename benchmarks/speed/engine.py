"""The rows that compare beacof with itself: with an earlier checkout, and with its Ray driver."""

from collections.abc import Iterator
from statistics import median

import attrs

from benchmarks.speed.bench import Bench
from benchmarks.speed.clients.script import CALLS
from benchmarks.speed.debates import DIRECT, Client, play
from benchmarks.speed.table import Line


def baseline(bench: Bench) -> Iterator[Line]:
    what = "client CPU per call, against the checkout in `--baseline`"
    if not bench.baseline:
        yield Line(what, "none was given", 0)
        return
    now, before = _costs(bench, "baseline", attrs.evolve(DIRECT, root=bench.baseline))
    yield Line(
        what,
        f"{now / before:.2f}: {now:.2f} ms against {before:.2f} ms",
        bench.repeats,
        "at most 1.1",
        now <= 1.1 * before,
    )


def ray(bench: Bench) -> Iterator[Line]:
    alone, driver = _costs(bench, "ray", Client("beacof on Ray", "beacof_ray"))
    yield Line(
        "the driver's CPU per call with two Ray workers, against one process's",
        f"{driver / alone:.2f}: {driver:.2f} ms against {alone:.2f} ms",
        bench.repeats,
        "at most 1/4",
        driver <= alone / 4,
    )


def _costs(bench: Bench, title: str, other: Client) -> list[float]:
    """Milliseconds for a call on the direct route, and for `other`. The two take turns."""
    debates = bench.size(500, 4)
    turns = bench.repeat(
        title, lambda: [play(client, debates, warm_up=bench.warm_up).cpu for client in (DIRECT, other)]
    )
    return [median(seconds) * 1000 / (debates * CALLS) for seconds in zip(*turns, strict=True)]
