"""Running a scenario in a terminal: the view, the signals and the closing lines."""

import os
import shlex
import signal
import sys
from collections.abc import Mapping
from typing import Any

import anyio

from beacof._analysis.results import Results
from beacof._calls.budget import CapReached
from beacof._plan.options import Prepared
from beacof._run.runner import Runner
from sims.output import Format, print_json, tell
from sims.tables import show_summary, usage_line
from sims.view import View

INTERRUPTED = 130


def run_in_terminal(prepared: Prepared, json: bool, format: Format) -> int:
    view = View(sys.stderr if json or format != "table" else sys.stdout)
    runner = Runner(prepared, view)
    try:
        results = anyio.run(_until_signalled, runner)
    except KeyboardInterrupt:  # where the event loop cannot take signals
        results = None
    finally:
        view.close()
    resume = f"python -m sims resume {shlex.quote(str(runner.folder))}"
    if results is None:
        tell(f"Interrupted. Every reply so far is stored; go on with:\n  {resume}")
        sys.stdout.flush()
        os._exit(INTERRUPTED)  # a model that is computing in a thread cannot be stopped sooner
    summary = results.summary
    if json:
        print_json(summary)
    else:
        show_summary(results, format)
    report = results.path / "report.html"
    tell(f"\n{usage_line(summary['usage'])}." + (f"\nReport: {report}" if report.exists() else ""))
    if results.status != "complete":
        _explain(summary)
        cap = " --max-cost MORE" if "--max-cost" in str(runner.stopped) else " --max-calls MORE"
        resume += cap if isinstance(runner.stopped, CapReached) else ""
        tell(f"Stored replies are not paid for again. Go on with:\n  {resume}")
        return 1
    if prepared.plan.demo and not json:
        tell(f"That was a demonstration. For more, add --limit {len(prepared.cases)} or --data FILE.")
    return 0


def _explain(summary: Mapping[str, Any]) -> None:
    tell("{done:,} of {total:,} episodes are done.".format_map(summary["episodes"]))
    for entry in summary["errors"]:
        tell(f"{entry['episodes']:,} of the episodes failed: {entry['error']}")
    if summary["stopped"]:
        tell(summary["stopped"])


async def _until_signalled(runner: Runner) -> Results | None:
    if sys.platform == "win32":
        return await runner.run()
    outcome: Results | Exception | None = None
    with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
        async with anyio.create_task_group() as group:

            async def watch() -> None:
                await anext(signals)
                group.cancel_scope.cancel()

            group.start_soon(watch)
            try:
                outcome = await runner.run()
            except Exception as error:  # raised outside, so that it is not wrapped in a group
                outcome = error
            group.cancel_scope.cancel()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def dry_run(prepared: Prepared, json: bool) -> int:
    from beacof._run.dry_run import estimate

    expected = anyio.run(estimate, prepared)
    if json:
        print_json(expected)
    else:
        print(f"{expected['episodes']['total']:,} episodes would use about {usage_line(expected['usage'])}.")
    tell(
        f"No model was called: this is scaled from a rehearsal of {expected['rehearsed_cases']} of the "
        "cases on a stand-in, at four bytes a token. Reasoning tokens and repeated questions come on top, "
        "and savings that need more cases, such as those of `cap` and `precision`, are not counted."
    )
    return 0
