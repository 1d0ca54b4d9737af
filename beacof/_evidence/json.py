"""An evaluator that makes one structured call: it marks each sentence, and then scores the speech."""

import functools

import attrs

from beacof._calls.fields import Field, lenient
from beacof._calls.text import title
from beacof._events.evaluation import Claim, Evaluation
from beacof._events.transcript import prompt_with
from beacof._evidence.claims import to_check, weigh
from beacof._evidence.exhibit import Exhibit
from beacof._evidence.meta import MetaAgent
from beacof._models.interface import Cue

_MARKS = {"supported": (1.0, 0.0), "unsupported": (0.0, 1.0), "opinion": (0.0, 0.0)}


async def evaluate(exhibit: Exhibit, meta: MetaAgent) -> Evaluation:
    message, sources, dimensions, said = (
        exhibit.message,
        exhibit.sources,
        exhibit.dimensions,
        to_check(exhibit),
    )
    parts = [meta.wording("evaluator", speaker=(speaker := title(message.author)))]
    if said:
        listed = "\n".join(f"{number}. {sentence}" for number, sentence in enumerate(said, 1))
        known = [meta.wording("private", speaker=speaker, facts=sources.private)] if sources.private else []
        if sources.shared:
            shared = "the case, as given above the transcript" if exhibit.shows_sources else sources.shared
            parts.append(meta.wording("mark", record="\n".join([shared, *known]), sentences=listed))
        else:
            parts += [*known, meta.wording("mark_unaided", record="", sentences=listed)]
    questions = "\n".join(f"- {name}: {question}" for name, question in dimensions.items())
    parts.append(meta.wording("score", questions=questions))
    reply = await meta.ask(
        prompt_with("\n".join(parts), exhibit.context, [*exhibit.earlier, message]),
        _form(len(said), tuple(dimensions)),
        exhibit.step,
        max_tokens=20 * (len(dimensions) + len(said)) + 20,
        cue=Cue(speech=message.text),
    )
    if said and "sentences" not in reply:
        meta.asker.recorder.note(f"{meta.model} scored a speech without marking its sentences")
    marks = reply.get("sentences", {}).values()
    claims = [Claim(sentence, *_MARKS[mark]) for sentence, mark in zip(said, marks, strict=False)]
    evaluation = weigh(claims, reply["scores"], dimensions)
    if "confidence" in reply and not evaluation.unsupported:  # it must not cancel a falsehood
        return attrs.evolve(evaluation, confidence=reply["confidence"])
    return evaluation


@functools.lru_cache(maxsize=256)
def _form(count: int, dimensions: tuple[str, ...]) -> Field:
    """No confidence is asked for, since models copy their scores into it. One that is offered is taken."""
    each = Field.group(dict.fromkeys(dimensions, Field.number(0, 1)))
    marks = {str(number): Field.choice(list(_MARKS)) for number in range(1, count + 1)}
    checks = {"sentences": Field.group(marks)} if marks else {}
    return lenient(checks | {"scores": each}, spare={"confidence": each}, omissible="sentences")
