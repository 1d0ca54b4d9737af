"""Running a scenario in a terminal: the view, the signals and the closing lines."""

import asyncio
import contextlib
import os
import shlex
import signal
import sys

import anyio

from beacof._analysis.results import StoredRun
from beacof._analysis.summary import Summary
from beacof._calls.budget import CapReached
from beacof._calls.usage import Usage
from beacof._json import from_plain
from beacof._plan.options import Prepared
from beacof._run.dry_run import estimate
from beacof._run.runner import Runner
from beacof._store.store import FILE
from sims.output import Format, print_json, tell
from sims.tables import cache_line, saved_line, show_summary, usage_line
from sims.watcher import TerminalWatcher

INTERRUPTED = 130


def run_in_terminal(prepared: Prepared, json: bool, format: Format) -> int:
    watcher = TerminalWatcher(sys.stderr if json or format != "table" else sys.stdout)
    runner = Runner(prepared, watcher)
    try:
        results = anyio.run(_until_signalled, runner)
    except KeyboardInterrupt:  # where the event loop cannot take signals
        results = None
    finally:
        watcher.close()
    resume = f"python -m sims resume {shlex.quote(str(runner.folder))}"
    if results is None:
        tell(f"\nInterrupted. Every reply so far is stored; go on with:\n  {resume}")
        sys.stdout.flush()
        os._exit(INTERRUPTED)  # a model that is computing in a thread cannot be stopped sooner
    summary = Summary.read(results.summary)
    if json:
        print_json(results.summary)
    else:
        show_summary(results, format)
    report = results.path / "report.html"
    tell(
        f"\n{usage_line(summary.usage)}.{cache_line(results.summary['usage'])}{saved_line(results.summary['usage'])}"
        + (f"\nReport: {report}" if report.exists() else "")
    )
    if results.status != "complete":
        tell("{done:,} of {total:,} episodes are done.".format_map(summary.episodes))
        for entry in summary.errors:
            tell(f"{entry['episodes']:,} of the episodes failed: {entry['error']}")
        if summary.stopped:
            tell(summary.stopped)
        if isinstance(runner.stopped, CapReached):
            resume += f" {runner.stopped.cap} MORE"
        tell(f"Stored replies are not paid for again. Go on with:\n  {resume}")
        return 1
    if prepared.plan.demo and not json:
        tell(f"That was a demonstration. For more, add --limit {len(prepared.cases)} or --data FILE.")
    return 0


async def _until_signalled(runner: Runner) -> StoredRun | None:
    loop, signals = asyncio.get_running_loop(), (signal.SIGINT, signal.SIGTERM)
    with anyio.CancelScope() as scope, contextlib.ExitStack() as handlers:
        for number in signals if sys.platform != "win32" else ():
            loop.add_signal_handler(number, scope.cancel)
            handlers.callback(loop.remove_signal_handler, number)
        return await runner.run()
    return None


def rehearse(prepared: Prepared, json: bool) -> int:
    expected = anyio.run(estimate, prepared)
    if json:
        print_json(expected)
    else:
        usage = usage_line(from_plain(expected["usage"], Usage))
        saved = expected["usage"].get("saved", {}).get("calls")
        shared = f" Sharing between arms saves {saved:,} more calls." if saved else ""
        saving = expected["usage"].get("cache_saving", 0)
        shared += f" That allows for prompt caching, which saves about {saving:.4f}." * (saving > 0)
        print(f"{expected['episodes']['total']:,} episodes would use about {usage}.{shared}")
    if prepared.plan.operation.reuse or (prepared.out and (prepared.out / FILE).is_file()):
        tell("That is the whole study. Replies that --out or --reuse already hold will come off it.")
    tell(
        f"No model was called: this is scaled from a rehearsal of {expected['rehearsed_cases']} of the "
        "cases on a stand-in, whose speeches have the full length. Reasoning, and asking again after an "
        "unusable reply, come on top. A scenario that can stop early on many cases may use less."
    )
    return 0
