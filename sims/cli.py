"""The commands. A trailing underscore is no part of a command's name."""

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
from beacof._analysis.audit import TOLERANCE, audit_run
from beacof._analysis.compare import compare, too_few
from beacof._analysis.people import is_table
from beacof._analysis.summary import beside
from beacof._analysis.units import unit_of
from beacof._data.fetch import fetch
from beacof._debate.protocols import PROTOCOLS
from beacof._errors import unknown
from beacof._plan.lookup import data_sets, every, find, installed
from beacof._plan.options import prepare
from beacof._plan.values import fields_of
from beacof._run.folder import reopen
from beacof._scenario.findings import Findings
from beacof._store.store import Store
from beacof._text import safe
from scenarios import BUILT_IN
from sims.branch import branch
from sims.cases import cases
from sims.export import export
from sims.extras import add_commands, as_failure, extras_for
from sims.flags import DataFlags, Json, RunningFlags, ScenarioFile, StudyFlags, TableFormat, options_of
from sims.output import print_json, print_table, tell
from sims.running import rehearse, run_in_terminal
from sims.show import show
from sims.tables import comparison_table, show_findings, show_summary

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
app.command(branch)
app.command(cases)
app.command(export)
app.command(show)


@app.default
def start(
    scenario: str | None = None,
    /,
    *,
    data: DataFlags | None = None,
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
    if scenario is None:
        raise InputError(
            "Name a scenario, as in `python -m sims court_debate`. `list` shows them; see also --help."
        )
    if not scenario.endswith(".py") and scenario not in BUILT_IN and scenario not in installed():
        for command in difflib.get_close_matches(scenario, list(app), n=1, cutoff=0.75):
            raise InputError(f"Unknown command '{scenario}'. Did you mean '{command}'?")
    prepared = prepare(*find(scenario, BUILT_IN), options_of(data, study, running))
    return rehearse(prepared, json) if dry_run else run_in_terminal(prepared, json, format)


@app.command
def list_(scenario: str | None = None, /) -> None:
    """Show the scenarios, protocols and data sets, or one scenario's settings."""
    if scenario:
        found = find(scenario, BUILT_IN)[0]
        fields = fields_of(found.Settings)
        rows = [[key, found.defaults.get(key, field.default)] for key, field in fields.items()]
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
    return run_in_terminal(reopen(run, options_of(running), known=BUILT_IN), json, format)


@app.command
def rescore(
    run: Path, /, *, scenario: ScenarioFile = None, json: Json = False, format: TableFormat = "table"
) -> None:
    """Score a run again with today's code, and call no model."""
    results = beacof.rescore(run, scenario=scenario)
    if json:
        print_json(results.summary)
    else:
        show_summary(results, format)


@app.command
def audit_(run: Path, /, *, json: Json = False) -> int:
    """Recompute every belief and computed choice from the record."""
    results = beacof.load(run)
    found = audit_run(results)
    if json:
        print_json({**found, "notice": results.summary["notice"]})
    elif not found["episodes"]:
        print("Nothing to audit: no finished episode of this run has beliefs, computed choices or weights.")
    else:
        verdict = f"within {TOLERANCE:g}" if found["ok"] else f"FAILED, at {safe(found['where'])}"
        print(
            f"Recomputed {found['values']:,} values in {found['episodes']:,} episodes. "
            f"The largest difference is {found['max_difference']:.3g}: {verdict}."
        )
        if found["own_rule"]:
            print(f"In {found['own_rule']:,} of them your own rule made the beliefs, which were not checked.")
    return 0 if found["ok"] else 1


@app.command
def compare_(
    *runs: Path,
    metric: list[str] | None = None,
    baseline: str | None = None,
    scenario: ScenarioFile = None,
    json: Json = False,
    format: TableFormat = "table",
) -> None:
    """Show paired differences between arms or runs: by default, the planned comparisons.

    Args:
        runs: Their folders. A file among them is a table of people's results, by case.
        metric: Test this metric, for every pair of arms; repeatable.
        baseline: Compare every arm with this one.
    """
    if not runs:
        raise InputError("compare needs one or more run folders.")
    people = [run for run in runs if is_table(run)]
    if not (loaded := [beacof.load(run) for run in dict.fromkeys(runs) if run not in people]):
        raise InputError("compare needs a run's folder beside a table of people's results.")
    rows, pooled = compare(loaded, metric or (), baseline, people), Findings()
    alike = len({run.summary["scenario"] for run in loaded}) == 1
    if alike and (pool := extras_for(loaded[0], scenario).compare):
        with as_failure():
            pooled = Findings.of(pool(loaded))
    if not rows and not pooled.plain:
        raise InputError("Nothing to compare: that needs two arms with a metric and a case in common.")
    partial = [run.path for run in loaded if run.status != "complete"]
    with Store.open(loaded[0].path) as store:
        unit = unit_of(store)
    remarks = [*pooled.remarks, *too_few(rows, unit)]
    remarks += [f"{path} is partial: only its finished episodes count." for path in partial]
    notice = " ".join(dict.fromkeys(filter(None, (run.summary["notice"] for run in loaded)))) or None
    if json:
        printed = beside({"comparisons": rows, "notice": notice}, pooled.plain)
        print_json(printed | {"remarks": remarks})
    else:
        tables = [comparison_table(rows, format, unit)] if rows else []
        show_findings([*tables, *pooled.views], remarks, notice, format)


@app.command
def report(
    run: Path, /, *, prompts: Annotated[bool | None, Parameter(negative="--no-prompts")] = None
) -> None:
    """Write RUN/report.html.

    Args:
        prompts: Whether it holds them; by default as the run's report_prompts says.
    """
    from sims.report import write_report

    print(safe(write_report(run, prompts)))


@app.command
def fetch_(dataset: str, /, *, scenario: ScenarioFile = None) -> None:
    """Download a scenario's data set, for use as --data DATASET."""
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
