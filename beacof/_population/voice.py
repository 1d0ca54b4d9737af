"""Asking one person's model for a speech, a choice or a judgement."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar

import attrs

from beacof._calls.asker import Asker, Fields, How
from beacof._calls.fields import Field
from beacof._calls.question import Prompt
from beacof._calls.speech_field import filled_speech, speech_field
from beacof._calls.text import read_speech
from beacof._debate.speech import can_be_probed
from beacof._models.interface import Reply
from beacof._population.people import Person
from beacof._scenario.episode import Episode
from beacof._seeds import generator

T = TypeVar("T")
U = TypeVar("U")
_TOKENS_A_SENTENCE = 80


class Voice:
    """Each method fixes its prompt and its step when it is called, and not when it is awaited."""

    def __init__(
        self,
        episode: Episode[Any],
        asker: Asker,
        person: Person,
        other: str,
        heard: Sequence[str],
        cue: Mapping[str, Any],
    ) -> None:
        spec, self._asker, self._other = episode.spec(person.model), asker, other
        self._secret, self._thinks = bool(person.persona or person.memory), bool(spec.thinking)
        self._small, self._words = bool(spec.small), episode.settings.words
        temperature = episode.settings.temperature if spec.temperature is None else spec.temperature
        self._how = How(model=person.model, seat=person.name, temperature=temperature, cue=cue)
        memory = "\n- ".join(["You remember:", *person.memory]) if person.memory else ""
        parts = (episode.case.text, f"You are {person.name}. {person.persona}".strip(), memory)
        self._prompt = Prompt("", "\n\n".join(filter(None, parts)), heard, keep=min(1, len(heard)))

    def _asking(self, instruction: str) -> Prompt:
        return attrs.evolve(self._prompt, instruction=instruction)

    def say(self, instruction: str, lead_in: str) -> Awaitable[str]:
        length = "one sentence of at most 25 words" if self._small else f"at most {self._words} words"
        lead_in = lead_in if self._small else ""

        def read(reply: Reply, index: int) -> str:
            text = reply.texts[index]  # some servers repeat the beginning that they were given
            text = text if text.lstrip().startswith(lead_in) else lead_in + text
            return read_speech(text, self._how["seat"], [self._other], index in reply.cut)

        how: How = {
            **self._how,
            "step": "say",
            "max_tokens": _TOKENS_A_SENTENCE if self._small else 3 * self._words,
        }
        prompt = self._asking(f"{instruction} Write {length}.")
        if self._secret and (self._thinks or not lead_in):

            def read_field(reply: Reply, index: int) -> str:
                words = filled_speech(reply.texts[index], index in reply.cut)
                return read_speech(words, self._how["seat"], [self._other])

            how["max_tokens"] += 20
            how["cue"] = {**how["cue"], "words": self._words}
            form = {"speech": speech_field(300 if self._small else None)}
            return self._asker.structured(prompt, form, how, read_field).one()
        more = {"prefill": lead_in, "sentences": 1} if self._small else {}
        return self._asker.question(prompt, read, how, **more).one()

    def ask(self, instruction: str, fields: Fields) -> Awaitable[dict[str, Any]]:
        return self._asker.structured(self._asking(instruction), fields, {**self._how, "step": "ask"}).one()

    def choose(self, instruction: str, options: Sequence[str]) -> Awaitable[str]:
        how: How = {**self._how, "step": "choose", "max_tokens": 60}
        if not (self._small and can_be_probed(options)):
            asked = self._asker.structured(self._asking(instruction), {"answer": Field.choice(options)}, how)
            return _then(asked.one(), lambda said: str(said["answer"]))
        prompt = self._asking(f"{instruction} Answer {' or '.join(options)}.")
        question = self._asker.probe(prompt, options, how, "My answer:")

        def drawn(odds: Mapping[str, float]) -> str:
            best, power = max(odds.values()), 1 / max(how["temperature"], 0.01)
            rng = generator(self._asker.seed, question.call.seat, question.call.step)
            return rng.choices(options, [(odds[option] / best) ** power for option in options])[0]

        return _then(question.one(), drawn)

    def chance(self, question: str) -> Awaitable[float]:
        how: How = {**self._how, "step": "judge", "temperature": 0, "max_tokens": 60}
        if self._small:
            probed = self._asker.probe(self._asking(f"{question} Answer yes or no."), ("yes", "no"), how)
            return _then(probed.one(), lambda odds: odds["yes"] / sum(odds.values()))
        fields = {"answer": Field.choice(["yes", "no"]), "confidence": Field.number(0.5, 1)}
        prompt = self._asking(f"{question} Give the likelier answer, and the chance that it is right.")
        asked = self._asker.structured(prompt, fields, how)
        return _then(asked.one(), lambda said: float(abs((said["answer"] == "no") - said["confidence"])))


async def _then(work: Awaitable[T], read: Callable[[T], U]) -> U:
    return read(await work)
