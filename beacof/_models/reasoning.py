"""Telling a model's reasoning from what it says. Reasoning is never shown to another agent."""

import re

_TAG = r"(?:seed:)?(?:think|thinking|thought|reasoning)"
_END = re.compile(
    rf"</{_TAG}>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<channel\|>"
    r"|<\|channel\|>final(?:[^<]*<\|constrain\|>)?[^<]*<\|message\|>|assistantfinal",
    re.IGNORECASE,
)
_START = re.compile(
    # A server that drops gpt-oss's special tokens leaves the channel's name against the first word.
    rf"<{_TAG}>|\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|?>|^\s*(?-i:analysis(?=[A-Z]))",
    re.IGNORECASE,
)
_CONTROL = re.compile(r"<\|(?:return|end|(?:begin|end)_of_solution)\|>|<\|start\|>assistant")


def spoken(text: str) -> str:
    """What follows the last block of reasoning, up to any block that was left open."""
    if not any(sign in text for sign in ("<", "[", "◁", "analysis", "assistantfinal")):
        return text
    return _CONTROL.sub("", _START.split(_END.split(text)[-1], maxsplit=1)[0])
