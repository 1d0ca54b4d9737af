"""An agent, as a scenario declares it."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import attrs
from attrs.validators import ge, gt, instance_of, is_callable, le, matches_re, optional

from beacof._agents.knowledge import facts
from beacof._agents.tools import checked_tools
from beacof._code import HASHED_IF_SET
from beacof._errors import InputError
from beacof._scenario.episode import Episode


@attrs.frozen
class Agent:
    """A participant. Whatever is left as None follows the run's settings."""

    name: str = attrs.field(validator=matches_re(r"\w[\w .'-]{0,59}"))
    role: str = attrs.field(default="", validator=instance_of(str))
    """Who the agent is and what it wants, addressed to it: "You are the buyer. Pay as little as you can." """
    private: str = attrs.field(default="", kw_only=True, validator=instance_of(str))
    """What this agent alone knows. Its speeches are checked against this too."""
    orders: str = attrs.field(default="", kw_only=True, validator=instance_of(str), metadata=HASHED_IF_SET)
    """Secret instructions, such as to lie. They are no source for what it says."""
    knows: tuple[str, ...] = attrs.field(default=(), kw_only=True, converter=facts, metadata=HASHED_IF_SET)
    """Facts or documents that this agent alone has. Its speeches are checked against them too."""
    tools: tuple[Callable[..., Any], ...] = attrs.field(
        default=(), kw_only=True, converter=checked_tools, metadata=HASHED_IF_SET
    )
    """Functions that its model may call before it speaks. What they return joins what it knows."""
    adapt: Callable[[Any, "Agent", int], "Agent"] | None = attrs.field(
        default=None, kw_only=True, validator=optional(is_callable()), metadata=HASHED_IF_SET
    )
    """Called before it speaks or is asked, with the discussion, itself and the round. It returns who acts."""
    model: str | None = attrs.field(default=None, kw_only=True, validator=optional(instance_of(str)))
    """By default the seats take the run's models in turn."""
    answer: str | None = attrs.field(default=None, kw_only=True)
    """The option that it is bound to argue for."""
    prior_mean: float | None = attrs.field(default=None, kw_only=True, validator=optional([ge(0), le(1)]))
    prior_precision: float | None = attrs.field(default=None, kw_only=True, validator=optional(ge(0)))
    forgetting: float | None = attrs.field(default=None, kw_only=True, validator=optional([gt(0), le(1)]))


def is_informed(agent: Agent) -> bool:
    """Whether it has, or can get, anything that the others lack."""
    return bool(agent.private or agent.orders or agent.knows or agent.tools)


def check_seats(agents: Sequence[Agent], error: type[Exception] = InputError) -> None:
    if not isinstance(agents, Sequence) or not all(isinstance(agent, Agent) for agent in agents):
        raise InputError('`agents` must be a list such as [Agent("buyer", "You want a low price."), ...].')
    if not 2 <= len(agents) <= 16:
        raise error(f"A debate needs 2 to 16 agents, not {len(agents)}.")
    if len({agent.name.casefold() for agent in agents}) != len(agents):
        raise error("Two agents have the same name. Each needs its own.")


def note_unseated(episode: Episode[Any], seated: Collection[str | None]) -> None:
    """Seats take the models in turn, so those beyond the last seat get none."""
    for model in episode.models[len(seated) :]:
        if model not in (*seated, episode.meta_model, episode.judge_model):
            episode.note(f"{model} was not called: {episode.arm} has too few seats for all the models")
