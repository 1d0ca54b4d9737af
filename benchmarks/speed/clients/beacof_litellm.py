"""`court_debate` through litellm, which is the route taken when the address comes from the environment."""

import os
from pathlib import Path

from benchmarks.speed.clients.beacof_direct import court
from benchmarks.speed.clients.script import MODEL


def run(url: str, cases: Path, count: int, folder: Path) -> None:
    os.environ["HOSTED_VLLM_API_BASE"] = url
    court(cases, count, folder, model=f"hosted_vllm/{MODEL}")
