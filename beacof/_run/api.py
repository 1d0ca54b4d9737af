"""Running a scenario from Python."""

import functools
import os
from pathlib import Path
from typing import Any

from beacof._calls.budget import CapReached
from beacof._errors import InputError
from beacof._plan.lookup import ScenarioLike, find
from beacof._plan.options import Prepared, prepare
from beacof._run.folder import reopen
from beacof._run.launch import Quiet, blocking, run_to_the_end, watcher
from beacof._run.rescore import rescored
from beacof._run.results import Results
from beacof._run.runner import Runner
from beacof._scenario.records import Record


def run(scenario: ScenarioLike, **options: Any) -> Results:
    """Run a scenario (a name, a file or a class), also from inside a notebook's event loop.

    The options are those of the command line and of `--set`: `model`, `data`, `limit`, `protocol`,
    `out`, `forgetting` and so on. A list sweeps a setting. A model, a policy or a protocol may be a
    function. A cap or a failed episode gives `partial` results; whatever else stops the run raises
    `BeacofError`, and leaves it resumable.
    """
    return _run(prepare(*find(scenario), options))


async def arun(scenario: ScenarioLike, **options: Any) -> Results:
    """`run`, for async code."""
    return Results.of(await run_to_the_end(prepare(*find(scenario), options)))


def resume(run: str | os.PathLike[str], *, scenario: ScenarioLike | None = None, **options: Any) -> Results:
    """Finish a stored run. Caps, concurrency, timeouts and addresses may change.

    A scenario class, and any function that was given as an option, must be passed again.
    """
    return _run(reopen(Path(run), options, scenario))


def rescore(run: str | os.PathLike[str], *, scenario: ScenarioLike | None = None) -> Results:
    """Score a stored run again with today's `score` and `summarise`. No model is called."""
    prepared = reopen(Path(run), {}, scenario, plays=False)
    return Results.of(blocking(functools.partial(rescored, prepared, Quiet())))


def play(scenario: ScenarioLike, **options: Any) -> list[Record]:
    """`run` without a folder, for tests and quick looks. Nothing is kept but the records that it returns."""
    return blocking(functools.partial(_play, _without_folder(scenario, options)))


async def aplay(scenario: ScenarioLike, **options: Any) -> list[Record]:
    """`play`, on the caller's own event loop."""
    return await _play(_without_folder(scenario, options))


def _run(prepared: Prepared) -> Results:
    return Results.of(blocking(functools.partial(run_to_the_end, prepared)))


def _without_folder(scenario: ScenarioLike, options: dict[str, Any]) -> Prepared:
    if options.get("out"):
        raise InputError("beacof.play keeps no folder. Use beacof.run to give `out`.")
    return prepare(*find(scenario), options)


async def _play(prepared: Prepared) -> list[Record]:
    runner = Runner(prepared, watcher())
    _, records = await runner.run_in_memory()
    if runner.stopped and not isinstance(runner.stopped, CapReached):
        raise runner.stopped
    return records
