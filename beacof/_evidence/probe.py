"""An evaluator that reads the probability of Yes, one sentence and one question at a time."""

import attrs

from beacof._calls.asker import Asker, CallOptions
from beacof._calls.question import UNUSABLE
from beacof._calls.text import title
from beacof._events.evaluation import Claim, Evaluation
from beacof._events.kinds import META
from beacof._evidence.claims import (
    BORNE_OUT,
    citation_of,
    cited,
    honesty,
    judged,
    matched,
    measured,
    to_check,
    weigh,
)
from beacof._evidence.excerpt import excerpt
from beacof._evidence.exhibit import GROUNDED, TRUTHFUL, Exhibit
from beacof._evidence.meta import MetaAgent
from beacof._evidence.quotations import Citation
from beacof._models.interface import Cue, Reply

_DISHONEST = 0.1
_QUOTING = 'The text says: "{excerpt}" So the claim is **'
_REFUTED = 0.95  # a small model calls opinions false too, but less surely
_TRIAL_STEP = "try a probe"
_TRIAL = "Is the sea salty? Answer Yes or No."


async def suits(asker: Asker, model: str) -> bool:
    """Whether the Meta-Agent is self-hosted and answers at once, which one that thinks does not."""
    if not (asker.has_stored(_TRIAL_STEP) or await asker.recorder.pool.self_hosted(model)):
        return False

    def answers(reply: Reply, _: int) -> bool:
        return _chance(reply, "yes") + _chance(reply, "no") >= 0.5

    how = CallOptions(model=model, seat=META, step=_TRIAL_STEP, max_tokens=1, cue=Cue(trial=True))
    try:
        suited = await asker.question(_TRIAL, answers, how, logprobs=True).one()
    except UNUSABLE:
        return False
    if suited:
        asker.recorder.note(f"{model} evaluated by probes; evaluator=json would take one call a speech")
    return suited


async def evaluate(exhibit: Exhibit, meta: MetaAgent, at_once: bool = False) -> Evaluation:
    """A question is left out when it can hardly change the score. `at_once` asks all, in one latency."""
    dimensions, gather = exhibit.dimensions, meta.asker.gather
    probes = _Probes(exhibit, meta, said := to_check(exhibit))
    numbers = range(len(said))
    settled = (TRUTHFUL, GROUNDED) if said else ()
    asked = [name for name, question in dimensions.items() if question not in settled]
    if at_once:
        plain = [number for number in numbers if not citation_of(said[number], exhibit).quoted]
        await gather(*map(probes.support, plain), *map(probes.reports, plain), *map(probes.quality, asked))
    claims = await gather(*map(probes.check, numbers))
    if honesty(claims) < _DISHONEST:  # the best answers would earn it next to nothing
        return weigh(claims, measured(claims, dimensions) | dict.fromkeys(asked, 0.0), dimensions)
    if exhibit.answer:
        claims = await gather(*map(probes.with_bearing, numbers, claims))
    qualities = dict(zip(asked, await gather(*map(probes.quality, asked)), strict=True))
    return weigh(claims, measured(claims, dimensions) | qualities, dimensions)


class _Probes:
    """The questions about one speech. Sentences go by their number, and none is asked about twice."""

    def __init__(self, exhibit: Exhibit, meta: MetaAgent, said: list[str]) -> None:
        self._exhibit, self._meta, self._said, sources = exhibit, meta, said, exhibit.sources
        speaker = title(exhibit.message.author)
        self._known = sources.private and meta.wording("private", speaker=speaker, facts=sources.private)
        self._record = "\n".join(filter(None, (sources.shared, self._known))) if sources.shared else ""
        if exhibit.partial and self._record:  # "I am the seer" can be checked only by who says it
            self._record += f"\nThe sentence below is said by {speaker}."
        self._answers: dict[str, float] = {}

    async def _ask(self, prompt: str, about: str, **values: str) -> float:
        if (key := f"{prompt} {about}") not in self._answers:
            before = f"{self._known}\n\n" if self._known and prompt == "true" else ""
            self._answers[key] = await self._meta.yes(
                before + self._meta.wording(prompt, **values),
                f"{self._exhibit.step} {about}",
                self._exhibit.message.text,
            )
        return self._answers[key]

    async def support(self, number: int) -> float:
        prompt = "supported" if self._record else "true"
        return await self._ask(prompt, str(number + 1), record=self._record, sentence=self._said[number])

    async def reports(self, number: int) -> float:
        """The chance that, lacking support, it is false."""
        prompt = "contradicted" if self._exhibit.partial else "reports" if self._record else "asserts"
        values = {"record": self._record} if self._exhibit.partial else {}
        return await self._ask(prompt, f"{number + 1} kind", sentence=self._said[number], **values)

    async def quality(self, name: str) -> float:
        # The speech stands alone here. With the case above it, a small model answers about the case instead.
        question = self._exhibit.dimensions[name]
        return await self._ask("quality", name, speech=self._exhibit.message.text, question=question)

    async def check(self, number: int) -> Claim:
        citation = citation_of(sentence := self._said[number], self._exhibit)
        return matched(sentence, citation) or cited(await self._judge(number, citation), citation)

    async def _judge(self, number: int, citation: Citation) -> Claim:
        sentence = self._said[number]
        if citation.invented:
            return judged(sentence, 0.0, await self.reports(number))
        if citation.passage:  # the easier question, which settles most
            about = f"{number + 1} cited"
            support = await self._ask("supported", about, record=citation.passage, sentence=sentence)
            if support >= BORNE_OUT:
                return Claim(sentence, support, 0.0)
        support = await self.support(number)
        if self._meta.small and not self._exhibit.partial and (quoted := excerpt(self._record, sentence)):
            true, false = await self._second_look(number, quoted)
            support *= true
            if false >= _REFUTED:
                return Claim(sentence, support, false)
        return judged(sentence, support, 0.0 if support >= BORNE_OUT else await self.reports(number))

    async def _second_look(self, number: int, quoted: str) -> tuple[float, float]:
        """The chances of true and of false, in a reply that is begun with the record's own words.

        A small model overlooks a changed detail unless it has just quoted the right one. Quoting for it takes
        one call of one token. A model that says none of the three words leaves the first answer as it is.
        """

        def read(reply: Reply, _: int) -> tuple[float, float]:
            true, false, unknown = (_chance(reply, word) for word in ("true", "false", "unknown"))
            total = true + false + unknown
            return (true / total, false / total) if total else (1.0, 0.0)

        meta, step = self._meta, f"{self._exhibit.step} {number + 1} quoted"
        cue = Cue(speech=self._exhibit.message.text, labels=["true", "false"])
        how = CallOptions(model=meta.model, seat=META, step=step, max_tokens=1, cue=cue)
        prompt = meta.wording("compare", record=self._record, sentence=self._said[number])
        begun = _QUOTING.format(excerpt=quoted)
        return await meta.asker.question(prompt, read, how, logprobs=True, prefill=begun).one()

    async def with_bearing(self, number: int, claim: Claim) -> Claim:
        """The fact is put without its conclusion, which would answer the question for the model."""
        if claim.verdict != "supported":
            return claim
        exhibit = self._exhibit
        fact = citation_of(claim.sentence, exhibit).quoted or claim.sentence.split(", because ", 1)[-1]
        values = {"case": exhibit.context, "answer": exhibit.answer, "sentence": fact}
        return attrs.evolve(
            claim, irrelevance=1 - await self._ask("bears", f"{number + 1} bearing", **values)
        )


def _chance(reply: Reply, word: str) -> float:
    odds = (reply.first_token or {}).items()
    return sum(chance for token, chance in odds if token.strip().casefold() == word)
