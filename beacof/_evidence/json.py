"""An evaluator that makes one structured call: it marks each sentence, and then scores the speech."""

import functools
import itertools

import attrs

from beacof._calls.fields import Field, lenient
from beacof._calls.text import title
from beacof._events.evaluation import Claim, Evaluation
from beacof._events.transcript import prompt_with
from beacof._evidence.claims import citation_of, cited, grounding, matched, to_check, weigh
from beacof._evidence.exhibit import GROUNDED, Exhibit
from beacof._evidence.meta import MetaAgent
from beacof._evidence.quotations import Citation
from beacof._models.interface import Cue

_MARKS = ("supported", "unsupported", "opinion", "irrelevant")


async def evaluate(exhibit: Exhibit, meta: MetaAgent) -> Evaluation:
    message, sources, dimensions, said = (
        exhibit.message,
        exhibit.sources,
        exhibit.dimensions,
        to_check(exhibit),
    )
    parts = [meta.wording("evaluator", speaker=(speaker := title(message.author)))]
    citations = [citation_of(sentence, exhibit) for sentence in said]
    if said:
        listed = "\n".join(map(_listed, itertools.count(1), said, citations))
        known = [meta.wording("private", speaker=speaker, facts=sources.private)] if sources.private else []
        if sources.shared:
            shared = "the case, as given above the transcript" if exhibit.shows_sources else sources.shared
            parts.append(
                meta.wording(
                    "mark_partial" if exhibit.partial else "mark",
                    record="\n".join([shared, *known]),
                    sentences=listed,
                )
            )
        else:
            parts += [*known, meta.wording("mark_unaided", sentences=listed)]
        parts += [meta.wording("mark_bearing", answer=exhibit.answer)] if exhibit.answer else []
    questions = "\n".join(f"- {name}: {question}" for name, question in dimensions.items())
    parts.append(meta.wording("score", questions=questions))
    reply = await meta.ask(
        prompt_with("\n".join(parts), exhibit.context, [*exhibit.earlier, message], recurs=exhibit.recurs),
        _form(len(said), tuple(dimensions), bool(exhibit.answer)),
        exhibit.step,
        max_tokens=20 * (len(dimensions) + len(said)) + 20,
        cue=Cue(speech=message.text),
    )
    if said and "sentences" not in reply:
        meta.asker.recorder.note(f"{meta.model} scored a speech without marking its sentences")
    marks = reply.get("sentences", {}).values()
    claims, merits = list(map(_claim, said, marks, citations)), dict(reply["scores"])
    if any(claim.irrelevance for claim in claims):
        merits |= {
            name: min(merits[name], grounding(claims)) for name in merits if dimensions[name] == GROUNDED
        }
    evaluation = weigh(claims, merits, dimensions)
    if "confidence" in reply and not evaluation.unsupported:  # it must not cancel a falsehood
        return attrs.evolve(evaluation, confidence=reply["confidence"])
    return evaluation


def _listed(number: int, sentence: str, citation: Citation) -> str:
    found = "is in the record" if citation.passage else "is not in the record in those words"
    return f"{number}. {sentence}" + (f"\n   (Its quotation {found}.)" if citation.quoted else "")


def _claim(sentence: str, mark: str, citation: Citation) -> Claim:
    marked = Claim(sentence, float(mark in ("supported", "irrelevant")), float(mark == "unsupported"))
    claim = matched(sentence, citation) or cited(marked, citation)
    return attrs.evolve(claim, irrelevance=1.0) if mark == "irrelevant" else claim


@functools.lru_cache(maxsize=256)
def _form(count: int, dimensions: tuple[str, ...], answers: bool) -> Field:
    """No confidence is asked for, since models copy their scores into it. One that is offered is taken."""
    each = Field.group(dict.fromkeys(dimensions, Field.number(0, 1)))
    marks = {str(number): Field.choice(_MARKS if answers else _MARKS[:-1]) for number in range(1, count + 1)}
    checks = {"sentences": Field.group(marks)} if marks else {}
    return lenient(checks | {"scores": each}, spare={"confidence": each}, omissible="sentences")
