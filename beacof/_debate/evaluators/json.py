"""An evaluator that makes one structured call: it marks each sentence, and then scores the speech."""

import functools

import attrs

from beacof._calls.fields import Field, lenient
from beacof._calls.text import title
from beacof._debate.conversation import Conversation
from beacof._debate.evaluators.claims import Claim, sentences, weigh
from beacof._debate.meta import SEAT, wording
from beacof._scenario.records import Turn
from beacof._theory.network import Evaluation

_MARKS = {"supported": (1.0, 0.0), "unsupported": (0.0, 1.0), "opinion": (0.0, 0.0)}


async def evaluate(turn: Turn, discussion: Conversation) -> Evaluation:
    episode, debate = discussion.episode, discussion.debate
    record = debate.checked_against(episode)
    said = [] if record is None else sentences(turn.text)
    listed = "\n".join(f"{number}. {sentence}" for number, sentence in enumerate(said, 1))
    questions = "\n".join(f"- {name}: {question}" for name, question in debate.dimensions.items())
    parts = [wording(debate, "evaluator", speaker=title(turn.speaker))]
    if said:
        record = "the case, as given above the transcript" if record == debate.describe(episode) else record
        parts += [
            wording(debate, "mark" if record else "mark_unaided", record=record or "", sentences=listed)
        ]
    parts += [wording(debate, "score", questions=questions)]
    reply = await episode.ask(
        discussion.prompt("\n".join(parts), discussion.up_to(turn)),
        _form(len(said), tuple(debate.dimensions)),
        model=episode.meta_model,
        seat=SEAT,
        step=f"evaluate {turn.round} {turn.speaker}",
        max_tokens=20 * (len(debate.dimensions) + len(said)) + 20,
        cue={"speech": turn.text},
    )
    if said and "sentences" not in reply:
        episode.note(f"{episode.meta_model} scored a speech without marking its sentences")
    marks = reply.get("sentences", {}).values()
    claims = [Claim(sentence, *_MARKS[mark]) for sentence, mark in zip(said, marks, strict=False)]
    evaluation = weigh(claims, reply["scores"], debate.dimensions)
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
