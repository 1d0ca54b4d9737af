"""A society of minds (Du et al. 2023): answer alone, revise after the others, and let the majority decide."""

from beacof._debate.discussion import Discussion
from beacof._debate.protocols.interface import Protocol, needs_answers


async def revise_together(
    discussion: Discussion, round: int, advice: str = "", confidence: bool = False
) -> None:
    """All speak at once, each having read the last round's speeches that it can hear."""
    instruction = (
        f"Weigh the others' reasons, and give your answer again. {advice}".strip() if round > 1 else ""
    )
    speeches = (
        discussion.speak(
            agent,
            round,
            instruction,
            heard=[turn for turn in discussion.heard_by(agent) if turn.round == round - 1],
            confidence=confidence,
            may_fail=True,
        )
        for agent in discussion.agents
    )
    await discussion.episode.gather(*speeches)


async def _play(discussion: Discussion) -> None:
    for round in discussion.rounds:
        await revise_together(discussion, round)


SOCIETY = Protocol(_play, needs_answers)
