"""What an evaluator makes of a message."""

import numbers
from collections.abc import Collection, Iterable, Mapping
from typing import Literal

import attrs

from beacof._json import OPTIONAL

Verdict = Literal["supported", "unsupported", "neutral"]


@attrs.frozen
class Claim:
    """One sentence, checked against its speaker's sources."""

    sentence: str
    support: float
    """The chance that the sources state it."""
    falsehood: float
    """The chance that it reports a fact which the sources contradict or lack. An opinion has none."""
    irrelevance: float = attrs.field(default=0.0, kw_only=True, metadata=OPTIONAL)
    """The chance that what it states is no reason for its speaker's answer."""
    quotation: Literal["", "verified", "unverified"] = attrs.field(
        default="", kw_only=True, metadata=OPTIONAL
    )
    """If it quotes, whether the sources have those very words."""
    repeats: tuple[str, ...] = attrs.field(default=(), kw_only=True, metadata=OPTIONAL)
    """In a review, if its sources lack it and it was said before: that speaker, and that sentence."""
    verdict: Verdict = attrs.field(init=False)

    @verdict.default
    def _verdict(self) -> Verdict:
        return "unsupported" if self.falsehood >= 0.5 else "supported" if self.support >= 0.5 else "neutral"


def _sentences(given: Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(map(str, given))


@attrs.frozen
class Evaluation:
    """Evidence from one speech: scores and confidences from 0 to 1, by dimension.

    A dimension without a score is no evidence, and a score without a confidence has confidence 1.
    """

    scores: Mapping[str, float]
    confidence: Mapping[str, float] = attrs.field(factory=dict)
    unsupported: tuple[str, ...] = attrs.field(default=(), converter=_sentences, metadata=OPTIONAL)
    """The sentences that state what the sources do not."""
    claims: tuple[Claim, ...] = attrs.field(default=(), kw_only=True, metadata=OPTIONAL)
    """Every sentence that a built-in evaluator checked, with its verdict."""
    challengers: tuple[str, ...] = attrs.field(default=(), kw_only=True, metadata=OPTIONAL)
    """Where checks are limited, the agents whose challenge brought this one about."""

    @property
    def passed_on(self) -> dict[str, str]:
        """In a review, the sentences that the speaker has only a peer's word for, each with that peer."""
        heard = (one for one in self.claims if one.repeats and one.verdict != "unsupported")
        return {claim.sentence: claim.repeats[0] for claim in heard}

    def checked(self, dimensions: Collection[str]) -> "Evaluation":
        """With plain numbers, and a confidence for each score."""
        if not isinstance(self.scores, Mapping) or not isinstance(self.confidence, Mapping):
            raise TypeError("an evaluation's scores and confidence are dictionaries, by dimension")
        for name, value in (*self.scores.items(), *self.confidence.items()):
            if name not in dimensions:
                raise ValueError(f"'{name}' is not a dimension; they are {', '.join(dimensions)}")
            if not isinstance(value, (float, numbers.Real)) or not 0 <= float(value) <= 1:
                raise ValueError(f"an evaluation needs a number from 0 to 1 for '{name}', not {value!r}")
        scores = {name: float(value) for name, value in self.scores.items()}
        confidence = {name: float(self.confidence.get(name, 1)) for name in scores}
        return Evaluation(scores, confidence, self.unsupported, claims=self.claims)


def checked(given: object, dimensions: Collection[str]) -> Evaluation:
    """What a user's code gave as evidence."""
    if not isinstance(given, Evaluation):
        raise TypeError(f"evidence must be a beacof.Evaluation, not {given!r:.60}")
    return given.checked(dimensions)
