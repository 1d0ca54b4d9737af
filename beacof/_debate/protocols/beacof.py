"""Belief-driven choice between cooperating and competing (Fang et al. 2026)."""

import functools

from beacof._debate.discussion import Discussion
from beacof._debate.protocols.interface import Protocol


async def play(discussion: Discussion, learns: bool = True) -> None:
    """It uses nothing that a user's protocol cannot."""
    episode, rounds = discussion.episode, discussion.rounds
    may_stop = learns and episode.settings.early_stop and not episode.setup.get("equal_rounds")
    for round in rounds:
        strategies = await discussion.choose(round)
        # One strategy cannot tell several peers apart, so a speaker is also told whom it rates.
        rated = strategies if learns and round > 1 and len(strategies) > 2 else ()
        views = {
            name: {peer: p for peer, p in discussion.network.advantages(name).items() if peer in strategies}
            for name in rated
        }
        trust = {name: view for name, view in views.items() if len(view) > 1}
        speeches = (
            discussion.speak(
                agent, round, strategy=strategies[agent.name], trust=trust.get(agent.name), may_fail=True
            )
            for agent in discussion.agents
        )
        if together := discussion.debate.simultaneous:
            async with episode.background() as start:
                for speech in speeches:
                    start(speech)
        # Evaluations run beside the next speech, and the last beside the next round's coordination.
        async with episode.background() as start:
            made = {turn.speaker: turn for turn in discussion.turns if turn.is_speech} if together else {}
            for name in strategies:
                turn = made[name] if together else await next(speeches)
                if learns and episode.settings.checks == "all":
                    start(discussion.evaluate(turn))
            if learns and episode.settings.checks != "all":
                start(discussion.challenge(round))
            if round < rounds[-1] and not (may_stop and discussion.network.settled(within=1)):
                await discussion.coordinate(round + 1)
        discussion.update(round)
        # Beliefs that stand still for lack of evidence have not settled.
        evidence = all(
            t.evaluation or t.evaluations
            for t in discussion.turns
            if t.round in rounds and t.speaker in strategies
        )
        if may_stop and evidence and discussion.network.settled() and round < rounds[-1]:
            episode.note(f"it stopped early, after round {round}: beliefs had settled")
            break
    weights = discussion.network.weights()
    discussion.weights.update({name: weights[name] for name in discussion.weights})


BEACOF = Protocol(play, ignores=("votes",))
NO_BELIEF = Protocol(
    functools.partial(play, learns=False),
    equal_rounds=True,
    ignores=("forgetting", "votes", "evaluator", "checks", "belief_rule", "carry"),
)
