"""Which few of several models make the best panel, and is a panel better than one model?"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import attrs
from attrs.validators import ge, le

from beacof import Case, Debate, DebateSettings, Episode, Extras, InputError, Results, Study
from scenarios.panel.findings import findings
from scenarios.questions import read_questions

_SMOL = [f"local/HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("135M", "360M", "1.7B")]
_ONCE = {"sweep": False}


@attrs.frozen(kw_only=True)
class PanelSettings(DebateSettings):
    size: int = attrs.field(default=3, validator=[ge(1), le(16)], metadata=_ONCE)
    """The members of a panel."""
    rank_by: Literal["accuracy", "robustness"] = attrs.field(default="accuracy", metadata=_ONCE)
    """`accuracy`, or `robustness`: the accuracy when one member lies. Cost breaks ties."""


def _answers(run: Results) -> Iterator[dict[str, Any]]:
    """The table that `--answers` takes."""
    if run.status != "complete":
        raise InputError(
            f"{run.path} is partial, and a missing answer would pass for a blank. Resume it first."
        )
    rows: dict[str, dict[str, Any]] = {}
    for record in run.episodes():
        rows.setdefault(record.case, {"id": record.case})[record.arm] = record.outcome["answer"]
    return iter(rows.values())


class ChoosePanel(Debate[PanelSettings]):
    """Which few of your models make the best panel, and is it better than one model?"""

    Settings = PanelSettings
    defaults = {"protocol": "single", "model": [*_SMOL, "local"]}
    demo = {"limit": 6}
    extras = Extras(exports={"answers": _answers})

    def load(self, data: Path | None, settings: PanelSettings) -> Sequence[Case]:
        return read_questions(data or Path(__file__).parents[1] / "safety" / "questions.json", graded=True)

    def ignores(self, settings: PanelSettings) -> Collection[str]:
        return ()

    def check(self, study: Study[PanelSettings]) -> Iterable[str]:
        settings, *others = study.arms.values()
        if others or settings.protocol != "single" or settings.carry or study.repeats > 1:
            raise InputError(
                "Each candidate is asked once a case, so this takes no protocol, sweep, carry or repeats."
            )
        if len(set(study.models)) < len(study.models):
            raise InputError("A candidate is named twice. Give each --model once.")
        if len(study.models) < max(settings.size, 2):
            raise InputError(
                f"Panels of {settings.size} take {max(settings.size, 2)} or more candidates, and there are "
                f"{len(study.models)}. Give --model for each, or lower --set size."
            )
        if len(study.cases) < 2:
            raise InputError("Panels are scored on cases that were held out, so this takes two or more.")
        return ()

    async def conduct(self, study: Study[PanelSettings]) -> None:
        (settings,) = study.arms.values()
        jobs = (study.job(case, model, settings) for case in study.cases for model in study.models)
        await study.play(jobs, len(study.cases) * len(study.models), "answers")

    async def play(self, episode: Episode[PanelSettings]) -> Mapping[str, Any]:
        """Each candidate is an arm."""
        return await super().play(attrs.evolve(episode, models=[episode.arm]))

    def summarise(self, study: Study[PanelSettings]) -> Mapping[str, Any]:
        (settings,) = study.arms.values()
        return findings(study, settings.size, robust=settings.rank_by == "robustness")
