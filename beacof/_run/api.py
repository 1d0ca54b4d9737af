"""Running a scenario from Python."""

import asyncio
import functools
import os
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import anyio
import anyio.from_thread

from beacof._analysis.results import Results
from beacof._calls.budget import CapReached
from beacof._errors import StopRun
from beacof._plan.lookup import ScenarioLike, find
from beacof._plan.options import Prepared, prepare
from beacof._run.runner import Runner, reopen
from beacof._scenario.watcher import Watcher


def run(scenario: ScenarioLike, **options: Any) -> Results:
    """Run a scenario (a name, a file or a class), also from inside a notebook's event loop.

    The options are those of the command line and of `--set`: `model`, `data`, `limit`, `protocol`,
    `out`, `forgetting` and so on. A list sweeps a setting. A model, a policy or a protocol may be a
    function. A cap or a failed episode gives `partial` results; whatever else stops the run raises
    `BeacofError`, and leaves it resumable.
    """
    return _blocking(functools.partial(arun, scenario, **options))


async def arun(scenario: ScenarioLike, **options: Any) -> Results:
    """`run`, for async code."""
    return await _sit(prepare(*find(scenario), options))


def resume(run: str | os.PathLike[str], *, scenario: ScenarioLike | None = None, **options: Any) -> Results:
    """Finish a stored run. Caps, concurrency, timeouts and addresses may change.

    A scenario class, and any function that was given as an option, must be passed again.
    """
    return _blocking(functools.partial(_sit, reopen(Path(run), options, scenario)))


class _Quiet(Watcher):
    def status(self, message: str) -> None:
        print(message, file=sys.stderr)


async def _sit(prepared: Prepared) -> Results:
    sitting = Runner(prepared, _Quiet())
    results = await sitting.run()
    if sitting.stopped and not isinstance(sitting.stopped, CapReached):
        raise StopRun(f"{sitting.stopped} The run is kept in {results.path}.") from sitting.stopped.__cause__
    return results


def _blocking(work: Callable[[], Awaitable[Results]]) -> Results:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # a notebook: its loop cannot be entered twice, so the run gets one in another thread
        with anyio.from_thread.start_blocking_portal() as portal:
            return portal.call(work)
    return anyio.run(work)
