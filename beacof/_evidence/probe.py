"""An evaluator that reads the probability of Yes, one sentence and one question at a time."""

from beacof._calls.asker import Asker, CallOptions
from beacof._calls.question import UNUSABLE
from beacof._calls.text import title
from beacof._events.evaluation import Claim, Evaluation
from beacof._events.kinds import META
from beacof._evidence.claims import beyond, honesty, measured, to_check, weigh
from beacof._evidence.excerpt import excerpt
from beacof._evidence.exhibit import GROUNDED, TRUTHFUL, Exhibit
from beacof._evidence.meta import MetaAgent
from beacof._models.interface import Cue, Reply

# Paraphrases and inferences often get little support, but falsehoods get next to none.
_DOUBTFUL, _BORNE_OUT = 0.02, 0.2
# An opinion gets next to no Yes for being a report, and a misquoted fact inside an argument only a little.
_REPORTS = 0.1
_DISHONEST = 0.1
_QUOTING = 'The text says: "{excerpt}" So the claim is **'
_QUOTED_WEIGHT = 1 / 3  # in log-odds, beside the first answer. After a quotation, a model is far too sure.
_TRIAL_STEP = "try a probe"
_TRIAL = "Is the sea salty? Answer Yes or No."


async def suits(asker: Asker, model: str) -> bool:
    """Whether the Meta-Agent is self-hosted and answers at once, which one that thinks does not."""
    if not (asker.has_stored(_TRIAL_STEP) or await asker.recorder.pool.self_hosted(model)):
        return False

    def answers(reply: Reply, _: int) -> bool:
        return _chance(reply, "yes") + _chance(reply, "no") >= 0.5

    how = CallOptions(model=model, seat=META, step=_TRIAL_STEP, max_tokens=1)
    try:
        suited = await asker.question(_TRIAL, answers, how, logprobs=True).one()
    except UNUSABLE:
        return False
    if suited:
        asker.recorder.note(f"{model} evaluated by probes; evaluator=json would take one call a speech")
    return suited


async def evaluate(exhibit: Exhibit, meta: MetaAgent, at_once: bool = False) -> Evaluation:
    """A question is left out when it can hardly change the score. `at_once` asks all, in one latency."""
    sources, dimensions, step, speech = (
        exhibit.sources,
        exhibit.dimensions,
        exhibit.step,
        exhibit.message.text,
    )
    said, gather = to_check(exhibit), meta.asker.gather
    known = sources.private and meta.wording(
        "private", speaker=title(exhibit.message.author), facts=sources.private
    )
    record = sources.shared and "\n".join(filter(None, (sources.shared, known)))
    answers: dict[str, float] = {}

    async def ask(prompt: str, about: str, **values: str) -> float:
        if (key := f"{prompt} {about}") not in answers:
            before = f"{known}\n\n" if known and prompt == "true" else ""
            answers[key] = await meta.yes(before + meta.wording(prompt, **values), f"{step} {about}", speech)
        return answers[key]

    async def support(number: int) -> float:
        prompt = "supported" if record else "true"
        return await ask(prompt, str(number + 1), record=record or "", sentence=said[number])

    async def reports(number: int) -> float:
        return await ask("reports" if record else "asserts", f"{number + 1} kind", sentence=said[number])

    async def quality(name: str) -> float:
        # The speech stands alone here. With the case above it, a small model answers about the case instead.
        return await ask("quality", name, speech=speech, question=dimensions[name])

    async def odds_beside_quotation(number: int) -> float | None:
        if not (meta.small and record and (quoted := excerpt(record, said[number]))):
            return None
        prompt = meta.wording("compare", record=record, sentence=said[number])
        return await _odds_after(quoted, meta, prompt, f"{step} {number + 1} quoted", speech)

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
    settled = (TRUTHFUL, GROUNDED) if said else ()
    asked = [name for name, question in dimensions.items() if question not in settled]
    if at_once:
        await gather(*map(support, numbers), *map(reports, numbers), *map(quality, asked))
    claims = await gather(*map(check, numbers))
    merits = measured(claims, dimensions)
    if honesty(claims) < _DISHONEST:  # the best answers would earn it next to nothing
        return weigh(claims, merits | dict.fromkeys(asked, 0.0), dimensions)
    qualities = await gather(*map(quality, asked))
    return weigh(claims, merits | dict(zip(asked, qualities, strict=True)), dimensions)


async def _odds_after(quoted: str, meta: MetaAgent, prompt: str, step: str, speech: str) -> float:
    """The odds of true against false, in a reply that is begun with the record's own words.

    A small model overlooks a changed detail unless it has just quoted the right one. Quoting for it takes
    one call of one token. A model that says neither word gives even odds.
    """

    def read(reply: Reply, _: int) -> float:
        return max(_chance(reply, "true"), 1e-6) / max(_chance(reply, "false"), 1e-6)

    cue = Cue(speech=speech, labels=["true", "false"])
    how = CallOptions(model=meta.model, seat=META, step=step, max_tokens=1, cue=cue)
    begun = _QUOTING.format(excerpt=quoted)
    return await meta.asker.question(prompt, read, how, logprobs=True, prefill=begun).one()


def _chance(reply: Reply, word: str) -> float:
    odds = (reply.first_token or {}).items()
    return sum(chance for token, chance in odds if token.strip().casefold() == word)
