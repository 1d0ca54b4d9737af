"""Starting a run from a program, whether or not that has an event loop."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from typing import TypeVar

import anyio
import anyio.from_thread

from beacof._analysis.results import StoredRun
from beacof._calls.budget import CapReached
from beacof._display import renderer
from beacof._errors import StopRun
from beacof._plan.options import Prepared
from beacof._run.runner import Runner
from beacof._scenario.watcher import Watcher

T = TypeVar("T")


class Quiet(Watcher):
    def status(self, message: str) -> None:
        print(message, file=sys.stderr)


def watcher() -> Watcher:
    """A notebook shows a run's progress. A program is told only what is slow or surprising."""
    return ("ipykernel" in sys.modules and (found := renderer()) and found.progress()) or Quiet()


async def run_to_the_end(prepared: Prepared) -> StoredRun:
    runner = Runner(prepared, watcher())
    results = await runner.run()
    if runner.stopped and not isinstance(runner.stopped, CapReached):
        raise StopRun(f"{runner.stopped} The run is kept in {results.path}.") from runner.stopped.__cause__
    return results


def blocking(work: Callable[[], Awaitable[T]]) -> T:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # a notebook: its loop cannot be entered twice, so the run gets one in another thread
        with anyio.from_thread.start_blocking_portal() as portal:
            return portal.call(work)
    return anyio.run(work)
