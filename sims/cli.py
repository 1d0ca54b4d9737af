"""The commands. Each imports what it needs, so that none waits for another's libraries."""

import difflib
import io
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import cyclopts
from cyclopts import Parameter

import beacof
from beacof import BeacofError, InputError, Table
from beacof._errors import unknown
from beacof._json import to_plain
from beacof._plan.lookup import data_sets, every, find, installed
from scenarios import BUILT_IN
from sims.extras import add_commands, blaming, extras_for
from sims.flags import Json, RunningFlags, ScenarioFile, StudyFlags, TableFormat, options_of
from sims.output import print_json, print_table, safe, tell
from sims.tables import comparison_table, show_findings

_STYLE: dict[str, Any] = {
    "default_parameter": Parameter(negative=(), show_default=False),
    "help_format": "plaintext",
    "result_action": "return_value",
    "suppress_keyboard_interrupt": False,
}
app = cyclopts.App(
    name="beacof",
    usage="Usage: python -m sims SCENARIO [OPTIONS]  |  python -m sims COMMAND ...",
    version=beacof.__version__,
    **_STYLE,
)


@app.default
def start(
    scenario: str | None = None,
    /,
    *,
    study: StudyFlags | None = None,
    running: RunningFlags | None = None,
    dry_run: Annotated[bool, Parameter(group="Running")] = False,
    json: Json = False,
    format: TableFormat = "table",
) -> int:
    """Simulate groups of language-model agents that hold beliefs about one another.

    Try: python -m sims court_debate

    Args:
        scenario: A name from `list`, or a .py file.
        dry_run: Estimate calls, tokens and cost, and call no model.
    """
    from beacof._plan.options import prepare
    from sims import running as terminal

    if scenario is None:
        raise InputError(
            "Name a scenario, as in `python -m sims court_debate`. `list` shows them; see also --help."
        )
    if not scenario.endswith(".py") and scenario not in BUILT_IN and scenario not in installed():
        for command in difflib.get_close_matches(scenario, list(app), n=1, cutoff=0.75):
            raise InputError(f"Unknown command '{scenario}'. Did you mean '{command}'?")
    prepared = prepare(*find(scenario, BUILT_IN), options_of(study, running))
    return terminal.dry_run(prepared, json) if dry_run else terminal.run_in_terminal(prepared, json, format)


@app.command(name="list")
def list_(scenario: str | None = None, /) -> None:
    """Show the scenarios, protocols and data sets, or one scenario's settings."""
    from beacof._debate.protocols import PROTOCOLS
    from beacof._plan.values import fields_of

    if scenario:
        found = find(scenario, BUILT_IN)[0]
        rows = [
            [key, found.defaults.get(key, field.default)] for key, field in fields_of(found.Settings).items()
        ]
        print_table(Table(f"Settings of {found.name}, for --set", ["setting", "default"], rows))
        return

    def described(name: str) -> str:
        try:
            return (find(name, BUILT_IN)[0].__doc__ or "").strip().partition("\n")[0]
        except InputError as error:
            return str(error)

    rows = [[name, described(name)] for name in {**BUILT_IN, **installed()}]
    print_table(Table("Scenarios", ["name", "what it is"], rows))
    print(f"Protocols: {', '.join(PROTOCOLS)}\nData sets to fetch: {', '.join(data_sets(every(BUILT_IN)))}")


@app.command
def resume(
    run: Path, /, *, running: RunningFlags | None = None, json: Json = False, format: TableFormat = "table"
) -> int:
    """Finish an interrupted or partial run, calling only what is missing."""
    from beacof._run.folder import reopen
    from sims.running import run_in_terminal

    return run_in_terminal(reopen(run, options_of(running), known=BUILT_IN), json, format)


@app.command
def export(
    run: Path, /, *, format: str = "jsonl", output: Path | None = None, scenario: ScenarioFile = None
) -> None:
    """Write a run's episodes, in case order.

    Args:
        format: jsonl (default), csv for flat rows, or a format of the run's scenario.
        output: A file to write instead of stdout.
    """
    from sims.export import export

    export(results := beacof.load(run), format, output, scenario)
    if output:
        tell(f"Wrote {output}.")
    if results.summary["notice"]:
        tell(results.summary["notice"])


@app.command
def audit(run: Path, /, *, json: Json = False) -> int:
    """Recompute every belief and computed choice from the record."""
    from beacof._analysis.audit import TOLERANCE, audit

    results = beacof.load(run)
    found = audit(results.episodes()) | {"notice": results.summary["notice"]}
    if json:
        print_json(found)
    elif not found["episodes"]:
        print("Nothing to audit: no finished episode of this run has beliefs or computed choices.")
    else:
        verdict = f"within {TOLERANCE:g}" if found["ok"] else f"FAILED, at {safe(found['where'])}"
        print(
            f"Recomputed {found['values']:,} values in {found['episodes']:,} episodes. "
            f"The largest difference is {found['max_difference']:.3g}: {verdict}."
        )
    return 0 if found["ok"] else 1


@app.command
def compare(
    *runs: Path,
    metric: list[str] | None = None,
    baseline: str | None = None,
    scenario: ScenarioFile = None,
    json: Json = False,
    format: TableFormat = "table",
) -> None:
    """Show paired differences between arms or runs.

    Args:
        metric: Test only this metric; repeatable. Fewer tests need less correction.
        baseline: Compare every arm with this one, not with all others.
    """
    from beacof._analysis.compare import compare, too_few
    from beacof._analysis.summary import beside
    from beacof._scenario.findings import Findings

    if not runs:
        raise InputError("compare needs one or more run folders.")
    loaded = [beacof.load(run) for run in dict.fromkeys(runs)]
    rows, pooled = compare(loaded, metric or (), baseline), Findings()
    if len({run.summary["scenario"] for run in loaded}) == 1 and (
        pool := extras_for(loaded[0], scenario).compare
    ):
        with blaming():
            pooled = Findings.of(pool(loaded))
    if not rows and not pooled.plain:
        raise InputError("Nothing to compare: that needs two arms with a metric and a case in common.")
    partial = [
        f"{run.path} is partial: only its finished episodes count."
        for run in loaded
        if run.status != "complete"
    ]
    remarks = [*pooled.remarks, *too_few(rows), *partial]
    notice = next(filter(None, (run.summary["notice"] for run in loaded)), None)
    if json:
        print_json(
            beside({"comparisons": to_plain(rows), "notice": notice}, pooled.plain) | {"remarks": remarks}
        )
    else:
        tables = [comparison_table(rows, format)] if rows else []
        show_findings([*tables, *pooled.views], remarks, notice, format)


@app.command
def report(run: Path, /) -> None:
    """Write RUN/report.html."""
    from sims.report import write_report

    print(safe(write_report(run)))


@app.command
def fetch(dataset: str, /, *, scenario: ScenarioFile = None) -> None:
    """Download a scenario's data set, for use as --data DATASET."""
    from beacof._data.fetch import fetch

    known = data_sets([find(scenario, BUILT_IN)[0]] if scenario else every(BUILT_IN))
    if not (data := known.get(dataset)):
        raise unknown("data set", dataset, known)
    print(safe(fetch(data)))
    unchecked = "" if data.sha256 else " No checksum is known for it."
    tell(f"{data.credit}{unchecked} Use it with --data {dataset}.".strip())


def _commands(words: Sequence[str]) -> tuple[cyclopts.App, Sequence[str]]:
    """The commands that the words are for. Scenarios are imported only if theirs may be meant."""
    first, second, *_ = *words, "-", "-"
    if first.endswith(".py") and not second.startswith("-"):
        own = cyclopts.App(name=f"beacof {first}", **_STYLE)
        add_commands(own, find(first)[0])
        return own, words[1:]
    if not first.endswith(".py") and first not in BUILT_IN and (first.startswith("-") or first not in app):
        for scenario in every(BUILT_IN):
            add_commands(app, scenario)
    return app, words


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    warnings.showwarning = lambda message, *_, **__: tell(message)
    try:
        commands, words = _commands(sys.argv[1:] if arguments is None else arguments)
        status = commands(words, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except (InputError, cyclopts.CycloptsError) as error:
        tell(error)
        return 2
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (BeacofError, OSError) as error:
        tell(error)
        return 1
    except KeyboardInterrupt:
        return 130
    return status or 0
