"""Ablations: every agent plays one strategy throughout, and there is no Meta-Agent."""

from beacof._debate.discussion import Discussion
from beacof._debate.protocols.interface import Protocol
from beacof._theory.game import Strategy


def always(strategy: Strategy) -> Protocol:
    async def play(discussion: Discussion) -> None:
        for round in discussion.rounds:
            speeches = (
                discussion.speak(agent, round, strategy=strategy, may_fail=True)
                for agent in discussion.agents
            )
            if discussion.debate.simultaneous:
                await discussion.episode.gather(*speeches)
            else:
                for speech in speeches:
                    await speech

    return Protocol(play, equal_rounds=True)
