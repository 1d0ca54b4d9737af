"""Carrying a run out: check, play until done or stopped, sum up."""

import contextlib
import time
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any

import anyio

from beacof._analysis.results import StoredRun
from beacof._analysis.scoring import Scorer, choice_metrics, planned, ranges
from beacof._analysis.summary import summarise
from beacof._blame import as_stop, blaming
from beacof._calls.budget import Budget
from beacof._calls.pool import Share
from beacof._calls.sharing import Groups
from beacof._errors import InputError, StopRun
from beacof._json import from_json
from beacof._models.human import HUMAN
from beacof._plan.models import Models
from beacof._plan.options import Prepared
from beacof._run.branched import copy_the_past
from beacof._run.chains import Chains
from beacof._run.edits import Edits
from beacof._run.folder import as_begun, claimed, grow
from beacof._run.inline import InlineExecutor, collecting_rarely, model_pool
from beacof._run.offline import replaying
from beacof._run.recorded import recorded_among, uneven_votes, with_answers
from beacof._run.repeated_failure import FirstEpisodes
from beacof._run.reports import write_reports
from beacof._run.reuse import sources
from beacof._run.scheduler import Executor, Scheduler
from beacof._run.staging import Staging, study_of
from beacof._run.state import RunState
from beacof._run.vetting import vet
from beacof._scenario.findings import Findings
from beacof._scenario.records import Record
from beacof._scenario.scenario import declared
from beacof._scenario.watcher import Watcher
from beacof._store.about import About
from beacof._store.store import Store
from beacof._tasks import awaited
from beacof._version import VERSION

_GRACE = 3.0  # seconds for calls in flight to land after a fatal error


class Runner:
    """Making one checks everything that can be checked without calling a model."""

    def __init__(self, prepared: Prepared, watcher: Watcher, rehearsal: bool = False) -> None:
        prepared = as_begun(prepared)
        self._watcher = watcher
        self.folder: Path | None = None
        self.stopped: StopRun | None = None
        scenario, plan = prepared.scenario, prepared.plan
        self._stages = Staging()
        self.study = study_of(prepared, self._stages)
        with blaming():
            others = list(scenario.check(self.study) or ())
            self._comparisons = planned(scenario, self.study)
        self.models = list(dict.fromkeys(filter(None, (*plan.model_names(), *others))))
        self._edits = Edits(prepared)
        self._prepared = prepared = with_answers(prepared, self.study, self.models)
        self._models = Models(plan, prepared.functions, watcher.status, prepared.answers, rehearsal)
        self._models.check(self.models)
        if not rehearsal and (uneven := uneven_votes(scenario, self.study)):
            watcher.status(uneven)
        if HUMAN in self.models:
            watcher.person_seated()
        if plan.operation.executor == "ray":
            if HUMAN in self.models:
                raise InputError(
                    "A person at this terminal cannot play on Ray's workers. Use --executor inline."
                )
            from beacof._run.ray.connection import check

            check(plan.operation)
        self._in_parts = scenario.engine_profile.in_parts and plan.operation.executor != "ray"
        self._about = About(
            version=VERSION,
            created=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            command=plan.command(scenario.Settings, {*scenario.defaults, *scenario.demo}),
            ranges=dict(ranges(scenario, {})),
            descriptions=declared(scenario, "metric_descriptions"),
            models=self.models,
            synthetic=[name for name in self.models if self._models.get(name).kind == "synthetic"],
            recorded=recorded_among(self.models),
            unit=scenario.statistical_unit,
        )

    async def run(self) -> StoredRun:
        """Play what is missing. Unless cancelled, it returns results however far it got."""
        plan = self._prepared.plan
        with claimed(self._prepared, self._about) as (self.folder, store):
            with store.transaction():  # so that a refusal leaves the run as it was
                grow(store, self._prepared, self._about)
                await self._adopt_code(store)
                if plan.branch:
                    copy_the_past(store, plan)
            summary = store.get("summary")
            if fresh := not summary or summary["status"] != "complete":
                state = RunState(store, plan.operation, self._watcher, self.folder / "events.jsonl")
                state.log("started", scenario=plan.scenario, seed=plan.design.seed, version=VERSION)
                models = [f"local ({plan.local})" if name == "local" else name for name in self.models]
                self._watcher.started(plan.scenario, self.folder, self.study.cases, models)
                summary = await self._play(state)
                state.log("ended", **{k: summary[k] for k in ("status", "episodes", "usage", "stopped")})
            elif shown := _shows_prompts(store.get("plan")) != plan.operation.report_prompts:
                store.put(plan=plan)
        if not fresh:
            self._watcher.status(f"{self.folder} is already complete: nothing was played or scored again.")
        if plan.operation.report and (fresh or shown or not (self.folder / "report.html").exists()):
            write_reports(self.folder, self._watcher)
        return StoredRun(self.folder, summary | {"run": str(self.folder)})

    async def _adopt_code(self, store: Store) -> None:
        """If the user's code has changed, every episode is to be played again from its replies."""
        if change := self._edits.since(store):
            if not self._prepared.pay_again and (count := await self._to_pay_again(store)):
                raise InputError(
                    f"{change} since {self.folder} was played, and so have its "
                    f"requests: {count:,} episode{'s' * (count != 1)} would be paid for again, from the "
                    "first request that differs. To go on, add --pay-again (from Python, pay_again=True). Or "
                    "undo the edit; or use `rescore`, which only scores again."
                )
            self._watcher.status(f"{change}, so every episode is replayed and scored again.")
            store.correct_golds(self._prepared.cases)
            store.retire()
            store.put(summary=None, earlier={"done": 0, "than": VERSION}, renamed={})
            store.put_ranges(self._about.ranges)
        self._edits.adopt(store)

    async def _to_pay_again(self, store: Store) -> int:
        study, scenario, plan = self.study, self._prepared.scenario, self._prepared.plan
        with (
            Store.in_memory({"plan": plan, "about": self._about}, spills=True) as scratch,
            sources(store, plan, study.cases, Watcher().status) as known,
        ):
            scratch.put(comparisons=self._comparisons)
            state = RunState(scratch, plan.operation, Watcher(), events=None)
            scorer = Scorer(scenario, {case.id: case.gold for case in study.cases}, {})
            async with replaying(self._prepared, study, store, Groups(known.known)) as replay:
                self._stages.current = Scheduler(state, replay, scorer, Chains(scenario, study), first=None)
                with _halting(state.budget):
                    await awaited(scenario.conduct(study))
            if stopped := state.budget.stopped:
                raise StopRun(f"The edited scenario fails, so the run was left as it was. {stopped}")
        done = {key for key, digest in store.digests() if not digest.error}
        return len(done - replay.whole | replay.changed)

    async def run_in_memory(self) -> tuple[dict[str, Any], list[Record]]:
        """The summary and the records of a run that needs no folder."""
        plan = self._prepared.plan
        with Store.in_memory({"plan": plan, "about": self._about}) as store:
            summary = await self._play(RunState(store, plan.operation, self._watcher, events=None))
            return summary, [from_json(body, Record) for body in store.bodies()]

    async def _play(self, state: RunState) -> dict[str, Any]:
        """Play what the store lacks, and return the summary."""
        study, scenario, store, budget = self.study, self._prepared.scenario, state.store, state.budget
        scorer = Scorer(scenario, {case.id: case.gold for case in study.cases}, choice_metrics(store))
        store.put(summary=None, sittings=state.sitting, plan=self._prepared.plan)
        store.put(comparisons=self._comparisons)
        upgraded = store.about().version != VERSION and store.get("earlier", {}).get("than") != VERSION
        if upgraded and scenario.engine_profile.engine_prompts:
            store.put(
                earlier={"done": sum(not digest.error for _, digest in store.digests()), "than": VERSION}
            )
        if scenario.engine_profile.in_parts:
            store.calls.index_parts()
        self._watcher.spent(state.usage)
        findings = Findings()
        try:
            with _halting(budget):
                await vet(scenario, study, self._prepared.plan, self._models, state)
            async with self._executor(state) as executor, anyio.create_task_group() as group:
                chains = Chains(scenario, study)
                scheduler = Scheduler(state, executor, scorer, chains, FirstEpisodes(), not self._in_parts)
                self._stages.current = scheduler
                group.start_soon(_wind_down, budget, group.cancel_scope)
                with _halting(budget), collecting_rarely():
                    await awaited(scenario.conduct(study))
                    scheduler.finish()
                    findings = Findings.of(scenario.summarise(study))
                group.cancel_scope.cancel()
        finally:
            with _halting(budget):
                store.put(replayed=state.replays)
                self._edits.note_own_changes(store)
        self.stopped = budget.stopped
        summary = summarise(store, findings, not self.stopped, str(self.stopped) if self.stopped else None)
        with contextlib.suppress(StopRun):  # on a full disk, readers work the summary out again
            store.put(summary=summary)
        return summary

    @contextlib.asynccontextmanager
    async def _executor(self, state: RunState) -> AsyncIterator[Executor]:
        scenario, plan = self._prepared.scenario, self._prepared.plan
        with sources(state.store, plan, self.study.cases, self._watcher.status) as known:
            if plan.operation.executor == "ray":
                from beacof._run.ray.executor import ray_executor

                async with ray_executor(self._prepared, self.study, self._models, state, known) as workers:
                    yield workers
            else:
                async with model_pool(plan.operation, self._models, state.budget, state.log, Share()) as pool:
                    groups = Groups(known.of_part if self._in_parts else known.known)
                    parts = state.store.calls.replies if self._in_parts else None
                    yield InlineExecutor(
                        scenario, plan, self.study.golds, pool, state, state.watcher, groups, parts
                    )


def _shows_prompts(plan: dict[str, Any]) -> bool:
    return bool(plan["operation"]["report_prompts"])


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
