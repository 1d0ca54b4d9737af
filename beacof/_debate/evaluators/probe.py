"""An evaluator that reads the probability of Yes, one sentence and one question at a time."""

from beacof._debate.conversation import Conversation
from beacof._debate.evaluators.claims import Claim, honesty, measured, ramp, sentences, weigh
from beacof._debate.meta import wording, yes
from beacof._scenario.records import Turn
from beacof._theory.network import Evaluation

# Paraphrases and inferences often get little more support than this, and falsehoods next to none.
_DOUBTFUL = 0.2
_REPORTS = (0.1, 0.5)
_DISHONEST = 0.05


async def evaluate(turn: Turn, discussion: Conversation) -> Evaluation:
    episode, debate = discussion.episode, discussion.debate
    record, step = debate.checked_against(episode), f"evaluate {turn.round} {turn.speaker}"

    async def ask(prompt: str, about: object, **values: str) -> float:
        return await yes(episode, wording(debate, prompt, **values), f"{step} {about}", speech=turn.text)

    async def check(number: int, sentence: str) -> Claim:
        support = await ask("supported" if record else "true", number, record=record or "", sentence=sentence)
        if not (doubt := ramp(support, _DOUBTFUL, 0)):
            return Claim(sentence, support, 0.0)
        reports = await ask("reports" if record else "asserts", f"{number} kind", sentence=sentence)
        return Claim(sentence, support, doubt * ramp(reports, *_REPORTS))

    said = [] if record is None else sentences(turn.text)
    claims = await episode.gather(*(check(number, sentence) for number, sentence in enumerate(said, 1)))
    merits = measured(claims, debate.dimensions)
    asked = {name: question for name, question in debate.dimensions.items() if name not in merits}
    if honesty(claims) < _DISHONEST:  # no answer could earn it anything
        return weigh(claims, merits | dict.fromkeys(asked, 0.0), debate.dimensions)
    # The speech stands alone here. With the case above it, a small model answers about the case instead.
    answers = await episode.gather(
        *(ask("quality", name, speech=turn.text, question=question) for name, question in asked.items())
    )
    return weigh(claims, merits | dict(zip(asked, answers, strict=True)), debate.dimensions)
