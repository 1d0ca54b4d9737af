"""Play a warm-up, then time a batch: MODULE URL CASES WARM_UP DEBATES"""

import importlib
import json
import socket
import sys
import time
from pathlib import Path
from typing import Any


def _confine() -> None:
    """Refuse to look up any host, so that a stray download or telemetry call cannot enter a figure."""
    resolve = socket.getaddrinfo

    def loopback_only(host: Any, *rest: Any, **options: Any) -> Any:
        if host not in ("127.0.0.1", b"127.0.0.1"):
            raise SystemExit(f"The client tried to reach {host}.")
        return resolve(host, *rest, **options)

    socket.getaddrinfo = loopback_only


def main(module: str, url: str, data: str, warm_up: str, debates: str) -> None:
    _confine()
    run, cases = importlib.import_module(f"{__package__}.{module}").run, Path(data)
    if int(warm_up):
        run(url, cases, int(warm_up), cases.with_name("warm-up"))
    cpu, wall = time.process_time(), time.perf_counter()
    run(url, cases, int(debates), cases.with_name("timed"))
    print(json.dumps({"cpu": time.process_time() - cpu, "wall": time.perf_counter() - wall}))


if __name__ == "__main__":
    main(*sys.argv[1:])
