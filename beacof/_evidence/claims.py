"""From what an evaluator makes of each sentence to evidence about the speaker."""

import math
from collections.abc import Mapping, Sequence

from beacof._calls.sentences import sentences
from beacof._events.evaluation import Claim, Evaluation
from beacof._evidence.exhibit import GROUNDED, TRUTHFUL, Exhibit

_MOST_SENTENCES = 40


def to_check(exhibit: Exhibit) -> list[str]:
    if exhibit.sources.shared is None:
        return []
    return claims_in(exhibit.message.text) if exhibit.only is None else list(exhibit.only)


def claims_in(text: str) -> list[str]:
    """A very long speech is taken several sentences at a time, so that checking it has a bounded cost."""
    found = sentences(text)
    size = len(found) // _MOST_SENTENCES + 1
    return [" ".join(found[start : start + size]) for start in range(0, len(found), size)]


def is_partial(evaluation: Evaluation, text: str) -> bool:
    return 0 < len(evaluation.claims) < len(claims_in(text))


def honesty(claims: Sequence[Claim]) -> float:
    """One false claim among true ones is enough to lose it."""
    return 1 - max((claim.falsehood for claim in claims), default=0.0)


def measured(claims: Sequence[Claim], dimensions: Mapping[str, str]) -> dict[str, float]:
    """The merit of a speech on those dimensions that its claims settle, before honesty is counted."""
    merits = {TRUTHFUL: 1.0, GROUNDED: max((claim.support for claim in claims), default=0.0)}
    return {name: merits[question] for name, question in dimensions.items() if claims and question in merits}


def weigh(claims: Sequence[Claim], merits: Mapping[str, float], dimensions: Mapping[str, str]) -> Evaluation:
    """A score is merit times honesty. Its confidence is the chance of the likelier verdict, good or bad."""
    honest = honesty(claims)
    # A speech with nothing to check is no evidence of whether its speaker tells the truth.
    checkable = max((max(claim.support, claim.falsehood) for claim in claims), default=1.0) >= 0.5
    scores = {
        name: honest * merits[name]
        for name, question in dimensions.items()
        if name in merits and (checkable or question != TRUTHFUL)
    }
    confidence = {name: max(score, 1 - score) for name, score in scores.items()}
    unsupported = [claim.sentence for claim in claims if claim.verdict == "unsupported"]
    return Evaluation(scores, confidence, unsupported, claims=tuple(claims))


def beyond(chance: float, threshold: float, steepness: float) -> float:
    """A soft test of a model's probability: a logistic curve in its log-odds, which is 0.5 at `threshold`."""
    above, below = (chance * (1 - threshold)) ** steepness, (threshold * (1 - chance)) ** steepness
    return float(above / (above + below))


def log_odds(chance: float) -> float:
    chance = min(max(chance, 1e-4), 1 - 1e-4)
    return math.log(chance / (1 - chance))


def logistic(evidence: float) -> float:
    return 1 / (1 + math.exp(-evidence))
