"""Messages as they stand after the checks, in one listener's view."""

from collections.abc import Callable, Iterable, Iterator

import attrs

from beacof._events.evaluation import Evaluation
from beacof._events.kinds import Evidence, Message
from beacof._evidence.claims import is_partial

_STRUCK = "[struck]"


def marked(
    messages: Iterable[Message],
    trust: Callable[[str], float | None],
    evidence: Iterable[Evidence],
    ended: int,
    limited: bool,
) -> Iterator[Message]:
    """Only the rounds that have `ended` are marked, so that it does not matter which reply comes first.

    Only where checks are `limited` can a speech be partly checked.
    """
    found = {one.message: one.evaluation for one in evidence}
    for message in messages:
        evaluation = found.get(message.number)
        stands = evaluation and not evaluation.unsupported and not (limited and evaluation.claims)
        if stands or message.round > ended or message.number < 0:
            yield message
        else:
            yield _as_it_stands(message, evaluation, trust(message.author))


def _as_it_stands(message: Message, evaluation: Evaluation | None, trust: float | None) -> Message:
    """An answer falls with a claim that it rested on."""
    text, standing = " ".join(message.text.split()), []
    if refuted := evaluation.unsupported if evaluation else ():
        for sentence in filter(None, (" ".join(one.split()) for one in refuted)):
            text = text.replace(sentence, _STRUCK)
        standing.append("a claim was found false")
    if trust is not None and (not evaluation or is_partial(evaluation, message.text)):
        standing.append(f"{'partly checked' if evaluation else 'unchecked'}, trust {trust:.0%}")
    answer = None if refuted else message.answer
    return attrs.evolve(message, text=text, answer=answer, standing="; ".join(standing))
