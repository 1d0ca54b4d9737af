"""`court_debate` as it ships, on the direct route."""

from pathlib import Path
from typing import Any

import beacof
from benchmarks.speed.clients.script import CONCURRENCY, MODEL, ROUNDS


def run(url: str, cases: Path, count: int, folder: Path) -> None:
    court(cases, count, folder, model=f"openai/{MODEL}", api_base=url)


def court(cases: Path, count: int, folder: Path, **model: Any) -> None:
    options = {"rounds": ROUNDS, "concurrency": CONCURRENCY, "report": False}
    results = beacof.run("court_debate", data=cases, limit=count, out=folder, **options, **model)
    if results.status != "complete":
        raise RuntimeError(f"The run is incomplete: {results.summary['errors']}")
