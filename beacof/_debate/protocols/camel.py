"""Cooperative role play (Li et al. 2023): one side instructs and the other solves."""

from beacof._debate.discussion import Discussion, Outcome
from beacof._debate.protocols.interface import Protocol, needs_pair
from beacof._scenario.case import answerable

_DONE = "[DONE]"


async def _play(discussion: Discussion) -> Outcome:
    instructor, solver = discussion.agents[:2]
    for round in discussion.rounds:
        instruction = "You lead: give your partner one instruction or question that moves the task forward."
        if round > 1:
            instruction += f" If nothing is left to do, say so and end with {_DONE}."
        if _DONE in (await discussion.speak(instructor, round, instruction)).text and round > 1:
            discussion.episode.note(f"it stopped early, in round {round}: the instructor was done")
            break
        await discussion.speak(
            solver, round, "Carry out your partner's last instruction, and give the result."
        )
    if discussion.debate.ruling(discussion.episode) or not answerable(discussion.episode.case):
        return None
    return {"answer": discussion.answers()[solver.name]}


CAMEL = Protocol(_play, needs_pair)
