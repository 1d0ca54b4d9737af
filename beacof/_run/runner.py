"""Carrying a run out: check, play until done or stopped, sum up."""

import contextlib
import time
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any

import anyio

from beacof._analysis.results import Results
from beacof._analysis.scoring import Scorer, ranges
from beacof._analysis.summary import summarise
from beacof._blame import as_stop, blaming
from beacof._calls.budget import Budget
from beacof._calls.pool import Share
from beacof._debate.debate import Debate
from beacof._errors import BeacofError, InputError, StopRun
from beacof._json import from_json
from beacof._plan.models import Models
from beacof._plan.options import Prepared
from beacof._run.chains import Chains
from beacof._run.folder import as_begun, claimed
from beacof._run.inline import InlineExecutor, collecting_rarely, model_pool
from beacof._run.recorded import recorded_among, uneven_votes, with_answers
from beacof._run.scheduler import Executor, Scheduler
from beacof._run.state import RunState
from beacof._scenario.findings import Findings
from beacof._scenario.golds import GoldTally
from beacof._scenario.records import Record
from beacof._scenario.study import Study
from beacof._scenario.watcher import Watcher
from beacof._store.store import Store
from beacof._version import VERSION

_GRACE = 3.0  # seconds for calls in flight to land after a fatal error


class Runner:
    """Making one checks everything that can be checked without calling a model."""

    def __init__(self, prepared: Prepared, watcher: Watcher, rehearsal: bool = False) -> None:
        prepared = as_begun(prepared)
        self._watcher = watcher
        self.folder: Path | None = None
        self.stopped: StopRun | None = None
        self._scheduler: Scheduler | None = None
        scenario, plan, design = prepared.scenario, prepared.plan, prepared.plan.design
        self.study: Study[Any] = Study(
            all_cases=prepared.cases,
            cases=prepared.cases[: design.limit],
            arms=plan.arms(scenario.Settings, scenario.ignores, prepared.functions),
            repeats=design.repeats,
            models=design.model,
            data=design.data,
            golds=GoldTally([case.gold for case in prepared.cases]),
            seed=design.seed,
            spec=plan.spec,
            stages=self._stages,
        )
        with blaming():
            others = list(scenario.check(self.study) or ())
        named = (*design.model, design.meta_model, design.judge_model, *others)
        self.models = list(dict.fromkeys(filter(None, named)))
        self._prepared = prepared = with_answers(prepared, self.study, self.models)
        self._models = Models(plan, prepared.functions, watcher.status, prepared.answers, rehearsal)
        self._models.check(self.models)
        if not rehearsal and (uneven := uneven_votes(scenario, self.study)):
            watcher.status(uneven)
        if plan.operation.executor == "ray":
            from beacof._run.ray.connection import check

            check(plan.operation)
        self._about = {
            "version": VERSION,
            "created": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "command": plan.command(scenario.Settings, {*scenario.defaults, *scenario.demo}),
            "ranges": ranges(scenario, {}),
            "models": self.models,
            "synthetic": [name for name in self.models if self._models.get(name).kind == "synthetic"],
            **({"recorded": recorded} if (recorded := recorded_among(self.models)) else {}),
        }

    def _stages(self) -> Scheduler:
        if not self._scheduler:
            raise InputError("Episodes are played and read in `conduct`, not in `check`.")
        return self._scheduler

    async def run(self) -> Results:
        """Play what is missing. Unless cancelled, it returns results however far it got."""
        plan = self._prepared.plan
        with claimed(self._prepared, self._about) as (self.folder, store):
            summary = store.get("summary")
            if fresh := not summary or summary["status"] != "complete":
                state = RunState(store, plan.operation, self._watcher, self.folder / "events.jsonl")
                state.log("started", scenario=plan.scenario, seed=plan.design.seed, version=VERSION)
                models = [f"local ({plan.local})" if name == "local" else name for name in self.models]
                self._watcher.started(plan.scenario, self.folder, self.study.cases, models)
                summary = await self._play(state)
                state.log("ended", **{k: summary[k] for k in ("status", "episodes", "usage", "stopped")})
        if not fresh:
            self._watcher.status(f"{self.folder} is already complete: nothing was played or scored again.")
        if plan.operation.report and (fresh or not (self.folder / "report.html").exists()):
            self._write_reports(self.folder)
        return Results(self.folder, summary | {"run": str(self.folder)})

    async def run_in_memory(self) -> tuple[dict[str, Any], list[Record]]:
        """The summary and the records of a run that needs no folder."""
        plan = self._prepared.plan
        with Store.in_memory({"plan": plan, "about": self._about}) as store:
            summary = await self._play(RunState(store, plan.operation, self._watcher, events=None))
            return summary, [from_json(body, Record) for body in store.bodies()]

    async def _play(self, state: RunState) -> dict[str, Any]:
        """Play what the store lacks, and return the summary."""
        study, scenario, store, budget = self.study, self._prepared.scenario, state.store, state.budget
        scorer = Scorer(scenario, {case.id: case.gold for case in study.cases}, store)
        store.put(summary=None, sittings=state.sitting, plan=self._prepared.plan)
        if (
            isinstance(scenario, Debate)
            and store.get("about")["version"] != VERSION
            and not store.get("earlier")
        ):
            store.put(earlier={"done": sum(not digest["error"] for _, digest in store.digests())})
        self._watcher.spent(state.usage)
        findings = Findings()
        try:
            async with self._executor(state) as executor, anyio.create_task_group() as group:
                self._scheduler = Scheduler(state, executor, scorer, Chains(scenario, study))
                group.start_soon(_wind_down, budget, group.cancel_scope)
                with _halting(budget), collecting_rarely():
                    await scenario.conduct(study)
                    self._scheduler.finish()
                    findings = Findings.of(scenario.summarise(study))
                group.cancel_scope.cancel()
        finally:
            with _halting(budget):
                store.put(replayed=state.replays)
        self.stopped = budget.stopped
        summary = summarise(store, findings, not self.stopped, str(self.stopped) if self.stopped else None)
        with contextlib.suppress(StopRun):  # on a full disk, readers work the summary out again
            store.put(summary=summary)
        return summary

    @contextlib.asynccontextmanager
    async def _executor(self, state: RunState) -> AsyncIterator[Executor]:
        scenario, plan = self._prepared.scenario, self._prepared.plan
        if plan.operation.executor == "ray":
            from beacof._run.ray.executor import ray_executor

            async with ray_executor(self._prepared, self.study, self._models, state) as workers:
                yield workers
        else:
            async with model_pool(plan.operation, self._models, state.budget, state.log, Share()) as pool:
                yield InlineExecutor(scenario, plan, self.study.golds, pool, state, state.watcher)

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
def _halting(budget: Budget) -> Iterator[None]:
    """Turn a failure into the reason that the run stopped."""
    try:
        yield
    except Exception as error:
        budget.halt(as_stop(error))
