"""An evaluator that reads the probability of Yes, one sentence and one question at a time."""

from typing import Any

from beacof._calls.asker import How
from beacof._calls.question import UNUSABLE
from beacof._debate.conversation import Conversation
from beacof._debate.evaluators.claims import Claim, beyond, honesty, measured, sentences, weigh
from beacof._debate.evaluators.excerpt import excerpt
from beacof._debate.meta import SEAT, wording, yes
from beacof._debate.rules import Rules
from beacof._models.interface import Reply
from beacof._scenario.episode import Episode
from beacof._scenario.records import Turn
from beacof._theory.network import Evaluation

# Paraphrases and inferences often get little support, but falsehoods get next to none.
_DOUBTFUL, _BORNE_OUT = 0.02, 0.2
# An opinion gets next to no Yes for being a report, and a misquoted fact inside an argument only a little.
_REPORTS = 0.1
_DISHONEST = 0.1
_QUOTING = 'The text says: "{excerpt}" So the claim is **'
_QUOTED_WEIGHT = 1 / 3  # in log-odds, beside the first answer. After a quotation, a model is far too sure.
_TRIAL_STEP = "try a probe"
_TRIAL = "Is the sea salty? Answer Yes or No."


async def suits(episode: Episode[Any]) -> bool:
    """Whether the Meta-Agent is self-hosted and answers at once, which one that thinks does not."""
    asker, model = episode.runtime.asker, episode.meta_model
    if not (asker.recorder.has(_TRIAL_STEP) or await asker.recorder.pool.self_hosted(model)):
        return False

    def answers(reply: Reply, _: int) -> bool:
        return _chance(reply, "yes") + _chance(reply, "no") >= 0.5

    how = How(model=model, seat=SEAT, step=_TRIAL_STEP, max_tokens=1)
    try:
        suited = await asker.question(_TRIAL, answers, how, logprobs=True).one()
    except UNUSABLE:
        return False
    if suited:
        episode.note(f"{model} evaluated by probes; evaluator=json would take one call a speech")
    return suited


async def evaluate(turn: Turn, discussion: Conversation, at_once: bool = False) -> Evaluation:
    """A question is left out when it can hardly change the score. `at_once` asks all, in one latency."""
    episode, debate = discussion.episode, discussion.debate
    record, step = debate.checked_against(episode), f"evaluate {turn.round} {turn.speaker}"
    said = [] if record is None else sentences(turn.text)
    small = episode.spec(episode.meta_model).small
    answers: dict[str, float] = {}

    async def ask(prompt: str, about: str, **values: str) -> float:
        if (key := f"{prompt} {about}") not in answers:
            text = wording(debate, prompt, **values)
            answers[key] = await yes(episode, text, f"{step} {about}", speech=turn.text)
        return answers[key]

    async def support(number: int) -> float:
        prompt = "supported" if record else "true"
        return await ask(prompt, str(number + 1), record=record or "", sentence=said[number])

    async def reports(number: int) -> float:
        return await ask("reports" if record else "asserts", f"{number + 1} kind", sentence=said[number])

    async def quality(name: str) -> float:
        # The speech stands alone here. With the case above it, a small model answers about the case instead.
        return await ask("quality", name, speech=turn.text, question=debate.dimensions[name])

    async def odds_beside_quotation(number: int) -> float | None:
        if not (small and record and (quoted := excerpt(record, said[number]))):
            return None
        prompt = wording(debate, "compare", record=record, sentence=said[number])
        return await _odds_after(quoted, episode, prompt, f"{step} {number + 1} quoted", turn.text)

    async def check(number: int) -> Claim:
        """A sentence is false if the record refutes it, or if it is a report that the record lacks."""
        believed = supported = await support(number)
        refuted = 0.0
        if (odds := await odds_beside_quotation(number)) is not None:
            refuted = 1 - beyond(odds / (1 + odds), _DOUBTFUL, 1)
            weighted = supported * odds**_QUOTED_WEIGHT
            believed = weighted / (weighted + 1 - supported)
        if believed >= _BORNE_OUT or 1 - refuted < _DISHONEST:
            return Claim(said[number], supported, refuted)
        lacking = (1 - beyond(believed, _DOUBTFUL, 1)) * beyond(await reports(number), _REPORTS, 1.5)
        return Claim(said[number], supported, max(refuted, lacking))

    numbers = range(len(said))
    settled = (Rules.TRUTHFUL, Rules.GROUNDED) if said else ()
    asked = [name for name, question in debate.dimensions.items() if question not in settled]
    if at_once:
        await episode.gather(*map(support, numbers), *map(reports, numbers), *map(quality, asked))
    claims = await episode.gather(*map(check, numbers))
    merits = measured(claims, debate.dimensions)
    if honesty(claims) < _DISHONEST:  # the best answers would earn it next to nothing
        return weigh(claims, merits | dict.fromkeys(asked, 0.0), debate.dimensions)
    qualities = await episode.gather(*map(quality, asked))
    return weigh(claims, merits | dict(zip(asked, qualities, strict=True)), debate.dimensions)


async def _odds_after(quoted: str, episode: Episode[Any], prompt: str, step: str, speech: str) -> float:
    """The odds of true against false, in a reply that is begun with the record's own words.

    A small model overlooks a changed detail unless it has just quoted the right one. Quoting for it takes
    one call of one token. A model that says neither word gives even odds.
    """

    def read(reply: Reply, _: int) -> float:
        return max(_chance(reply, "true"), 1e-6) / max(_chance(reply, "false"), 1e-6)

    cue = {"speech": speech, "labels": ["true", "false"]}
    how = How(model=episode.meta_model, seat=SEAT, step=step, max_tokens=1, cue=cue)
    begun = _QUOTING.format(excerpt=quoted)
    return await episode.runtime.asker.question(prompt, read, how, logprobs=True, prefill=begun).one()


def _chance(reply: Reply, word: str) -> float:
    odds = (reply.first_token or {}).items()
    return sum(chance for token, chance in odds if token.strip().casefold() == word)
