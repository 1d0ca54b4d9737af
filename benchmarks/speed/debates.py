"""One client playing court debates in a process of its own."""

import functools
import itertools
import json
import sys
from collections.abc import Sequence
from pathlib import Path

import attrs

from benchmarks.speed.clients.script import CALLS
from benchmarks.speed.processes import ROOT, Failed, launch, scratch, serving

_VERSION = (
    "import importlib.metadata as m, sys; print(*(d.version for d in m.distributions(name=sys.argv[1])))"
)


@attrs.frozen
class Client:
    title: str
    module: str
    package: str | None = None
    """A peer's distribution. Without one, the client runs in this interpreter."""
    python: str = sys.executable
    root: Path = ROOT


DIRECT = Client("beacof, direct route", "beacof_direct")
LITELLM = Client("beacof, litellm route", "beacof_litellm")
BARE = Client("bare aiohttp", "bare")
INSPECT = Client("Inspect", "inspect_task", "inspect-ai")
RIVALS = (
    Client("LangGraph", "langgraph_graph", "langgraph"),
    Client("AutoGen", "autogen_agents", "autogen-agentchat"),
    Client("CAMEL", "camel_agents", "camel-ai"),
)


@functools.cache
def installed(client: Client, pythons: Sequence[str]) -> Client | None:
    """The client in the first interpreter that has it, with its version in its title."""
    if not client.package:
        return client
    for python in pythons:
        if version := launch(python, "-c", _VERSION, client.package).output.strip():
            return attrs.evolve(client, title=f"{client.title} {version}", python=python)
    return None


@attrs.frozen(kw_only=True)
class Trial:
    cpu: float
    wall: float
    """Seconds for the timed debates, which follow the warm-up."""
    start: float
    """Seconds from launch to the first request."""
    span: float
    """Seconds from the first request to the last."""
    prompt: float
    """The mean number of characters in a prompt."""


def write_cases(folder: Path, count: int) -> Path:
    sample = json.loads((ROOT / "scenarios" / "court" / "sample.json").read_text("utf-8"))
    cases = [case | {"id": str(number)} for number, case in zip(range(count), itertools.cycle(sample))]
    (path := folder / "cases.json").write_text(json.dumps(cases), "utf-8")
    return path


def play(client: Client, debates: int, *, warm_up: int = 0, latency: float = 0.0) -> Trial:
    with scratch() as folder, serving(latency) as server:
        cases = write_cases(folder, max(debates, warm_up))
        arguments = (client.module, server.url, cases, warm_up, debates)
        finished = launch(client.python, "-m", "benchmarks.speed.clients", *arguments, root=client.root)
    if server.calls != (expected := CALLS * (warm_up + debates)):
        raise Failed(f"{client.title} made {server.calls} calls, not {expected}.")
    return Trial(
        **json.loads(finished.output.splitlines()[-1]),
        start=server.first - finished.launched,
        span=server.last - server.first,
        prompt=server.characters / server.calls,
    )
