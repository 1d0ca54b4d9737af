"""The base of every experiment."""

import difflib
import inspect
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, Literal

import attrs

from beacof._data.questions.reader import read_items
from beacof._errors import InputError
from beacof._scenario.case import Case
from beacof._scenario.episode import Episode, S
from beacof._scenario.planned import nearest_pairs
from beacof._scenario.profile import ArmProfile, Profile
from beacof._scenario.records import Record
from beacof._scenario.study import Study

# The names whose misspellings are caught.
_GUARDED = {
    *("name", "Settings", "cases", "defaults", "demo", "ranges"),
    *("ignores", "load", "check", "conduct", "prepare", "play", "score", "summarise"),
    *("agents", "dimensions", "verdict", "judge", "game", "simultaneous", "manners", "protocols"),
    *("seat", "describe", "cast", "lead_in", "publish", "ruling", "decide"),
    *("checked_against", "takes_answers", "shows_beliefs", "statistical_unit", "metric_descriptions"),
}


@attrs.frozen
class NoSettings:
    pass


class Scenario(Generic[S]):
    """An experiment. Subclass it and write `play`; for a debate, subclass `Debate`.

    The engine records, replays, retries and budgets every call made through the episode, so `play`
    must draw its randomness from `episode.rng` and keep no state between episodes.
    """

    name: str = ""
    """By default the class's name in snake case."""
    Settings: type[Any] = NoSettings
    """A frozen attrs class whose fields `--set` can change and sweep."""
    cases: Sequence[Case] = ()
    defaults: Mapping[str, Any] = {}
    """Options that apply unless the user gives others. Models, policies and protocols may be functions."""
    demo: Mapping[str, Any] = {}
    """Further defaults for when neither `data` nor `limit` is given."""
    ranges: Mapping[str, tuple[float, float]] = {}
    """The bounds of metrics that are not rates. Intervals stay within them."""
    primary_metric: str = ""
    """What the planned comparisons test. By default an accuracy, or else the first metric of `score`."""
    metric_descriptions: Mapping[str, str] = {}
    """What each metric means, for the report. A name may hold `*`. Those of base classes are added."""
    statistical_unit: Literal["case", "repeat"] = "case"
    """What an interval counts as one observation. With "case", a case's repeats are averaged first."""

    engine_profile: Profile = Profile()
    """Internal."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # A misspelt attribute would silently leave the default in force.
        inherited = set(dir(cls.__mro__[1]))
        for own in vars(cls).keys() - inherited:
            near = difflib.get_close_matches(own, _GUARDED & inherited - vars(cls).keys(), n=1, cutoff=0.88)
            if near and not own.startswith("_"):
                raise InputError(
                    f"{cls.__name__} sets '{own}'. Did you mean '{near[0]}'? If not, start its name with _."
                )
        for own, method in vars(cls).items():
            usual = getattr(cls.__mro__[1], own, None)
            ours = inspect.isfunction(usual) and usual.__module__.startswith("beacof.")
            if ours and inspect.iscoroutinefunction(method) and not inspect.iscoroutinefunction(usual):
                raise InputError(
                    f"{cls.__name__}.{own} cannot wait for anything. Write `def`, not `async def`."
                )
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()

    @property
    def authored(self) -> "Scenario[Any]":
        """Internal: the one that a user wrote, where the engine has wrapped it."""
        return self

    def ignores(self, settings: S) -> Collection[str]:
        """The settings that make no difference to this arm, so that sweeping them does not multiply it."""
        return ()

    def arm_profile(self, study: Study[S], settings: S) -> ArmProfile:
        """Internal."""
        return ArmProfile(needs_words=f"{self.name} asks for more than one option of each case")

    def load(self, data: Path | None, settings: S) -> Sequence[Case]:
        """The cases in the user's file, or the scenario's own without one."""
        if data is None:
            return self.cases
        items = read_items(
            data, infer=False, prefer={"question": "text|question", "answer": "gold|answer|label"}
        )
        return [Case.of(item) for item in items]

    def text_shown(self, episode: Episode[S]) -> str:
        """For the command `cases`: all that agents see of a case but its options. It can call no model."""
        return episode.case.text

    def check(self, study: Study[S]) -> Iterable[str]:
        """Raise `InputError` for what cannot run. Return the models used beyond those in the options."""
        return ()

    def planned_comparisons(self, study: Study[S]) -> Iterable[tuple[str, str]]:
        """The pairs of arms that `compare` tests. By default each arm and the earlier one most like it."""
        return nearest_pairs(study, self.ignores, [*study.arms])

    async def conduct(self, study: Study[S]) -> None:
        """Play the study's episodes. Override it for stages that depend on earlier results."""
        jobs = (
            study.job(case, arm, settings, repeat, self.prepare(study, case, settings, repeat))
            for case in study.cases
            for repeat in range(study.repeats)
            for arm, settings in study.arms.items()
        )
        await study.play(jobs, len(study.cases) * study.repeats * len(study.arms))

    def prepare(self, study: Study[S], case: Case, settings: S, repeat: int) -> Mapping[str, Any]:
        """What to fix before an episode, with the gold answer in view. It becomes `episode.setup`."""
        return {}

    async def play(self, episode: Episode[S]) -> Mapping[str, Any]:
        """Play one episode and return its outcome."""
        raise NotImplementedError

    def score(self, record: Record, gold: Any) -> Mapping[str, float | None]:
        """An episode's metrics. None leaves a metric out for this episode."""
        return {}

    def summarise(self, study: Study[S]) -> Mapping[str, Any]:
        """Findings over the whole run, added to the summary.

        `headline` is the sentence that answers the scenario's question, and leads every output. `metrics`
        ({arm: {name: Estimate}}) and `remarks` (sentences) are shown. So is each `Table`, `LineChart` and
        `HeatMap`: in the overview under `tables`, else on a page named by its key.
        """
        return {}


def declared(scenario: Scenario[Any], attribute: str) -> dict[str, Any]:
    """A mapping that a scenario declares, over those of its base classes."""
    inherited = (vars(cls).get(attribute, {}) for cls in reversed(type(scenario).__mro__))
    return {key: value for own in (*inherited, getattr(scenario, attribute)) for key, value in own.items()}
