"""Asking one agent's model for a speech, a choice or a judgement."""

import contextlib
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar, Unpack

import anyio.lowlevel
import attrs

from beacof._agents.alone import with_options
from beacof._agents.answers import answer_field, read_said
from beacof._calls.asker import Asker, CallOptions, Fields
from beacof._calls.fields import Field
from beacof._calls.parse import final_object, read_fields
from beacof._calls.question import Flawed, NoReading, Prompt
from beacof._calls.text import Unreadable, read_speech, repeats
from beacof._models.interface import Cue, Reply
from beacof._scenario.case import CaseView, answer_in_words, question_of
from beacof._seeds import generator

T = TypeVar("T")
U = TypeVar("U")
_TOKENS_A_SENTENCE = 60
_MOST_PROBED = 26
_SPEECH = Field.group({"speech": Field.text("what you say")})


class Words(NamedTuple):
    """What an agent said."""

    text: str
    answer: str | None = None
    confidence: float | None = None


@attrs.frozen(kw_only=True)
class Speech:
    """A speech to be asked for."""

    prompt: Prompt
    step: str
    words: int
    sentences: int | None = None
    """By default one on a small model, and no limit elsewhere."""
    names_language: bool = False
    """Whether it is told to use the case's language."""
    lead_in: str = ""
    """How a small model's speech begins. `{answer}` stands for the option that it chose."""
    earlier: Sequence[str] = ()
    """Speeches that a small model must not repeat."""
    case: CaseView | None = None
    """The question that it answers, if it answers one."""
    answer_step: str = ""
    """The name of the call in which a small model picks its answer."""
    bound: str | None = None
    """The answer that it must argue for."""
    confidence: bool = False


@attrs.frozen
class Voice:
    """A call's prompt and name are fixed when a method is called, and not when it is awaited."""

    _asker: Asker
    _name: str
    _model: str
    _temperature: float
    """Unless the model's table has its own."""
    _others: Sequence[str] = ()
    _secret: bool = False
    """Whether it holds anything private.

    A model may reason aloud in any format, and no list of tags is complete. So such a speaker fills a field,
    and nothing outside that field is published.
    """
    _cue: Cue = attrs.field(factory=Cue)

    @property
    def _small(self) -> bool:
        return bool(self._asker.spec(self._model).small)

    def _how(self, step: str, /, **more: Unpack[CallOptions]) -> CallOptions:
        temperature = self._asker.temperature(self._model, self._temperature)
        usual = CallOptions(
            model=self._model, seat=self._name, step=step, temperature=temperature, cue=self._cue
        )
        return usual | more

    def speak(self, speech: Speech) -> Awaitable[Words]:
        small, case = self._small, speech.case
        sentences = speech.sentences or (1 if small else None)
        words = 25 * sentences if sentences else speech.words
        prompt = speech.prompt.followed_by(f" {_style(speech, sentences, small)}.")
        room = _TOKENS_A_SENTENCE * sentences + 20 if sentences else 3 * words
        cue = attrs.evolve(
            self._cue,
            bound=speech.bound or self._cue.bound,
            words=words,
            open=bool(case and case.open_answer),
        )
        how = self._how(speech.step, max_tokens=room, cue=cue)
        asked = case if not speech.bound or speech.confidence else None
        # A reply that we begin leaves no room to reason first, and so is as safe as a field.
        safe = not self._secret or (speech.lead_in and not self._asker.spec(self._model).thinking)
        if small and safe and (not asked or can_be_probed(asked.options)):
            if asked:
                return self._begun_after_answer(speech, asked, prompt, how, sentences)
            return self._begun(speech, Words("", speech.bound), prompt, how, sentences)
        longest = 12 * words if small else None  # a grammar holds it to its length
        if asked:
            return self._with_answer(speech, asked, prompt, how | {"max_tokens": room + 120 * small}, longest)
        if self._secret:
            return self._in_field(Words("", speech.bound), prompt, how, longest)

        def read(reply: Reply, index: int) -> Words:
            return Words(self._words(reply.texts[index], index in reply.cut), speech.bound)

        return self._asker.question(prompt, read, how).one()

    def answer(self, speech: Speech) -> Awaitable[Words]:
        """The answer alone. The question comes again last, or a small model overlooks the transcript."""
        assert speech.case
        if speech.case.options:
            again = with_options(" Which answer is right?", speech.case)
        else:
            again = f"\n{question_of(speech.case)} Answer in as few words as you can."
        prompt = speech.prompt.followed_by(again)
        how = self._how(speech.answer_step, max_tokens=60)
        if speech.bound:
            return _then(anyio.lowlevel.checkpoint(), lambda _: Words("", speech.bound))
        if self._small and can_be_probed(options := list(speech.case.options)):
            drawn = self._drawn(prompt, options, how)
            return _then(
                drawn, lambda found: Words("", found[0], found[1][found[0]] / sum(found[1].values()))
            )
        how["cue"] = attrs.evolve(self._cue, open=bool(speech.case.open_answer))
        asked = self._asker.structured(prompt, {"answer": answer_field(speech.case)}, how)
        return _then(asked.one(), lambda said: Words("", said["answer"]))

    def _in_field(
        self, said: Words, prompt: Prompt, how: CallOptions, longest: int | None
    ) -> Awaitable[Words]:
        def read(reply: Reply, index: int) -> Words:
            return said._replace(text=self._words(reply.texts[index], index in reply.cut))

        form = {"speech": Field.text("what you say", longest)}
        return self._asker.structured(prompt, form, how | {"max_tokens": how["max_tokens"] + 20}, read).one()

    def _words(self, reply: str, cut: bool) -> str:
        if self._secret:
            reply, cut = read_fields(final_object(reply, cut), _SPEECH)["speech"], False
        return read_speech(reply, self._name, self._others, cut)

    def _with_answer(
        self, speech: Speech, case: CaseView, prompt: Prompt, how: CallOptions, longest: int | None
    ) -> Awaitable[Words]:
        fields = {"speech": Field.text("what you say", longest), "answer": answer_field(case)}
        form = Field.group(fields | ({"confidence": Field.number(0, 1)} if speech.confidence else {}))

        def read(reply: Reply, index: int) -> Words:
            whole, cut = reply.texts[index], index in reply.cut
            with contextlib.suppress(Unreadable):
                whole = final_object(whole, cut) if self._secret else whole
            said = read_said(whole, fields["answer"], cut)
            text, flaw = "", said.flaw
            try:
                text = (
                    self._words(whole, cut)
                    if self._secret
                    else self._words(said.words, cut and not said.answer)
                )
            except Unreadable as problem:
                if cut and not said.answer:
                    raise Unreadable(flaw) from None
                flaw = flaw or f'for "speech", {problem}'
            if speech.confidence and said.confidence is None:
                flaw = flaw or 'it must give "confidence", a number from 0 to 1'
            words = Words(text, speech.bound or said.answer, said.confidence if speech.confidence else None)
            if flaw:
                raise Flawed(flaw, words)
            return words

        return self._asker.structured(prompt, form, how, read).one()

    async def _begun_after_answer(
        self, speech: Speech, case: CaseView, prompt: Prompt, how: CallOptions, sentences: int | None
    ) -> Words:
        """Small models keep to their part better when the answer is read first and the speech is begun."""
        said = Words("")
        with contextlib.suppress(*(() if speech.bound else (NoReading,))):
            drawn, odds = await self._drawn(prompt, list(case.options), how | {"step": speech.answer_step})
            said = Words("", answer := speech.bound or drawn, odds[answer] / sum(odds.values()))
        return await self._begun(speech, said, prompt, how, sentences)

    def _begun(
        self, speech: Speech, said: Words, prompt: Prompt, how: CallOptions, sentences: int | None
    ) -> Awaitable[Words]:
        lead_in = speech.lead_in
        if key := said.answer:
            lead_in = lead_in.replace("{answer}", answer_in_words(speech.case, key) if speech.case else key)
        lead_in = "" if "{answer}" in lead_in else lead_in
        if self._secret and not lead_in:
            return self._in_field(said, prompt, how, 300 * (sentences or 1))

        def read(reply: Reply, index: int) -> Words:
            text = reply.texts[index]  # some servers repeat the beginning that they were given
            text = text if text.lstrip().startswith(lead_in) else lead_in + text
            words = said._replace(text=read_speech(text, self._name, self._others, index in reply.cut))
            if not lead_in.endswith('"') and repeats(words.text.removeprefix(lead_in), speech.earlier):
                raise Flawed("it repeated an earlier speech", words)
            return words

        return self._asker.question(prompt, read, how, prefill=lead_in, sentences=sentences).one()

    def _drawn(
        self, prompt: Prompt, options: Sequence[str], how: CallOptions
    ) -> Awaitable[tuple[str, Mapping[str, float]]]:
        """An option, drawn at the agent's temperature from the probabilities of the first token."""
        question = self._asker.probe(prompt, options, how, "My answer:")

        def draw(odds: Mapping[str, float]) -> tuple[str, Mapping[str, float]]:
            best, power = max(odds.values()), 1 / max(how["temperature"], 0.01)
            rng = generator(question.seed, question.call.seat, question.call.step)
            return rng.choices(options, [(odds[option] / best) ** power for option in options])[0], odds

        return _then(question.one(), draw)

    def ask(self, prompt: Prompt, fields: Fields, step: str = "ask") -> Awaitable[dict[str, Any]]:
        return self._asker.structured(prompt, fields, self._how(step)).one()

    def choose(self, prompt: Prompt, options: Sequence[str]) -> Awaitable[str]:
        how = self._how("choose", max_tokens=60)
        if self._small and can_be_probed(options):
            drawn = self._drawn(prompt.followed_by(f" Answer {' or '.join(options)}."), options, how)
            return _then(drawn, lambda found: found[0])
        asked = self._asker.structured(prompt, {"answer": Field.choice(options)}, how)
        return _then(asked.one(), lambda said: str(said["answer"]))

    def chance(self, prompt: Prompt) -> Awaitable[float]:
        """The probability that it gives to yes."""
        how = self._how("judge", temperature=0, max_tokens=60)
        if self._small:
            probed = self._asker.probe(prompt.followed_by(" Answer yes or no."), ("yes", "no"), how)
            return _then(probed.one(), lambda odds: odds["yes"] / sum(odds.values()))
        fields = {"answer": Field.choice(["yes", "no"]), "confidence": Field.number(0.5, 1)}
        prompt = prompt.followed_by(" Give the likelier answer, and the chance that it is right.")
        asked = self._asker.structured(prompt, fields, how)
        return _then(asked.one(), lambda said: float(abs((said["answer"] == "no") - said["confidence"])))


def can_be_probed(options: Collection[str]) -> bool:
    """Whether a reply's first token tells the options apart."""
    return 0 < len(options) == len({key[:3].casefold() for key in options}) <= _MOST_PROBED


def _style(speech: Speech, sentences: int | None, small: bool) -> str:
    if sentences == 1:
        length = "one sentence of at most 25 words" if small else "one sentence"
    else:
        length = f"at most {sentences} sentences" if sentences else f"at most {speech.words} words"
    named = speech.names_language and not (small and speech.prompt.context.isascii())
    return f"Write {length}{', in the language of the case' * named}"


async def _then(work: Awaitable[T], read: Callable[[T], U]) -> U:
    return read(await work)
