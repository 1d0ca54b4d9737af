"""A round table (Chen et al. 2023): discuss until unanimous, then vote by stated confidence."""

from beacof._debate.discussion import Discussion
from beacof._debate.protocols.interface import Protocol, needs_answers
from beacof._debate.protocols.society import revise_together


def weight(confidence: float | None) -> float:
    """The paper's discount on stated confidence, which models overstate."""
    if confidence is None or confidence <= 0.6:
        return 0.1
    return 1.0 if confidence >= 1 else 0.8 if confidence >= 0.9 else 0.5 if confidence >= 0.8 else 0.3


async def _play(discussion: Discussion) -> None:
    for round in discussion.rounds:
        await revise_together(discussion, round, "Say how confident you are.", confidence=True)
        answers = set(discussion.answers().values())
        if len(answers) == 1 and None not in answers and round < discussion.rounds[-1]:
            discussion.episode.note(f"it stopped early, after round {round}: all agreed")
            break
    discussion.weights.update(
        {t.speaker: weight(t.confidence) for t in discussion.turns if t.speaker in discussion.weights}
    )


RECONCILE = Protocol(_play, needs_answers)
