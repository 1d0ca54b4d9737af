"""The debate's structured replies, as the pydantic models that the peers take."""

from pydantic import BaseModel


class ByStrategy(BaseModel):
    cooperate: float
    coopete: float
    compete: float


class Stakes(BaseModel):
    payoffs: ByStrategy
    forecast: ByStrategy


class Outlook(BaseModel):
    prosecution: Stakes
    defence: Stakes


class ByDimension(BaseModel):
    evidence_strength: float
    legal_position: float
    credibility: float
    strategic_competence: float
    chance_of_winning: float


class Evaluation(BaseModel):
    scores: ByDimension
    confidence: ByDimension


class Verdict(BaseModel):
    charge: str
    articles: list[str]
    months: int
    probation: int
    fine: int


FORMS: dict[str, type[BaseModel]] = {"coordinator": Outlook, "evaluator": Evaluation, "judge": Verdict}
