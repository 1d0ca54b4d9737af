"""One sitting of a run: check, play until done or stopped, sum up."""

import contextlib
import time
from collections.abc import AsyncIterator, Callable, Mapping
from pathlib import Path
from typing import Any

import anyio
import attrs

from beacof._analysis.results import Results
from beacof._analysis.summary import summarise
from beacof._blame import blame
from beacof._calls.budget import Budget
from beacof._calls.pool import ModelPool
from beacof._errors import BeacofError, InputError, StopRun
from beacof._json import from_plain
from beacof._plan.lookup import ScenarioLike, find
from beacof._plan.options import Functions, Prepared, check_models, named, revise
from beacof._plan.plan import Plan
from beacof._run.collector import collecting_rarely
from beacof._run.folder import claimed, event_log
from beacof._run.inline import Executor, InlineExecutor
from beacof._scenario.findings import Findings
from beacof._scenario.scenario import Scenario
from beacof._scenario.study import Study
from beacof._scenario.watcher import Watcher
from beacof._store.store import Store
from beacof._version import VERSION

_GRACE = 3.0  # seconds for calls in flight to land after a fatal error


class Runner:
    """Making one checks everything that can be checked without calling a model."""

    def __init__(self, prepared: Prepared, watcher: Watcher, rehearsal: bool = False) -> None:
        self._prepared, self._watcher = prepared, watcher
        self._events: Callable[..., None] | None = None
        self.folder: Path | None = None
        self.stopped: StopRun | None = None
        scenario, plan = prepared.scenario, prepared.plan
        self.study: Study[Any] = Study(prepared, watcher)
        try:
            others = list(scenario.check(self.study) or ())
        except BeacofError:
            raise
        except Exception as error:
            raise InputError(blame(error)) from error
        design = plan.design
        self.models = list(
            dict.fromkeys(filter(None, (*design.model, design.meta_model, design.judge_model, *others)))
        )
        check_models(plan, self.models)
        if plan.operation.executor == "ray":
            from beacof._run.ray.connection import check

            check(plan.operation)
        self.gateway = ModelPool(plan, prepared.functions, watcher.status, self._log, rehearsal)
        self._about = {
            "version": VERSION,
            "created": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "command": plan.command(scenario.Settings, {*scenario.defaults, *scenario.demo}),
            "ranges": _ranges(scenario),
            "models": self.models,
            "synthetic": [name for name in self.models if self.gateway.endpoint(name).kind == "synthetic"],
        }

    def _log(self, event: str, **fields: Any) -> None:
        if self._events:
            self._events(event, **fields)
        if event == "server_unreachable":
            self._watcher.status(f"{fields['server']} is not answering.")
        elif event == "retry" and fields["wait"] >= 5:
            self._watcher.status(
                f"{fields['model']}: {fields['cause']}; trying again in {fields['wait']:.0f} s."
            )

    async def run(self) -> Results:
        """Play what is missing. Unless cancelled, it returns results however far it got."""
        plan = self._prepared.plan
        with claimed(self._prepared, self._about) as (self.folder, store):
            summary = store.get("summary")
            if fresh := not summary or summary["status"] != "complete":
                self._events = event_log(self.folder / "events.jsonl")
                self._log("started", scenario=plan.scenario, seed=plan.design.seed, version=VERSION)
                self._watcher.started(plan, self.folder, self.study.cases, self.models)
                summary = await self.play(store)
                self._log(
                    "ended", **{key: summary[key] for key in ("status", "episodes", "usage", "stopped")}
                )
        if not fresh:
            self._watcher.status(f"{self.folder} is already complete: nothing was played or scored again.")
        if plan.operation.report and (fresh or not (self.folder / "report.html").exists()):
            self._write_reports(self.folder)
        return Results(self.folder, summary | {"run": str(self.folder)})

    async def rehearse(self) -> dict[str, Any]:
        """Play into a store that is thrown away."""
        with Store.create(None, {"plan": self._prepared.plan, "about": self._about}, ()) as store:
            return await self.play(store)

    async def play(self, store: Store) -> dict[str, Any]:
        study, scenario = self.study, self._prepared.scenario
        ledger = Budget(store, self._prepared.plan.operation, self._watcher)
        study._store, study._ledger, study._log = store, ledger, self._log
        study._sitting = store.get("sittings", 0) + 1
        store.put(summary=None, sittings=study._sitting, plan=self._prepared.plan)
        self._watcher.spent(ledger.usage)
        findings = Findings()
        try:
            async with (
                self.gateway,
                self._executor(ledger) as study._executor,
                anyio.create_task_group() as group,
            ):
                group.start_soon(_wind_down, ledger, group.cancel_scope)
                with _halting(ledger), collecting_rarely():
                    await scenario.conduct(study)
                    store.drop_unplanned(study._sitting)
                    store.put(planned=study._planned)
                    findings = Findings.of(scenario.summarise(study))
                group.cancel_scope.cancel()
        finally:
            with _halting(ledger):
                store.put(replayed=ledger.replays)
        self.stopped = ledger.stopped
        summary = summarise(store, findings, not self.stopped, str(self.stopped) if self.stopped else None)
        with contextlib.suppress(StopRun):  # on a full disk, readers work the summary out again
            store.put(summary=summary)
        return summary

    @contextlib.asynccontextmanager
    async def _executor(self, ledger: Budget) -> AsyncIterator[Executor]:
        given = self._prepared
        if given.plan.operation.executor == "ray":
            from beacof._run.ray.pool import pool

            async with pool(given, self.models, ledger, self._watcher, self._log) as workers:
                yield workers
        else:
            yield InlineExecutor(
                given.scenario, given.plan, given.functions, self.gateway, ledger, self._watcher
            )

    def _write_reports(self, folder: Path) -> None:
        from importlib.metadata import entry_points

        for point in entry_points(group="beacof.reports"):
            try:
                point.load()(folder)
            except (OSError, BeacofError) as error:
                self._watcher.status(f"The report was not written ({error}). The run itself is stored.")


def _ranges(scenario: Scenario[Any]) -> dict[str, tuple[float, float]]:
    """The ranges that a scenario declares, over those it inherits."""
    declared = (vars(cls).get("ranges", {}) for cls in reversed(type(scenario).__mro__))
    ranges = {name: bounds for table in (*declared, scenario.ranges) for name, bounds in table.items()}
    for name, bounds in ranges.items():
        match bounds:
            case (int() | float() as low, int() | float() as high) if low < high:
                continue
        raise InputError(f"The range of {name} must be two numbers, the lower first; it is {bounds!r}.")
    return ranges


async def _wind_down(ledger: Budget, scope: anyio.CancelScope) -> None:
    await ledger.halted.wait()
    with anyio.move_on_after(_GRACE):
        await ledger.drain()
    await anyio.sleep(0.05)  # an episode whose last reply has just landed can still finish
    scope.cancel()


@contextlib.contextmanager
def _halting(ledger: Budget) -> Any:
    """Turn a failure into the reason that the run stopped."""
    try:
        yield
    except StopRun as cause:
        ledger.halt(cause)
    except Exception as error:
        ledger.halt(StopRun(str(error) if isinstance(error, BeacofError) else blame(error)))


def reopen(
    folder: Path,
    options: Mapping[str, Any],
    scenario: ScenarioLike | None = None,
    known: Mapping[str, str] | None = None,
) -> Prepared:
    """A stored run, ready to go on. It brings its own cases, so the data file is not needed."""
    with Store.open(folder) as store:
        plan, cases = from_plain(store.get("plan"), Plan), store.cases()
    if not (wanted := scenario or plan.source):
        raise InputError(
            f"{folder} was started from Python. Resume it there: beacof.resume(RUN, scenario=...)."
        )
    found, source = find(wanted, known)
    if found.name != plan.scenario:
        raise InputError(f"{folder} is a run of {plan.scenario}, not of {found.name}.")
    functions: Functions = {}
    named(found.defaults, functions)
    given = named(options, functions)
    # Functions cannot be stored, so they are passed again under the option that first took them.
    given = {
        key: value for key, value in given.items() if not functions.keys() & set(map(str, _listed(value)))
    }
    plan = attrs.evolve(revise(plan, given), source=source or plan.source)
    return Prepared(found, plan, cases, functions, folder)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
