"""Scoring a stored run again, with today's code."""

from collections.abc import Iterable, Iterator

import attrs

from beacof._analysis.families import Scores
from beacof._analysis.results import StoredRun
from beacof._analysis.scoring import Scorer, planned
from beacof._analysis.summary import summarise
from beacof._blame import as_stop
from beacof._calls.keys import EpisodeKey
from beacof._calls.sharing import Groups
from beacof._errors import StopRun
from beacof._json import from_json, to_plain
from beacof._plan.options import Prepared
from beacof._run.folder import held
from beacof._run.offline import Replay, replaying
from beacof._run.reports import write_reports
from beacof._run.scheduler import Attempt
from beacof._run.scores import score_new, score_stored
from beacof._run.staging import Staging, study_of
from beacof._scenario.findings import Findings
from beacof._scenario.records import Record
from beacof._scenario.study import Job
from beacof._scenario.watcher import Watcher
from beacof._store.store import Store
from beacof._tasks import awaited


async def rescored(prepared: Prepared, watcher: Watcher) -> StoredRun:
    """All or nothing. A run that was stopped stays so, and gets its findings when it is finished."""
    scenario, staging, folder = prepared.scenario, Staging(), prepared.out
    assert folder
    study = study_of(prepared, staging)
    with held(folder), Store.open(folder, writable=True) as store, store.transaction():
        before, findings = store.get("summary"), Findings()
        pairs = zip(store.cases(), prepared.cases, strict=True)
        corrected = {new.id for old, new in pairs if old.gold != new.gold}
        store.correct_golds(prepared.cases)
        scorer = Scorer(scenario, {case.id: case.gold for case in study.cases}, {})
        async with replaying(prepared, study, store, Groups(lambda _: {})) as replay:
            staging.current = stages = _Stored(store, replay, scorer, corrected)
            try:
                store.put(comparisons=planned(scenario, study))
                stages.start()
                if finished := bool(before) and not before["stopped"]:
                    await awaited(scenario.conduct(study))
                    findings = Findings.of(scenario.summarise(study))
            except Exception as error:
                raise StopRun(f"{as_stop(error)} The run was left as it was.") from error
        summary = summarise(store, findings, finished and stages.whole, before and before["stopped"])
        store.put(summary=summary)
    if corrected:
        watcher.status(
            f"The gold answer has changed in {len(corrected):,} of the cases, and the new one counts."
        )
    if prepared.plan.operation.report:
        write_reports(folder, watcher)
    return StoredRun(folder, summary | {"run": str(folder)})


def _shaped_by_gold(case: str, arm: str) -> StopRun:
    return StopRun(
        f"A gold answer has changed, and the old one shaped how case {case} was played in {arm}. To play it "
        "again from its stored replies, give the run's command again, with --out."
    )


@attrs.define
class _Stored:
    """The stages of a stored study. Only an episode that failed is tried again, from its replies."""

    _store: Store
    _replay: Replay
    _scorer: Scorer
    _corrected: set[str]
    """The cases whose gold answer has changed."""
    whole: bool = True
    """Whether every episode that is planned is stored."""

    def start(self) -> None:
        for record in self.records(None) if self._corrected else ():
            if record.case in self._corrected and record.memory and record.memory.revealed is not None:
                raise _shaped_by_gold(record.case, record.arm)
        score_stored(self._store, self._scorer)

    async def play(self, jobs: Iterable[Job], count: int, title: str) -> None:
        remembering = {record.arm for record in self.records(None) if record.memory}
        for job in jobs:
            status = self._store.status(job.key)
            self.whole &= status is not None
            stored = self._store.episode(job.key) if self._corrected else None
            if stored and stored["setup"] != to_plain(job.setup):
                raise _shaped_by_gold(job.case.id, job.key.arm)
            if status == "failed" and job.key.arm not in remembering:
                record, _ = await self._replay.play(Attempt(job, 0, {}))
                if job.key in self._replay.whole and not record.error:
                    self._store.replace_episode(job.key, score_new(record, self._store, self._scorer))

    def records(self, arm: str | None) -> Iterator[Record]:
        return (from_json(body, Record) for body in self._store.bodies(arm))

    def add_metric(self, name: str, values: Iterable[tuple[EpisodeKey, float]]) -> None:
        self._store.add_metric(name, values)

    def scores(self) -> Scores:
        return Scores.of(self._store)
