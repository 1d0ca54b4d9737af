"""What the runner needs to know about an arm, whatever kind of scenario it belongs to."""

from typing import Literal

import attrs


@attrs.frozen
class MemoryRule:
    """What an arm passes from one case to the next."""

    kind: Literal["reputation", "carry"]
    forgetting: float
    feedback: float
    inert: bool = False
    """Whether it changes no outcome, so that the cases stay independent."""


@attrs.frozen(kw_only=True)
class ArmProfile:
    memory: MemoryRule | None = None
    needs_words: str | None = None
    """Why models that have nothing but recorded answers cannot play it."""
    voters: int | None = None
    """How many votes are dealt to the models in turn."""
    json_evaluations: int = 0
    """About how many speeches of an episode a hosted Meta-Agent would judge with the evaluator `json`."""


@attrs.frozen(kw_only=True)
class Profile:
    """The same for all of a scenario's arms."""

    in_parts: bool = False
    """Whether an episode is played in numbered parts, whose replies are read as each begins."""
    engine_prompts: bool = False
    """Whether beacof words its prompts, so that an upgrade can change them."""
