"""The coordinator, which sets each round's stakes."""

import functools
from collections.abc import Awaitable, Callable, Mapping

import attrs

from beacof._calls.fields import Field, distribution
from beacof._calls.text import title
from beacof._debate.conversation import Conversation
from beacof._debate.meta import SEAT, yes
from beacof._theory.game import STRATEGIES, Strategy

_MOVES = {
    Strategy.COOPERATE: "agreeing with the others",
    Strategy.COOPETE: "agreeing only in part",
    Strategy.COMPETE: "disagreeing with the others",
}


@attrs.frozen
class Outlook:
    """For each agent, what each strategy would earn it and how likely it is to play each."""

    payoffs: Mapping[str, dict[Strategy, float]]
    forecasts: Mapping[str, dict[Strategy, float]]


async def _in_json(discussion: Conversation, round: int) -> Outlook:
    names = tuple(agent.name for agent in discussion.agents)
    played = ", ".join(f"{t.speaker} played {t.strategy}" for t in discussion.turns if t.round == round - 1)
    instruction = (
        f"You are a neutral coordinator, and round {round} is about to start. Each participant will "
        "cooperate (build on the others), coopete (grant some points and challenge others) or compete "
        f"(attack). {f'Last round {played}. ' if played else ''}For each participant give `payoffs`, "
        "how well each strategy would serve them now from 0 to 10, and `forecast`, the probability "
        "that they play it."
    )
    said = await discussion.episode.ask(
        discussion.prompt(instruction),
        _form(names),
        model=discussion.episode.meta_model,
        seat=SEAT,
        step=f"coordinate {round}",
        max_tokens=120 * len(names),
        cue={"outlook": True},
    )
    return Outlook({n: said[n]["payoffs"] for n in names}, {n: said[n]["forecast"] for n in names})


@functools.lru_cache(maxsize=64)
def _form(names: tuple[str, ...]) -> Field:
    payoffs = Field.group(dict.fromkeys(STRATEGIES, Field.number(0, 10)))
    each = Field.group({"payoffs": payoffs, "forecast": distribution(STRATEGIES)})
    return Field.group(dict.fromkeys(names, each))


async def _by_probes(discussion: Conversation, round: int) -> Outlook:
    episode, names = discussion.episode, [agent.name for agent in discussion.agents]
    probes = (
        yes(
            episode,
            discussion.prompt(f"Answer Yes or No. Would {title(name)} now gain by {_MOVES[strategy]}?"),
            f"coordinate {round} {name} {strategy}",
        )
        for name in names
        for strategy in STRATEGIES
    )
    answers = iter(await episode.gather(*probes))
    payoffs = {name: {strategy: 10 * next(answers)[0] for strategy in STRATEGIES} for name in names}
    # An agent is forecast to play each strategy in proportion to the chance that it gains by it.
    totals = {name: sum(own.values()) for name, own in payoffs.items()}
    forecasts = {n: {s: u / totals[n] if totals[n] else 1 / 3 for s, u in payoffs[n].items()} for n in names}
    return Outlook(payoffs, forecasts)


COORDINATORS: Mapping[str, Callable[[Conversation, int], Awaitable[Outlook]]] = {
    "json": _in_json,
    "probe": _by_probes,
}
