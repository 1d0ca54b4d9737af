"""`naming_game` on a complete network, where beliefs take most memory: URL AGENTS ROUNDS FOLDER"""

import json
import sys
import time
from pathlib import Path

import beacof
from benchmarks.speed.clients.script import CONCURRENCY, MODEL


def main(url: str, agents: str, rounds: str, folder: str) -> None:
    options = {
        "model": f"openai/{MODEL}",
        "api_base": url,
        "concurrency": CONCURRENCY,
        "limit": 1,
        "report": False,
    }
    beacof.run("naming_game", agents=4, rounds=1, out=Path(folder, "warm-up"), **options)
    wall, cpu = time.perf_counter(), time.process_time()
    results = beacof.run("naming_game", agents=agents, rounds=rounds, out=Path(folder, "run"), **options)
    if results.status != "complete":
        raise RuntimeError(f"The run is incomplete: {results.summary['errors']}")
    figures = {
        "wall": time.perf_counter() - wall,
        "cpu": time.process_time() - cpu,
        "calls": results.usage.calls,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
