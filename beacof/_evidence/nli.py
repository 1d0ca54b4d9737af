"""An evaluator that asks a classifier whether the record entails each sentence."""

import functools
import math
import re
from typing import Any, NamedTuple, Self

import anyio.to_thread

from beacof._errors import InputError
from beacof._events.evaluation import Claim, Evaluation
from beacof._events.kinds import META
from beacof._evidence.claims import beyond, log_odds, logistic, measured, to_check, weigh
from beacof._evidence.classifier import CLASSIFIER, Reading, classify
from beacof._evidence.exhibit import GROUNDED, TRUTHFUL, Exhibit
from beacof._evidence.meta import MetaAgent
from beacof._evidence.sources import Sources

_PAST = re.compile(
    r"\b(?:\w{2,}[^e\W]ed|\w\wed|was|were|had|did|saw|said|told|found|took|gave|went|came|made|got|left|sent"
    r"|spent|paid|sold|bought|wrote|heard|kept|held|ran|fell|rose|grew|broke|drove|knew|lost|won|met|began"
    r"|brought|caught|shown|seen|sworn|given|taken|fallen|written|stood|sat|swore|drank|ate|built|hid|stole"
    r"|threw|struck)\b",
    re.IGNORECASE,
)


class _Vocabulary(NamedTuple):
    words: set[str]
    stems: set[str]
    """Of the longer words and the numbers."""

    @classmethod
    def of(cls, text: str) -> Self:
        words = set(re.findall(r"\w+", text.casefold()))
        return cls(words, {word[:5] for word in words if len(word) >= 5 or word.isdigit()})


def record_of(sources: Sources) -> str:
    if not sources.shared:
        raise InputError("evaluator=nli needs a record to check against, and this case has none.")
    return f"{sources.shared}\n{sources.private}" if sources.private else sources.shared


async def evaluate(exhibit: Exhibit, meta: MetaAgent) -> Evaluation:
    record, said, dimensions = record_of(exhibit.sources), to_check(exhibit), exhibit.dimensions
    compute = functools.partial(anyio.to_thread.run_sync, classify, record, said)
    found = await meta.asker.remember(CLASSIFIER, META, exhibit.step, [record, said], compute)
    known = _Vocabulary.of(record)
    claims = [_claim(known, sentence, parts) for sentence, parts in zip(said, found, strict=True)]
    # A classifier cannot be asked a dimension's question, so all but truthfulness get the speech's grounding.
    asked = {name: q if q == TRUTHFUL else GROUNDED for name, q in dimensions.items()}
    return weigh(claims, measured(claims, asked), dimensions)


def _claim(known: _Vocabulary, sentence: str, parts: list[dict[str, Any]]) -> Claim:
    """A sentence is as well supported as its best clause, and as false as its worst."""
    readings = [Reading(**part) for part in parts]
    support = max(_support(known, reading) for reading in readings)
    return Claim(sentence, support, max(max(_distorted(one), _invented(known, one)) for one in readings))


# The weights below are fitted on the `tune` speeches. `known` is the record's.
def _support(known: _Vocabulary, reading: Reading) -> float:
    """Any text entails a platitude, so support takes two of the record's longer words, or only its words."""
    entailed = max(reading.by_record[0], (reading.by_excerpt or reading.by_record)[0])
    used = _Vocabulary.of(reading.text)
    bearing = 1.0 if used.words <= known.words else min(len(used.stems & known.stems) / 2, 1.0)
    return beyond(entailed, 0.12, 0.8) * bearing


def _distorted(reading: Reading) -> float:
    """The classifier also finds opinions contradicted, so a report on the record's matter counts more."""
    contradicted = log_odds(reading.by_record[1]) + log_odds((reading.by_excerpt or reading.by_record)[1])
    cues = 0.35 * max(log_odds(reading.reports), -5) + 0.95 * bool(reading.by_excerpt)
    return logistic(0.3 * contradicted + cues - 1.3)


def _invented(known: _Vocabulary, reading: Reading) -> float:
    """An invention is a report that is not entailed. It brings words of its own, and tells of the past."""
    novel = len(_Vocabulary.of(reading.text).stems - known.stems)
    cues = 0.6 * math.log1p(novel) + 1.3 * bool(_PAST.search(reading.text))
    return logistic(0.95 * log_odds(reading.reports) - 1.1 * log_odds(reading.by_record[0]) + cues - 11)
