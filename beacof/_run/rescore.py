"""Scoring a stored run again, with today's code."""

from collections.abc import Iterable, Iterator

import attrs

from beacof._analysis.compare import clear_differences
from beacof._analysis.results import Results
from beacof._analysis.scoring import Scorer, ranges
from beacof._analysis.summary import summarise
from beacof._blame import as_stop
from beacof._calls.keys import EpisodeKey
from beacof._calls.sharing import Groups
from beacof._errors import StopRun
from beacof._json import from_json
from beacof._plan.options import Prepared
from beacof._run.folder import held
from beacof._run.offline import Replay, replaying
from beacof._run.reports import write_reports
from beacof._run.scheduler import Attempt
from beacof._run.staging import Staging, study_of
from beacof._scenario.findings import Findings
from beacof._scenario.records import Record
from beacof._scenario.study import Job
from beacof._scenario.watcher import Watcher
from beacof._store.store import Store


async def rescored(prepared: Prepared, watcher: Watcher) -> Results:
    """All or nothing. A run that was stopped stays so, and gets its findings when it is finished."""
    scenario, staging, folder = prepared.scenario, Staging(), prepared.out
    assert folder
    study = study_of(prepared, staging)
    with held(folder), Store.open(folder, writable=True) as store, store.transaction():
        before, findings = store.get("summary"), Findings()
        store.put(renamed={}, about=store.get("about") | {"ranges": ranges(scenario, {})})
        scorer = Scorer(scenario, {case.id: case.gold for case in study.cases}, store)
        async with replaying(prepared, study, store, Groups(lambda _: {})) as replay:
            staging.current = stages = _Stored(store, replay, scorer)
            try:
                stages.start()
                if finished := bool(before) and not before["stopped"]:
                    await scenario.conduct(study)
                    findings = Findings.of(scenario.summarise(study))
            except Exception as error:
                raise StopRun(f"{as_stop(error)} The run was left as it was.") from error
        summary = summarise(store, findings, finished and stages.whole, before and before["stopped"])
        store.put(summary=summary)
    if prepared.plan.operation.report:
        write_reports(folder, watcher)
    return Results(folder, summary | {"run": str(folder)})


@attrs.define
class _Stored:
    """The stages of a stored study. Only an episode that failed is tried again, from its replies."""

    _store: Store
    _replay: Replay
    _scorer: Scorer
    whole: bool = True
    """Whether every episode that is planned is stored."""

    def start(self) -> None:
        def scored(record: Record) -> Record:
            if not record.error and (record := self._scorer.score(record)).error:
                raise StopRun(f"Case {record.case} cannot be scored: {record.error}")
            return record

        self._store.rewrite(scored, {})

    async def play(self, jobs: Iterable[Job], count: int, title: str) -> None:
        remembering = {record.arm for record in self.records(None) if record.memory}
        for job in jobs:
            status = self._store.status(job.key)
            self.whole &= status is not None
            if status == "failed" and job.key.arm not in remembering:
                record = await self._replay.play(Attempt(job, 0, {}))
                if job.key in self._replay.whole and not record.error:
                    self._store.replace_episode(job.key, self._scorer.score(record))

    def records(self, arm: str | None) -> Iterator[Record]:
        return (from_json(body, Record) for body in self._store.bodies(arm))

    def add_metric(self, name: str, values: Iterable[tuple[EpisodeKey, float]]) -> None:
        self._store.add_metric(name, values)

    def clear(self, metric: str, a: str, b: str) -> bool:
        return (metric, a, b) in clear_differences(self._store)
