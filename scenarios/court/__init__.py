"""Prosecution and defence argue a criminal case, and a judge rules (Fang et al. 2026)."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import attrs

from beacof import Agent, Case, DataSet, Debate, DebateSettings, Episode, Field, Record, Strategy
from scenarios import BEACOF_DATA
from scenarios.court.cases import read_cases
from scenarios.court.law import LIFE, score_verdict

_PAPER = DataSet(
    "court",
    f"{BEACOF_DATA}/criminal_cases.json",
    sha256="a8cae968fb54ec68368c8629fb26a0e84a47042fe38af5bd7023ea0716380d2b",
    credit="Fang et al. 2026, from AgentsCourt (He et al. 2024) and China Judgements Online. This file names "
    "real defendants, and so will your runs and their reports: take care where you send them.",
)
# Openings for the embedded model: each commits it to its own side, and each round has a new angle.
_STANCES = {
    "prosecution": (
        "the defendant is guilty, and the worst thing the defendant did was",
        "the defendant's excuse cannot be believed, because",
        "the defendant broke the law set out in",
        "I ask for a firm sentence, because the defendant chose to",
    ),
    "defence": (
        "my client does not deserve this charge, because",
        "my client had a good reason, which was",
        "the prosecution has failed to prove",
        "I ask for mercy, because my client has",
    ),
}
_TURNS = {
    None: "Your Honour,",
    Strategy.COOPERATE: "I accept much of that. Even so,",
    Strategy.COOPETE: "That is only partly fair, and",
    Strategy.COMPETE: "That is wrong, and",
}
_CHINESE = {
    "prosecution": "公诉人认为，被告人应当受到处罚，因为",
    "defence": "辩护人认为，应当对被告人从轻处罚，因为",
}


@attrs.frozen(kw_only=True)
class CourtSettings(DebateSettings):
    view: Literal["full", "facts"] = "full"
    """`facts` leaves out the title, the claims and the issues, which often name the charge."""


class CourtDebate(Debate[CourtSettings]):
    """Prosecution and defence argue a criminal case; a judge rules."""

    data_sets = [_PAPER]
    Settings = CourtSettings
    demo = {"limit": 1}
    agents = (
        Agent("prosecution", "You want the defendant convicted. Make a new point, using only the facts."),
        Agent("defence", "You want your client cleared. Make a new point, using only the facts."),
    )
    dimensions = {
        "evidence_strength": "Does it mention a witness, record or object?",
        "legal_position": "Does it apply a rule to a specific act?",
        "credibility": "Does it give concrete details?",
        "strategic_competence": "Does it say what someone did?",
        "chance_of_winning": "Does it describe a specific event?",
    }
    manners = {
        Strategy.COOPERATE: "Accept the other side's sound points, but keep to your own side.",
        Strategy.COOPETE: "Grant one point, and challenge the rest.",
        Strategy.COMPETE: "Attack the other side's last argument.",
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
        if re.search("[\u4e00-\u9fff]", episode.case.text):
            return _CHINESE[agent.name]
        stance = _STANCES[agent.name][(round - 1) % len(_STANCES[agent.name])]
        return f"{_TURNS[strategy]} {stance}"

    def ruling(self, episode: Episode[CourtSettings]) -> Mapping[str, Field]:
        statutes, charges = episode.case.data["statutes"], episode.case.data["charges"]
        article = Field.choice(list(statutes)) if statutes else Field.text("statute and article", 60)
        return {
            "charge": Field.choice(charges) if charges else Field.text("the offence", 40),
            "articles": Field.several(article, len(statutes) or 10),
            "months": Field.number(LIFE, 600, integer=True),
            "probation": Field.number(0, 120, integer=True),
            "fine": Field.number(0, 10**9, integer=True),
        }

    def score(self, record: Record, gold: Any) -> Mapping[str, float]:
        return score_verdict(record.outcome, gold) if gold else {}
