"""One sitting of a run: check, play until done or stopped, sum up."""

import contextlib
import time
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

import anyio

from beacof._analysis.results import Results
from beacof._analysis.scoring import Scorer, ranges
from beacof._analysis.summary import summarise
from beacof._blame import blame
from beacof._calls.budget import Budget
from beacof._calls.pool import Share
from beacof._errors import BeacofError, InputError, StopRun
from beacof._plan.models import Models
from beacof._plan.options import Prepared, check_models
from beacof._run.collector import collecting_rarely
from beacof._run.folder import claimed, event_log
from beacof._run.inline import InlineExecutor, model_pool
from beacof._run.scheduler import CallLog, Executor, Scheduler
from beacof._scenario.findings import Findings
from beacof._scenario.golds import GoldTally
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
        self._scheduler: Scheduler | None = None
        self.study: Study[Any] = Study(
            all_cases=prepared.cases,
            cases=prepared.cases[: plan.design.limit],
            arms=plan.arms(scenario.Settings, scenario.ignores, prepared.functions),
            repeats=plan.design.repeats,
            models=plan.design.model,
            golds=GoldTally([case.gold for case in prepared.cases]),
            seed=plan.design.seed,
            spec=plan.spec,
            stages=self._stages,
        )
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
        self._models = Models(plan, prepared.functions, watcher.status, rehearsal)
        for name in self.models:
            self._models.mention_near_table(name)
        self._about = {
            "version": VERSION,
            "created": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "command": plan.command(scenario.Settings, {*scenario.defaults, *scenario.demo}),
            "ranges": ranges(scenario, {}),
            "models": self.models,
            "synthetic": [name for name in self.models if self._models.get(name).kind == "synthetic"],
        }

    def _stages(self) -> Scheduler:
        if not self._scheduler:
            raise InputError("Episodes are played and read in `conduct`, not in `check`.")
        return self._scheduler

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
                self._watcher.started(plan.scenario, self.folder, self.study.cases, self.models)
                summary = await self.play(store)
                self._log(
                    "ended", **{key: summary[key] for key in ("status", "episodes", "usage", "stopped")}
                )
        if not fresh:
            self._watcher.status(f"{self.folder} is already complete: nothing was played or scored again.")
        if plan.operation.report and (fresh or not (self.folder / "report.html").exists()):
            self._write_reports(self.folder)
        return Results(self.folder, summary | {"run": str(self.folder)})

    def in_memory(self) -> Store:
        """A store to `play` into, for a run that needs no folder."""
        return Store.in_memory({"plan": self._prepared.plan, "about": self._about}, ())

    async def play(self, store: Store) -> dict[str, Any]:
        """Play what the store lacks, and return the summary."""
        study, scenario, plan = self.study, self._prepared.scenario, self._prepared.plan
        budget = Budget(plan.operation.max_calls, plan.operation.max_cost)
        calls = CallLog(store, budget, self._watcher)
        scorer = Scorer(scenario, {case.id: case.gold for case in study.cases}, store)
        sitting = store.get("sittings", 0) + 1
        store.put(summary=None, sittings=sitting, plan=plan)
        self._watcher.spent(calls.usage)
        findings = Findings()
        try:
            async with self._executor(store, calls, budget) as executor, anyio.create_task_group() as group:
                self._scheduler = Scheduler(
                    store, sitting, executor, scorer, budget, self._watcher, self._log
                )
                group.start_soon(_wind_down, budget, group.cancel_scope)
                with _halting(budget), collecting_rarely():
                    await scenario.conduct(study)
                    self._scheduler.finish()
                    findings = Findings.of(scenario.summarise(study))
                group.cancel_scope.cancel()
        finally:
            with _halting(budget):
                store.put(replayed=calls.replays)
        self.stopped = budget.stopped
        summary = summarise(store, findings, not self.stopped, str(self.stopped) if self.stopped else None)
        with contextlib.suppress(StopRun):  # on a full disk, readers work the summary out again
            store.put(summary=summary)
        return summary

    @contextlib.asynccontextmanager
    async def _executor(self, store: Store, calls: CallLog, budget: Budget) -> AsyncIterator[Executor]:
        given, watcher = self._prepared, self._watcher
        if given.plan.operation.executor == "ray":
            from beacof._run.ray.executor import Driver, ray_executor

            driver = Driver(store, calls, budget, watcher, self._log)
            async with ray_executor(given, self.study, self._models, driver) as workers:
                yield workers
        else:
            async with model_pool(given.plan.operation, self._models, budget, self._log, Share()) as pool:
                yield InlineExecutor(given.scenario, given.plan, self.study.golds, pool, calls, watcher)

    def _write_reports(self, folder: Path) -> None:
        from importlib.metadata import entry_points

        for point in entry_points(group="beacof.reports"):
            try:
                point.load()(folder)
            except (OSError, BeacofError) as error:
                self._watcher.status(f"The report was not written ({error}). The run itself is stored.")


async def _wind_down(budget: Budget, scope: anyio.CancelScope) -> None:
    await budget.halted.wait()
    with anyio.move_on_after(_GRACE):
        await budget.drain()
    await anyio.sleep(0.05)  # an episode whose last reply has just landed can still finish
    scope.cancel()


@contextlib.contextmanager
def _halting(budget: Budget) -> Any:
    """Turn a failure into the reason that the run stopped."""
    try:
        yield
    except StopRun as cause:
        budget.halt(cause)
    except Exception as error:
        budget.halt(StopRun(str(error) if isinstance(error, BeacofError) else blame(error)))
