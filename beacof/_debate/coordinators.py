"""The coordinator, which sets each round's stakes."""

import functools
from collections.abc import Awaitable, Callable, Mapping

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


async def _in_json(discussion: Conversation, round: int) -> Stakes:
    names = tuple(agent.name for agent in discussion.agents)
    last = (turn for turn in discussion.turns if turn.round == round - 1 and turn.strategy)
    played = ", ".join(f"{turn.speaker} played {turn.strategy}" for turn in last)
    last_round = f"Last round {played}. " if played else ""
    instruction = discussion.meta.wording("coordinator", round=round, last_round=last_round)
    said = await discussion.meta.ask(
        discussion.prompt(instruction),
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
    """Competing pays whoever is ahead, and cooperating whoever is behind. At first, nobody is."""

    async def ahead(name: str) -> float:
        prompt = discussion.prompt(discussion.meta.wording("ahead", speaker=title(name)))
        return await discussion.meta.yes(prompt, f"coordinate {round} {name}") if discussion.turns else 0.5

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
