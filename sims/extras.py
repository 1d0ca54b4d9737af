"""What scenarios add: commands and formats."""

import contextlib
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import cyclopts

from beacof import BeacofError, Extras, InputError, Results, Scenario
from beacof._blame import blame
from beacof._plan.lookup import find, installed
from beacof._scenario.findings import Findings
from scenarios import BUILT_IN
from sims.flags import Json, TableFormat
from sims.output import print_json
from sims.tables import show_findings, show_headline


def extras_of(scenario: Scenario[Any]) -> Extras:
    """Anything else that is called `extras` is the scenario's own business."""
    return found if isinstance(found := getattr(type(scenario), "extras", None), Extras) else Extras()


def extras_for(run: Results, file: str | None) -> Extras:
    """Those of the run's scenario. Runs come from others too, so only a file that the user names is run."""
    if file:
        return extras_of(find(file, BUILT_IN)[0])
    with contextlib.suppress(InputError):
        if (name := run.summary["scenario"]) in BUILT_IN or name in installed():
            return extras_of(find(name, BUILT_IN)[0])
    return Extras()


@contextlib.contextmanager
def as_failure() -> Iterator[None]:
    """Around a scenario's code, so that a mistake in it points to its line."""
    try:
        yield
    except (BeacofError, OSError):
        raise
    except Exception as error:
        raise BeacofError(blame(error)) from error


def add_commands(app: cyclopts.App, scenario: Scenario[Any]) -> None:
    for name, function in extras_of(scenario).commands.items():
        if name not in app:
            with as_failure():
                app.command(_command(function), name=name)


def _command(function: Callable[..., Mapping[str, Any]]) -> Callable[..., None]:
    """The function with --json and --format added to its arguments, and its findings printed."""

    def command(*arguments: Any, json: Json = False, format: TableFormat = "table", **options: Any) -> None:
        with as_failure():
            findings = Findings.of(function(*arguments, **options))
        if json:
            print_json(findings.plain)
        else:
            show_headline(findings.headline, format)
            show_findings(findings.views, findings.remarks, None, format)

    own, ours = (inspect.signature(one, eval_str=True).parameters for one in (function, command))
    command.__doc__ = function.__doc__
    vars(command)["__signature__"] = inspect.Signature([*own.values(), ours["json"], ours["format"]])
    return command
