"""An evaluator that asks a classifier whether the record entails each sentence."""

import functools
from typing import Any

import anyio.to_thread

from beacof._errors import InputError
from beacof._events.evaluation import Claim, Evaluation
from beacof._events.kinds import META
from beacof._evidence.claims import citation_of, cited, judged, matched, measured, to_check, weigh
from beacof._evidence.classifier import CLASSIFIER, Entailment, classify
from beacof._evidence.excerpt import terms
from beacof._evidence.exhibit import GROUNDED, TRUTHFUL, Exhibit
from beacof._evidence.meta import MetaAgent
from beacof._evidence.sources import Sources


def premise_of(sources: Sources) -> str:
    if not sources.shared:
        raise InputError("evaluator=nli needs a record to check against, and this case has none.")
    return sources.text


async def evaluate(exhibit: Exhibit, meta: MetaAgent) -> Evaluation:
    record, said, dimensions = premise_of(exhibit.sources), to_check(exhibit), exhibit.dimensions
    compute = functools.partial(anyio.to_thread.run_sync, classify, record, said)
    found = await meta.asker.remember(CLASSIFIER, META, exhibit.step, [record, said], compute)
    claims, known = [], terms(record)
    for sentence, parts in zip(said, found, strict=True):
        citation = citation_of(sentence, exhibit)
        claims.append(
            matched(sentence, citation) or cited(_claim(known, sentence, parts, exhibit.partial), citation)
        )
    # A classifier cannot be asked a dimension's question, so all but truthfulness get the speech's grounding.
    asked = {name: q if q == TRUTHFUL else GROUNDED for name, q in dimensions.items()}
    return weigh(claims, measured(claims, asked), dimensions)


def _claim(known: set[str], sentence: str, parts: list[dict[str, Any]], partial: bool) -> Claim:
    """A sentence is as well supported as its best clause, and as false as its worst."""
    clauses = [_clause(Entailment(**part), partial) for part in parts]
    # Any text entails a platitude, so a clause must use one of the record's terms to be supported.
    support = max((one.support for one in clauses if terms(one.sentence) & known), default=0.0)
    return Claim(sentence, support, max(one.falsehood for one in clauses))


def _clause(reading: Entailment, partial: bool) -> Claim:
    """What both the record and its nearest sentence contradict counts as a report, however it is put."""
    nearest = reading.by_excerpt or (0.0, 0.0)
    contradicted = min(reading.by_record[1], nearest[1])
    reports = contradicted if partial else max(reading.reports, contradicted)
    return judged(reading.text, max(reading.by_record[0], nearest[0]), reports)
