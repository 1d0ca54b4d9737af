"""Steering each speech to a fact that the debate has not taken up."""

import re
from typing import Any

import attrs

from beacof import Agent, Discussion, sentences

_FRESH = "Bring or answer a fact that nobody has raised yet."


def _stems(text: str) -> set[str]:
    return {word[:4] for word in re.findall(r"[\u3400-\u9fff]|\d+|[^\W\d\u3400-\u9fff]{4,}", text.casefold())}


def least_raised(facts: str, spoken: str) -> str:
    """The sentence of which the smallest share has been said. Words that others have too do not count."""
    lines, said = sentences(facts), _stems(spoken)
    stems = [_stems(line) for line in lines]
    own = [each.difference(*stems[:n], *stems[n + 1 :]) for n, each in enumerate(stems)]
    shares = [(len(each & said) / len(each), -len(each)) if each else (1.0, 0) for each in own]
    return lines[shares.index(min(shares))] if lines else ""


def to_a_fresh_fact(discussion: Discussion[Any], agent: Agent, round: int) -> Agent:
    """A small model circles one point unless it is handed the next."""
    episode, task = discussion.episode, _FRESH
    if episode.spec(agent.model or "").small:
        facts = episode.case.text.partition("Facts: ")[2]
        if fact := least_raised(facts, " ".join(turn.text for turn in discussion.heard_by(agent))):
            task = f"Speak about this fact: {fact}"
    return attrs.evolve(agent, role=f"{agent.role} {task}")
