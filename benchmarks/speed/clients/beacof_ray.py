"""`court_debate` on two Ray workers. The cluster outlives the warm-up, so starting it is not counted."""

import atexit
import contextlib
import functools
from pathlib import Path

from beacof._run.ray.connection import cluster
from benchmarks.speed.clients.beacof_direct import court
from benchmarks.speed.clients.script import MODEL

WORKERS = 2


@functools.cache
def _start() -> None:
    atexit.register((stack := contextlib.ExitStack()).close)
    stack.enter_context(cluster("local", WORKERS))


def run(url: str, cases: Path, count: int, folder: Path) -> None:
    _start()
    court(cases, count, folder, model=f"openai/{MODEL}", api_base=url, workers=WORKERS)
