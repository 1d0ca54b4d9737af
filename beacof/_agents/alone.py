"""Asking one model for its own answer to a question, before it has heard anyone."""

from typing import Any

from beacof._agents.answers import answer_field, read_said
from beacof._calls.asker import Asker, CallOptions
from beacof._calls.fields import Field
from beacof._calls.question import Prompt
from beacof._calls.text import Unreadable
from beacof._models.interface import Cue, Reply
from beacof._scenario.case import CaseView

INSTRUCTION = "Answer the question."


def with_options(text: str, case: CaseView) -> str:
    """A case as prompts show it."""
    return "\n".join([text, *(f"{key}. {option}" for key, option in case.options.items() if key != option)])


def is_recorded(asker: Asker, model: str) -> bool:
    return asker.recorder.pool.model(model).kind == "recorded"


async def answer_alone(asker: Asker, case: CaseView, prompt: Prompt, how: CallOptions) -> dict[str, Any]:
    """The `answer`, after a `reason`. A recorded model has no reason, and may have no answer."""
    if is_recorded(asker, how["model"]):
        how = {**how, "temperature": 0, "cue": Cue(case=case)}
        key = await asker.question(f"The answer to {case.id}", lambda reply, _: reply.texts[0], how).one()
        return {"answer": key or None}
    # Reasons come first, as in a speech, so that the baseline is not denied its thinking.
    fields = {"reason": Field.text("a few sentences", 600), "answer": answer_field(case)}
    how = {**how, "cue": Cue(open=bool(case.open_answer))}

    def read(reply: Reply, index: int) -> dict[str, Any]:
        if (said := read_said(reply.texts[index], fields["answer"], index in reply.cut)).flaw:
            raise Unreadable(said.flaw)
        return {"reason": said.words, "answer": said.answer}

    said: dict[str, Any] = await asker.structured(prompt, fields, how, read).one()
    return said
