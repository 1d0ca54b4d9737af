"""Multi-agent debate (Liang et al. 2023): an affirmative, a negative told to disagree, and a moderator."""

from beacof._agents.answers import answer_field
from beacof._calls.fields import Field
from beacof._calls.question import NoReading, NoWords
from beacof._debate.discussion import Discussion, Outcome
from beacof._debate.protocols.interface import Protocol, needs_pair
from beacof._models.interface import Cue

_UNDECIDED = "undecided"
_EARLY = "it stopped early, after round {}: the moderator could decide"


async def _play(discussion: Discussion) -> Outcome:
    episode, (affirmative, negative) = discussion.episode, discussion.agents[:2]
    options, judged = episode.case.options, discussion.debate.ruling(episode)
    for round in discussion.rounds:
        await discussion.speak(affirmative, round, "State your view and defend it.")
        await discussion.speak(
            negative, round, "You disagree with the last speaker: give another view, and why."
        )
        last = round == discussion.rounds[-1]
        if judged or (not options and episode.case.open_answer):
            question, yes_no = "Have you heard enough to decide?", Field.choice(["yes", "no"])
            if ready := not last and await _moderate(discussion, round, question, yes_no) == "yes":
                episode.note(_EARLY.format(round))
            if (ready or last) and not judged:
                field = answer_field(episode.case)
                return {"answer": await _moderate(discussion, round, "Give the right answer.", field)}
            if ready:
                break
        elif options:
            question = (
                "Give the right answer."
                if last
                else f"Give the right answer if it is clear, or {_UNDECIDED}."
            )
            choices = dict(options) if last else {**options, _UNDECIDED: _UNDECIDED}
            answer = await _moderate(discussion, round, question, Field.choice(choices))
            if last or answer in options:
                if not last:
                    episode.note(_EARLY.format(round))
                return {"answer": answer}
    return None


async def _moderate(discussion: Discussion, round: int, question: str, answer: Field) -> str | None:
    episode, prompt = discussion.episode, discussion.judging(f"You moderate this debate. {question}")
    try:
        cue = Cue(open=answer.is_open_answer)
        said = await episode.ask(
            prompt,
            {"answer": answer},
            model=episode.judge_model,
            seat="moderator",
            step=f"round {round}",
            cue=cue,
        )
    except NoReading as error:
        if isinstance(error, NoWords) and round == discussion.rounds[-1]:
            raise
        episode.note(str(error))
        return None
    return str(said["answer"])


MAD = Protocol(_play, needs_pair)
