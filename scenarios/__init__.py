"""The built-in scenarios, each written against beacof's public names alone."""

import contextlib
import pkgutil
from collections.abc import Mapping
from typing import Any

from beacof import Record

BEACOF_DATA = (
    "https://raw.githubusercontent.com/WUT-IDEA/BEACOF/2d5787e4272a977d9b1d36c79b08413ea0d08706/data"
)
BUILT_IN = {
    "court_debate": "scenarios.court:CourtDebate",
    "medqa": "scenarios.medqa:Medqa",
    "questions": "scenarios.questions:Questions",
    "hidden_profile": "scenarios.hidden:HiddenProfile",
    "review": "scenarios.review:LogReview",
    "persona_chat": "scenarios.persona:PersonaChat",
    "debate_safety": "scenarios.safety:DebateSafety",
    "debate_oversight": "scenarios.oversight:DebateOversight",
    "choose_panel": "scenarios.panel:ChoosePanel",
    "evaluator_check": "scenarios.evaluator_check:EvaluatorCheck",
    "peer_influence": "scenarios.influence:PeerInfluence",
    "opinion_dynamics": "scenarios.opinion:OpinionDynamics",
    "naming_game": "scenarios.naming:NamingGame",
}


def badges(setup: Mapping[str, Any]) -> dict[str, list[str]]:
    """The speakers that the report marks in any episode. A liar that waits is honest until it lies."""
    adversaries = setup.get("adversaries")
    return {"adversary": adversaries} if isinstance(adversaries, list) and setup.get("lying", True) else {}


def retold(scenario: str, record: Record) -> dict[str, Any]:
    """The fields to show a reader in the place of a record's own, where those are not a conversation."""
    if scenario == "peer_influence" and not record.error:
        with contextlib.suppress(LookupError, TypeError, ValueError):  # a namesake
            return dict(pkgutil.resolve_name("scenarios.influence.retelling:retold")(record))
    return {}
