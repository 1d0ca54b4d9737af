"""Getting one speech from one model."""

import contextlib
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import attrs

from beacof._calls.asker import How
from beacof._calls.fields import Field
from beacof._calls.question import Flawed, NoReading, Prompt
from beacof._calls.speech_field import filled_speech, speech_field
from beacof._calls.text import Unreadable, read_speech, repeats
from beacof._debate.agent import Agent
from beacof._debate.alone import answer_alone, is_recorded
from beacof._debate.answers import answer_field, read_said
from beacof._debate.settings import DebateSettings
from beacof._models.interface import Reply
from beacof._scenario.case import answerable
from beacof._scenario.episode import Episode

_TOKENS_A_SENTENCE = 60
_MOST_PROBED = 26


def can_be_probed(options: Collection[str]) -> bool:
    """Whether a reply's first token tells the options apart."""
    return 0 < len(options) == len({key[:3].casefold() for key in options}) <= _MOST_PROBED


def speaking(episode: Episode[DebateSettings], model: str) -> float:
    """The temperature at which a model speaks."""
    own = episode.spec(model).temperature
    return episode.settings.temperature if own is None else own


@attrs.frozen(kw_only=True)
class Speech:
    """A speech to be asked for."""

    episode: Episode[DebateSettings]
    agent: Agent
    others: Sequence[str]
    round: int
    prompt: Prompt
    earlier: Sequence[str]
    lead_in: str
    confidence: bool
    cue: Mapping[str, Any]

    async def get(self) -> dict[str, Any]:
        """The turn's `text`, with its `answer` and `confidence` where there are any."""
        episode, model = self.episode, self.agent.model or ""
        if is_recorded(asker := episode.runtime.asker, model) and not self.earlier:
            how = How(model=model, seat=self.agent.name, step=f"answer {self.round}")
            bound = self.agent.answer and {"answer": self.agent.answer}
            return {"text": "", **(bound or await answer_alone(asker, episode.case, self.prompt, how))}
        small = episode.spec(model).small
        sentences = episode.settings.sentences or (1 if small else None)
        length = {
            None: f"at most {episode.settings.words} words",
            1: "one sentence of at most 25 words" if small else "one sentence",
        }.get(sentences)
        style = f"Write {length or f'at most {sentences} sentences'}"
        if not small or not self.prompt.context.isascii():
            style += ", in the language of the case"
        prompt = attrs.evolve(self.prompt, instruction=f"{self.prompt.instruction} {style}.")
        words = 25 * sentences if sentences else episode.settings.words
        how = How(
            model=model,
            seat=self.agent.name,
            step=f"speech {self.round}",
            temperature=speaking(episode, model),
            max_tokens=_TOKENS_A_SENTENCE * sentences + 20 if sentences else 3 * words,
            cue={
                **self.cue,
                "bound": self.agent.answer,
                "words": words,
                "open": bool(episode.case.open_answer),
            },
        )
        answers = answerable(episode.case) and (not self.agent.answer or self.confidence)
        # A reply that we begin leaves no room to reason first, and so is as safe as a field.
        begun = bool(self.lead_in) and not episode.spec(model).thinking
        secret = bool(self.agent.private)
        if small and (not answers or can_be_probed(episode.case.options)) and (begun or not secret):
            return await self._prefilled(prompt, how, sentences)
        if answers and small:  # a grammar holds it to its length, and leaves room for the answer
            return await self._structured(prompt, {**how, "max_tokens": how["max_tokens"] + 120}, 12 * words)
        if answers:
            return await self._structured(prompt, how)
        if secret:
            form = {"speech": speech_field(12 * words if small else None)}
            how["max_tokens"] += 20
            text = await episode.runtime.asker.structured(prompt, form, how, self._read_field).one()
        else:
            text = await episode.runtime.asker.question(prompt, self._read, how).one()
        return {"text": text, "answer": self.agent.answer}

    def _read_field(self, reply: Reply, index: int) -> str:
        words = filled_speech(reply.texts[index], index in reply.cut)
        return read_speech(words, self.agent.name, self.others)

    def _read(self, reply: Reply, index: int) -> str:
        return read_speech(reply.texts[index], self.agent.name, self.others, index in reply.cut)

    async def _structured(self, prompt: Prompt, how: How, longest: int | None = None) -> dict[str, Any]:
        fields = {"speech": speech_field(longest), "answer": answer_field(self.episode.case)}
        form = Field.group(fields | ({"confidence": Field.number(0, 1)} if self.confidence else {}))

        def read(reply: Reply, index: int) -> dict[str, Any]:
            cut = index in reply.cut
            said = read_said(reply.texts[index], fields["answer"], cut)
            text, flaw = "", said.flaw
            try:
                if self.agent.private:
                    text = self._read_field(reply, index)
                else:
                    text = read_speech(said.words, self.agent.name, self.others, cut and not said.answer)
            except Unreadable as problem:
                if cut and not said.answer:
                    raise Unreadable(flaw) from None
                flaw = flaw or f'for "speech", {problem}'
            if self.confidence and said.confidence is None:
                flaw = flaw or 'it must give "confidence", a number from 0 to 1'
            confidence = said.confidence if self.confidence else None
            turn = {"text": text, "answer": self.agent.answer or said.answer, "confidence": confidence}
            if flaw:
                raise Flawed(flaw, turn)
            return turn

        turn: dict[str, Any] = await self.episode.runtime.asker.structured(prompt, form, how, read).one()
        return turn

    async def _prefilled(self, prompt: Prompt, how: How, sentences: int | None) -> dict[str, Any]:
        """Small models keep to their part better when the answer is read first and the speech is begun."""
        episode, said, lead_in = self.episode, {"answer": self.agent.answer}, self.lead_in
        if episode.case.options and not self.agent.answer:
            with contextlib.suppress(NoReading):
                said = await self._answer(prompt, how)
        elif self.agent.answer and self.confidence:
            said = await self._answer(prompt, how)
        if key := said["answer"]:
            option = episode.case.options.get(key, key)
            lead_in = lead_in.replace("{answer}", key if option == key else f"{key} ({option})")

        def read(reply: Reply, index: int) -> str:
            # Some servers repeat the beginning that they were given, and some do not.
            whole = reply.texts[index].lstrip().startswith(lead_in)
            text = self._read(
                reply if whole else attrs.evolve(reply, texts=lead_in + reply.texts[index]), index
            )
            if not lead_in.endswith('"') and repeats(text.removeprefix(lead_in), self.earlier):
                raise Flawed("it repeated an earlier speech", text)
            return text

        lead_in = "" if "{answer}" in lead_in else lead_in
        question = episode.runtime.asker.question(prompt, read, how, prefill=lead_in, sentences=sentences)
        return said | {"text": await question.one()}

    async def _answer(self, prompt: Prompt, how: How) -> dict[str, Any]:
        labels, step = list(self.episode.case.options), f"answer {self.round}"
        question = self.episode.runtime.asker.probe(prompt, labels, {**how, "step": step}, "My answer:")
        odds = await question.one()
        best, temperature = max(odds.values()), max(how["temperature"], 0.01)
        weights = [(odds[label] / best) ** (1 / temperature) for label in labels]
        answer = self.agent.answer or self.episode.rng(self.agent.name, step).choices(labels, weights)[0]
        return {"answer": answer, "confidence": odds[answer] / sum(odds.values())}
