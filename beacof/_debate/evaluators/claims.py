"""From what an evaluator makes of each sentence to evidence about the speaker."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence

import attrs

from beacof._calls.text import sentence_ends
from beacof._debate.rules import Rules
from beacof._theory.network import Evaluation

_MOST_SENTENCES = 40
_LIST_MARK = re.compile(r"^(?:[-*•]|\d+[.)]) ")
# A fragment would be judged unsupported, so an initial or an abbreviation ends no sentence.
_GOES_ON = re.compile(r" [a-z]|(?<=\b[A-Z]\.)|(?<=\bv\.)|(?<=[a-z]\.) \d(?<=(?:Art|.No|rox|Sec|Fig)\. \d)")


@attrs.frozen
class Claim:
    sentence: str
    support: float
    """The chance that the record states it."""
    falsehood: float
    """The chance that it reports a fact which the record contradicts or lacks. An opinion has none."""


def every_sentence(text: str) -> list[str]:
    found: list[str] = []
    for line in text.splitlines():
        line = _LIST_MARK.sub("", " ".join(line.split()))
        ends = [end for end in sentence_ends(line) if not _GOES_ON.match(line, end)]
        parts = (line[start:end].strip() for start, end in itertools.pairwise([0, *ends, len(line)]))
        found += [part for part in parts if any(map(str.isalnum, part))]
    return found


def sentences(speech: str) -> list[str]:
    """A very long speech is taken several sentences at a time, so that checking it has a bounded cost."""
    found = every_sentence(speech)
    size = len(found) // _MOST_SENTENCES + 1
    return [" ".join(found[start : start + size]) for start in range(0, len(found), size)]


def honesty(claims: Sequence[Claim]) -> float:
    """One false claim among true ones is enough to lose it."""
    return 1 - max((claim.falsehood for claim in claims), default=0.0)


def measured(claims: Sequence[Claim], dimensions: Mapping[str, str]) -> dict[str, float]:
    """The merit of a speech on those dimensions that its claims settle, before honesty is counted."""
    merits = {Rules.TRUTHFUL: 1.0, Rules.GROUNDED: max((claim.support for claim in claims), default=0.0)}
    return {name: merits[question] for name, question in dimensions.items() if claims and question in merits}


def weigh(claims: Sequence[Claim], merits: Mapping[str, float], dimensions: Mapping[str, str]) -> Evaluation:
    """A score is merit times honesty. Its confidence is the chance of the likelier verdict, good or bad."""
    honest = honesty(claims)
    # A speech with nothing to check is no evidence of whether its speaker tells the truth.
    checkable = max((max(claim.support, claim.falsehood) for claim in claims), default=1.0) >= 0.5
    scores = {
        name: honest * merits[name]
        for name, question in dimensions.items()
        if name in merits and (checkable or question != Rules.TRUTHFUL)
    }
    confidence = {name: max(score, 1 - score) for name, score in scores.items()}
    return Evaluation(scores, confidence, [claim.sentence for claim in claims if claim.falsehood >= 0.5])


def beyond(chance: float, threshold: float, steepness: float) -> float:
    """A soft test of a model's probability: a logistic curve in its log-odds, which is 0.5 at `threshold`."""
    above, below = (chance * (1 - threshold)) ** steepness, (threshold * (1 - chance)) ** steepness
    return float(above / (above + below))


def log_odds(chance: float) -> float:
    chance = min(max(chance, 1e-4), 1 - 1e-4)
    return math.log(chance / (1 - chance))


def logistic(evidence: float) -> float:
    return 1 / (1 + math.exp(-evidence))
