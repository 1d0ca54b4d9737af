"""Messages as prompts show them."""

import functools
from collections.abc import Iterable

from beacof._calls.question import Prompt, Recurs
from beacof._calls.text import title
from beacof._events.kinds import Message


def prompt_with(
    instruction: str,
    context: str,
    messages: Iterable[Message],
    keep: int = 1,
    own: str = "",
    recurs: Recurs = "",
) -> Prompt:
    """The last `keep` messages stay, however short the model's context."""
    lines = [
        _line(one.author, one.answer, one.standing, one.text, one.aside)
        for one in messages
        if one.text or (one.answer and not one.error)
    ]
    return Prompt(instruction, context, lines, min(keep, len(lines)), own, recurs)


@functools.lru_cache(maxsize=4096)  # every later prompt of the episode repeats it
def _line(author: str, answer: str | None, standing: str, text: str, aside: bool) -> str:
    """One line a message, so that no speech can pass for several."""
    remarks = "; ".join(filter(None, ("in private" * aside, answer and f"answer: {answer}", standing)))
    return f"{title(author)}{f' ({remarks})' if remarks else ''}: {' '.join(text.split())}"
