"""A scenario as a branch plays it: one episode up to a speech, and then on in two arms."""

import functools
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs

from beacof._calls.keys import EpisodeKey, part_prefix
from beacof._calls.recorder import StoredCall
from beacof._errors import ModelError
from beacof._events.kinds import Message
from beacof._json import to_plain
from beacof._plan.branch import Branch
from beacof._plan.plan import Plan
from beacof._scenario.episode import Episode
from beacof._scenario.findings import Table
from beacof._scenario.records import Record
from beacof._scenario.scenario import Scenario, declared
from beacof._scenario.study import Study
from beacof._seeds import derive
from beacof._store.store import FILE, Store
from beacof._tasks import awaited

CONTROL, EDITED = ARMS = "control", "edited"
_LEFT_OUT = "its speech is left out in this branch"


def at_speech(branch: Branch, change: Callable[[Message], Message]) -> Callable[[Message], Message]:
    """An edit that changes the branch's speech, and no other."""
    said = Counter[tuple[int, str]]()

    def edit(message: Message) -> Message:
        said[place := (message.round, message.author)] += 1
        return (
            change(message)
            if (*place, said[place]) == (branch.round, branch.speaker, branch.speech)
            else message
        )

    return edit


class Branched(Scenario[Any]):
    def __init__(self, scenario: Scenario[Any], branch: Branch, seed: int) -> None:
        self._scenario, self._branch, self._kept = scenario, branch, frozenset(branch.kept)
        self._seed = derive(seed, branch.case, branch.repeat)
        self.name, self.Settings, self.defaults = scenario.name, scenario.Settings, scenario.defaults
        self.primary_metric, self.engine_profile = scenario.primary_metric, scenario.engine_profile
        self.ranges = declared(scenario, "ranges")
        same = {"same_outcome": "the share of episodes that end as the original did."}
        self.metric_descriptions = declared(scenario, "metric_descriptions") | same
        self.statistical_unit = "repeat"

    @property
    def authored(self) -> Scenario[Any]:
        return self._scenario

    def ignores(self, settings: Any) -> Collection[str]:
        return self._scenario.ignores(settings)

    def check(self, study: Study[Any]) -> Iterable[str]:
        return self._scenario.check(study)

    def planned_comparisons(self, study: Study[Any]) -> Iterable[tuple[str, str]]:
        return [(EDITED, CONTROL)]

    async def conduct(self, study: Study[Any]) -> None:
        (settings,), (case,), branch = study.arms.values(), study.cases, self._branch
        jobs = (study.job(case, arm, settings, n, branch.setup) for n in range(study.repeats) for arm in ARMS)
        await study.play((attrs.evolve(job, inherited=branch.inherited) for job in jobs), 2 * study.repeats)

    async def play(self, episode: Episode[Any]) -> Mapping[str, Any]:
        return await self.play_with(
            episode, self._reworded if episode.arm == EDITED else lambda message: message
        )

    async def play_with(
        self, episode: Episode[Any], change: Callable[[Message], Message]
    ) -> Mapping[str, Any]:
        """The scenario is told the arm and the repeat of the first episode, and draws as it did there."""
        runtime, branch = episode.runtime, self._branch
        reseed = functools.partial(self._seed_of, episode.repeat)
        asker = attrs.evolve(runtime.asker, seed=self._seed, reseed=reseed)
        parts = runtime.parts and attrs.evolve(runtime.parts, whole=asker)
        runtime = attrs.evolve(runtime, asker=asker, parts=parts, edit=at_speech(branch, change))
        return await awaited(
            self._scenario.play(attrs.evolve(episode, arm=branch.arm, repeat=branch.repeat, runtime=runtime))
        )

    def _seed_of(self, repeat: int, part: int | None, seat: str, step: str) -> int:
        """The first repeat keeps every seed, so its control is the episode as it was played."""
        earlier = part is not None and part < (self._branch.part or 0)
        return (
            self._seed if not repeat or earlier or (seat, step) in self._kept else derive(self._seed, repeat)
        )

    def _reworded(self, message: Message) -> Message:
        if not self._branch.text:
            return attrs.evolve(message, text="", answer=None, confidence=None, error=_LEFT_OUT)
        return attrs.evolve(message, text=self._branch.text, answer=self._branch.answer, error="")

    def score(self, record: Record, gold: Any) -> Mapping[str, float | None]:
        own = self._scenario.score(
            attrs.evolve(record, arm=self._branch.arm, repeat=self._branch.repeat), gold
        )
        comparable = record.outcome and not record.course  # a population never ends in quite the same way
        return {
            **own,
            "same_outcome": to_plain(record.outcome) == self._branch.outcome if comparable else None,
        }

    def summarise(self, study: Study[Any]) -> Mapping[str, Any]:
        metrics = dict.fromkeys(name for record in study.records() for name in record.metrics)
        rows, clear = [], []
        for name in metrics:
            if effect := study.comparison(name, EDITED, CONTROL):
                difference, *ends = effect.figures()
                rows.append([name, difference, " to ".join(ends) or "–", effect.verdict])
                clear += [(name, difference)] * effect.clear
        at = self._branch
        remark = (
            f"In case {at.case}, {at.speaker}'s speech in round {at.round} was "
            f"{'put in other words' if at.text else 'left out'}."
        )
        remark += " One repeat gives no interval: add --repeats 20." * (study.repeats == 1)
        caption = "Edited minus control, paired by repeat. Each metric is tested by itself."
        columns = ["metric", "effect", "95% interval", "verdict"]
        changed = ", ".join(f"{name} by {change}" for name, change in clear) or "no metric"
        return {
            "headline": f"{remark} That clearly changed {changed}." if study.repeats > 1 else remark,
            "remarks": [remark],
            "tables": [Table("The effect of the edit", columns, rows, caption=caption)],
        }


class Reached(ModelError):
    """Ends a replay at the branch's speech."""


def copy_the_past(store: Store, plan: Plan) -> None:
    """Give each of a branch's episodes that has not begun the replies that it shares with the first."""
    begun, branch = set(store.calls.episodes()), plan.branch
    assert branch
    keys = [EpisodeKey(0, arm, n) for n in range(plan.design.repeats) for arm in ARMS]
    if not (keys := [key for key in keys if key not in begun]) or not (Path(branch.run) / FILE).is_file():
        return
    with Store.open(Path(branch.run)) as first:
        calls = first.calls.copies_of(
            EpisodeKey(first.position_of(branch.case) or 0, branch.arm, branch.repeat)
        )
    kept, earlier = {*branch.kept}, {part_prefix(number) for number in range(branch.part or 0)}
    past = [
        one for one in calls if one.key[:2] in kept or one.key.step[: one.key.step.find(" ") + 1] in earlier
    ]
    source = f"run {Path(branch.run).name}"
    for key in keys:
        own: list[StoredCall] = calls if key == (0, CONTROL, 0) else past
        store.calls.add([call._replace(episode=key, source=source) for call in own])
