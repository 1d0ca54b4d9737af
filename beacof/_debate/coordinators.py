"""The coordinator, which sets each round's stakes."""

import functools
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence

import attrs

from beacof._calls.fields import Field, distribution
from beacof._calls.text import title
from beacof._debate.conversation import Conversation
from beacof._models.interface import Cue
from beacof._theory.game import STRATEGIES, Strategy, softmax

_SWAY = 1.5  # the most that a probe moves a payoff from 5; beliefs move utilities by about twice as much


@attrs.frozen
class Stakes:
    """For each agent, what each strategy would earn it and how likely it is to play each."""

    payoffs: Mapping[str, dict[Strategy, float]]
    forecasts: Mapping[str, dict[Strategy, float]]

    @classmethod
    def even(cls, names: Sequence[str]) -> "Stakes":
        """Before anything has been heard, nobody is ahead, and a Meta-Agent has nothing to go by."""
        payoffs = {name: dict.fromkeys(STRATEGIES, 5.0) for name in names}
        return cls(payoffs, {name: softmax(own, 1) for name, own in payoffs.items()})

    def among(self, names: Collection[str]) -> "Stakes":
        """Without those who have been removed since."""
        return Stakes(*({name: own[name] for name in names} for own in (self.payoffs, self.forecasts)))


async def _in_json(discussion: Conversation, round: int) -> Stakes:
    names = tuple(agent.name for agent in discussion.agents)
    last = (one for one in discussion.heard_by_all() if one.round == round - 1 and one.strategy)
    played = ", ".join(f"{one.author} played {one.strategy}" for one in last)
    last_round = f"Last round {played}. " if played else ""
    instruction = discussion.meta.wording("coordinator", round=round, last_round=last_round)
    said = await discussion.meta.ask(
        discussion.common_prompt(instruction, round),
        _form(names),
        step=f"coordinate {round}",
        max_tokens=120 * len(names),
        cue=Cue(stakes=True),
    )
    return Stakes({n: said[n]["payoffs"] for n in names}, {n: said[n]["forecast"] for n in names})


@functools.lru_cache(maxsize=64)
def _form(names: tuple[str, ...]) -> Field:
    payoffs = Field.group(dict.fromkeys(STRATEGIES, Field.number(0, 10)))
    each = Field.group({"payoffs": payoffs, "forecast": distribution(STRATEGIES)})
    return Field.group(dict.fromkeys(names, each))


async def _by_probes(discussion: Conversation, round: int) -> Stakes:
    """Competing pays whoever is ahead, and cooperating whoever is behind."""

    async def ahead(name: str) -> float:
        prompt = discussion.common_prompt(discussion.meta.wording("ahead", speaker=title(name)), round)
        return await discussion.meta.yes(prompt, f"coordinate {round} {name}")

    names = [agent.name for agent in discussion.agents]
    chances = dict(zip(names, await discussion.episode.gather(*map(ahead, names)), strict=True))
    payoffs = {}
    for name, own in chances.items():
        # Only the contrast counts, since a small model leans to one answer whoever is asked about.
        others = (sum(chances.values()) - own) / (len(names) - 1)
        lead = _SWAY * (own - others) / (own + others) if own + others else 0.0
        payoffs[name] = dict(zip(STRATEGIES, (5 - lead, 5.0, 5 + lead), strict=True))
    return Stakes(payoffs, {name: softmax(own, 1) for name, own in payoffs.items()})


COORDINATORS: Mapping[str, Callable[[Conversation, int], Awaitable[Stakes]]] = {
    "json": _in_json,
    "probe": _by_probes,
}
