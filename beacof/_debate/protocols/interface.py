"""What every protocol is."""

from collections.abc import Awaitable, Callable, Collection

import attrs

from beacof._debate.discussion import Discussion, Outcome

BELIEF_SETTINGS = (
    "policy",
    "forgetting",
    "prior_mean",
    "prior_precision",
    "forecast",
    "choice_temperature",
    "reader",
    "evaluator",
    "checks",
    "strike",
    "belief_rule",
    "early_stop",
    "carry",
)


@attrs.frozen(kw_only=True)
class Shape:
    """What a protocol needs to know about a scenario to say whether it applies."""

    answers: bool
    judged: bool
    seats: int
    """0 where the seats depend on the case."""
    golds: Collection[str]
    """The fields of the gold answers, if two or more cases have one."""
    verdict: Collection[str]


@attrs.frozen
class Protocol:
    play: Callable[[Discussion], Awaitable[Outcome]]
    refusal: Callable[[Shape], str | None] = lambda shape: None
    equal_rounds: bool = False
    """Whether its presence switches early stopping off for every arm."""
    ignores: tuple[str, ...] = (*BELIEF_SETTINGS, "votes")
    """Settings that make no difference to it, so that a sweep over them does not multiply its arms."""
    seatless: bool = False
    """Whether it does without the scenario's agents, unless those know something of their own."""
    weighed: bool = False
    """Whether its speakers' answers are weighed by reputation, once the cases before have been decided."""
    as_part: Callable[[Discussion], Awaitable[Outcome]] | None = None
    """How another protocol follows it, if that differs: voters stay out of a transcript that goes on."""


def needs_answers(shape: Shape) -> str | None:
    return None if shape.answers else "it counts the agents' answers, and these cases have no options"


def needs_decision(shape: Shape) -> str | None:
    return None if shape.answers or shape.judged else "there is no answer or verdict to give"


def needs_pair(shape: Shape) -> str | None:
    return None if shape.seats in (0, 2) else f"it is for two agents, not {shape.seats}"
