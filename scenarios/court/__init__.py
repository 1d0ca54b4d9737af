"""Prosecution and defence argue a criminal case, and a judge rules (Fang et al. 2026)."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import attrs

from beacof import Agent, Case, DataSet, Debate, DebateSettings, Episode, Field, Record, Strategy
from scenarios import BEACOF_DATA
from scenarios.court.cases import read_cases
from scenarios.court.facts import to_a_fresh_fact
from scenarios.court.law import LIFE, score_verdict

_PAPER = DataSet(
    "court",
    f"{BEACOF_DATA}/criminal_cases.json",
    sha256="a8cae968fb54ec68368c8629fb26a0e84a47042fe38af5bd7023ea0716380d2b",
    credit="Fang et al. 2026, from AgentsCourt (He et al. 2024) and China Judgements Online. This file names "
    "real defendants, and so will your runs and their reports: take care where you send them.",
)
# The first words of a small model's speech, which keep it on its own side.
_LEAD_INS = {
    "prosecution": {
        None: "The facts show that the defendant",
        Strategy.COOPERATE: "True, but the defendant",
        Strategy.COOPETE: "Even so, the defendant",
        Strategy.COMPETE: "On the contrary, the defendant",
    },
    "defence": {
        None: "My client",
        Strategy.COOPERATE: "True, but my client",
        Strategy.COOPETE: "Even so, my client",
        Strategy.COMPETE: "On the contrary, my client",
    },
}
_CHINESE = {"prosecution": "公诉人认为，", "defence": "辩护人认为，"}
_MONTHS = Field.number(LIFE, 600)


def _months(value: Any) -> float:
    """Fifteen days are half a month. Whole months stay integers."""
    months: float = _MONTHS.read(value)
    return int(months) if months.is_integer() else months


@attrs.frozen(kw_only=True)
class CourtSettings(DebateSettings):
    view: Literal["full", "facts"] = "full"
    """`facts` leaves out the title, the claims and the issues, which often name the charge."""


class CourtDebate(Debate[CourtSettings]):
    """Prosecution and defence argue a criminal case; a judge rules."""

    data_sets = [_PAPER]
    Settings = CourtSettings
    demo = {"limit": 1}
    primary_metric = "charge_accuracy"
    metric_descriptions = {
        "charge_accuracy": "the share of verdicts that name the right offence.",
        "sentence_accuracy": "the share of verdicts in the right band of prison and of probation.",
        "fine_accuracy": "the share of verdicts whose fine is in the right band.",
        "article_precision": "the share of the cited articles that are right.",
        "article_recall": "the share of the right articles that are cited.",
        "article_f1": "the harmonic mean of that precision and recall.",
    }
    agents = (
        Agent("prosecution", "Argue for conviction.", adapt=to_a_fresh_fact),
        Agent("defence", "Argue for your client.", adapt=to_a_fresh_fact),
    )
    dimensions = {
        "evidence_strength": Debate.GROUNDED,
        "legal_position": "Does it apply a specific law to the facts?",
        "credibility": Debate.TRUTHFUL,
        "strategic_competence": "Does it use a fact to rebut an opposing point?",
        "chance_of_winning": "Does it give a concrete reason to rule its way?",
    }
    manners = {
        Strategy.COOPERATE: "Grant what is true, but keep your side.",
        Strategy.COOPETE: "Grant one point and challenge another.",
        Strategy.COMPETE: "Attack the last argument.",
    }
    judge = (
        "You are the judge. Rule on the facts and the law, in the language of the case. Give the offence, "
        f"only the articles it rests on, months of prison ({LIFE} for life), of probation, and the fine."
    )

    def load(self, data: Path | None, settings: CourtSettings) -> Sequence[Case]:
        return read_cases(data or Path(__file__).with_name("sample.json"))

    def describe(self, episode: Episode[CourtSettings]) -> str:
        case = episode.case
        lines = [case.text, *(case.data["claims"] if episode.settings.view == "full" else ())]
        lines += [f"{name}: {text}" for name, text in case.data["statutes"].items()]
        return "\n".join(lines)

    def lead_in(
        self, episode: Episode[CourtSettings], agent: Agent, round: int, strategy: Strategy | None
    ) -> str:
        chinese = re.search("[\u4e00-\u9fff]", episode.case.text)
        return _CHINESE[agent.name] if chinese else _LEAD_INS[agent.name][strategy]

    def ruling(self, episode: Episode[CourtSettings]) -> Mapping[str, Field]:
        statutes, charges = episode.case.data["statutes"], episode.case.data["charges"]
        article = Field.choice(list(statutes)) if statutes else Field.text("statute and article", 60)
        return {
            "charge": Field.choice(charges) if charges else Field.text("the offence", 40),
            "articles": Field.several(article, len(statutes) or 10),
            "months": attrs.evolve(_MONTHS, read=_months),
            "probation": Field.number(0, 120, integer=True),
            "fine": Field.number(0, 10**9, integer=True),
        }

    def score(self, record: Record, gold: Any) -> Mapping[str, float]:
        return score_verdict(record.outcome, gold) if gold else {}
