"""Can the Meta-Agent tell faithful speeches from invented, distorted and empty ones?"""

import statistics
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import attrs

from beacof import Agent, Case, Debate, DebateSettings, Discussion, InputError, Record, Study, read_rows
from scenarios.evaluator_check.findings import FAITHFUL, findings

_RECORD, _SPEECH, _KIND = "record|facts|passage|case", "speech|text", "kind|label"


@attrs.frozen(kw_only=True)
class CheckSettings(DebateSettings):
    split: Literal["test", "tune", "all"] = attrs.field(default="test", metadata={"sweep": False})
    """Which bundled speeches: `test`, `tune` or `all`. The evaluators were never tuned on `test`."""


async def _check(discussion: Discussion[CheckSettings]) -> Mapping[str, Any]:
    turn = discussion.enter(discussion.agents[0], 1, discussion.episode.case.data["speech"])
    scores = (await discussion.evaluate(turn)).scores
    return {"score": statistics.fmean(scores.values()) if scores else None}


class EvaluatorCheck(Debate[CheckSettings]):
    """Can your Meta-Agent tell faithful speeches from invented, distorted and empty ones?"""

    Settings = CheckSettings
    defaults = {"protocol": "check"}
    demo = {"limit": 8}
    metric_descriptions = {
        "auc_*": "the chance that a faithful speech scores above one of that kind; 0.5 is luck.",
    }
    protocols = {"check": _check}
    agents = (Agent("speaker"), Agent("listener"))
    dimensions = {"credibility": Debate.TRUTHFUL, "evidence_strength": Debate.GROUNDED}

    def load(self, data: Path | None, settings: CheckSettings) -> Sequence[Case]:
        rows = read_rows(data or Path(__file__).with_name("speeches.jsonl"), [_RECORD, _SPEECH, _KIND])
        return [
            Case(
                row.text(_RECORD, ""),
                id=row.id,
                data={"speech": row.text(_SPEECH)},
                gold=row.text(_KIND).casefold(),
            )
            for row in rows
            if data or settings.split in ("all", row.text("split"))
        ]

    def ignores(self, settings: CheckSettings) -> Collection[str]:
        return attrs.fields_dict(CheckSettings).keys() - {"evaluator", "reader"}

    def check(self, study: Study[CheckSettings]) -> Iterable[str]:
        if any(settings.protocol != "check" for settings in study.arms.values()):
            raise InputError(f"Nobody debates in {self.name}, so it takes no --protocol. Sweep `evaluator`.")
        if FAITHFUL not in (kinds := {case.gold for case in study.cases}) or len(kinds) < 2:
            raise InputError(
                f"The check compares speeches of the kind '{FAITHFUL}' with others, and these "
                f"{len(study.cases)} are {', '.join(sorted(kinds))}. Mend the kinds, or raise --limit."
            )
        return super().check(study)

    def score(self, record: Record, gold: Any) -> Mapping[str, float | None]:
        return {}

    def summarise(self, study: Study[CheckSettings]) -> Mapping[str, Any]:
        return findings(study)
