"""Checking one conversation's messages against its task and each speaker's own tool results."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import attrs

from beacof._events.evaluation import Claim, Evaluation
from beacof._events.kinds import Message
from beacof._evidence.claims import claims_in, measured, weigh
from beacof._evidence.evaluator import Evaluator
from beacof._evidence.excerpt import terms
from beacof._evidence.exhibit import TRUTHFUL, Exhibit
from beacof._evidence.meta import MetaAgent
from beacof._evidence.quotations import is_quoted_from
from beacof._evidence.sources import Sources
from beacof._review.index import Index, passages_of
from beacof._scenario.projection import turn_of
from beacof._scenario.records import Turn

DIMENSIONS = {"truth": TRUTHFUL}
"""An agent that only plans or asks has said nothing false, so how much it grounds is not scored."""
_ROOM, _ROOM_IF_SMALL = 8000, 1600  # characters of the task, and as many of tool results, in one prompt
_PASSAGES = 3  # for each sentence, where the sources are too long to show whole
_CANDIDATES = 2


class Heard(NamedTuple):
    """An earlier sentence of the conversation."""

    speaker: str
    sentence: str


class Batch(NamedTuple):
    sentences: list[str]
    sources: Sources


@attrs.frozen
class Check:
    """All that checking a message needs, fixed when it was said. A user's evaluator is handed one."""

    message: Message
    _batches: list[Batch]
    _echoes: Mapping[str, list[Heard]]
    """For each sentence, the earlier ones that it may repeat, the earliest first."""
    dimensions: Mapping[str, str] = DIMENSIONS

    def sources(self, turn: Turn) -> Sources:
        return Sources("\n".join(dict.fromkeys(batch.sources.text for batch in self._batches)))

    async def run(self, evaluator: Evaluator, meta: MetaAgent) -> Evaluation | None:
        """None if the Meta-Agent gave nothing usable."""
        step = f"evaluate {self.message.number}"

        async def evaluate(batch: Batch, step: str) -> Evaluation | None:
            message = attrs.evolve(self.message, text="\n".join(batch.sentences))
            exhibit = Exhibit(
                message,
                batch.sources,
                DIMENSIONS,
                step,
                batch.sources.text,
                shows_sources=True,
                only=batch.sentences,
            )
            part = Check(message, [batch], {})
            return await evaluator.evaluate(exhibit, meta, (turn_of(message), part))

        async def traced(number: int, claim: Claim) -> Claim:
            """Passing a claim on is not inventing it, unless its speaker said it first."""
            for place, heard in enumerate(
                self._echoes[claim.sentence] if claim.verdict == "unsupported" else ()
            ):
                if not _same(claim.sentence, heard.sentence):
                    found = await evaluate(
                        Batch([claim.sentence], Sources(heard.sentence)), f"{step}.{number}.{place}"
                    )
                    if found is None:
                        raise _Unchecked
                    if found.unsupported:
                        continue
                falsehood = claim.falsehood if heard.speaker == self.message.author else 0.0
                return attrs.evolve(claim, support=0.0, falsehood=falsehood, repeats=tuple(heard))
            return claim

        gather, batches = meta.asker.gather, enumerate(self._batches, 1)
        found = await gather(*(evaluate(batch, f"{step}/{number}") for number, batch in batches))
        if len(usable := [one for one in found if one]) < len(found):
            return None
        claims = [claim for one in usable for claim in one.claims or _refuted(one, self._echoes)]
        try:
            claims = await gather(*(traced(number, claim) for number, claim in enumerate(claims, 1)))
        except _Unchecked:
            return None
        if usable and not any(one.claims for one in usable) and not any(claim.repeats for claim in claims):
            # A user's evaluator: its own scores stand, and those of the worst part speak for the whole.
            worst = min(usable, key=lambda one: one.scores.get("truth", math.inf))
            return attrs.evolve(worst, unsupported=tuple(part for one in usable for part in one.unsupported))
        return weigh(claims, measured(claims, DIMENSIONS), DIMENSIONS)


class _Unchecked(Exception):
    """It could not be settled whether a claim was passed on, so nobody may be blamed for it."""


def _same(sentence: str, earlier: str) -> bool:
    return is_quoted_from(sentence, earlier) and is_quoted_from(earlier, sentence)


def _refuted(evaluation: Evaluation, said: Mapping[str, object]) -> list[Claim]:
    """A user's evaluator names only these."""
    return [
        Claim(one, 0.0, 1.0)
        for one in said
        if any(part in one or one in part for part in evaluation.unsupported)
    ]


class Thread:
    """What has been said and found in a conversation so far."""

    def __init__(self, small: bool) -> None:
        self._room = _ROOM_IF_SMALL if small else _ROOM
        self._task, self._said, self._speakers = Index(), Index(), list[str]()
        self._found: dict[str, Index] = defaultdict(Index)
        self._seen: set[tuple[str | None, bytes]] = set()

    def add(self, text: str, speaker: str | None = None) -> None:
        """A tool's result for one speaker, or without one, a part of the task. A repeat adds nothing."""
        if (key := (speaker, hashlib.sha256(text.encode()).digest())) not in self._seen:
            self._seen.add(key)
            (self._task if speaker is None else self._found[speaker]).add(passages_of(text))

    def say(self, message: Message) -> Check:
        said = claims_in(message.text)
        echoes = {sentence: [*self._echoes(sentence)] for sentence in said}
        new = [one for one in echoes if not any(_same(one, heard.sentence) for heard in echoes[one])]
        self._said.add(new)
        self._speakers += [message.author] * len(new)
        return Check(message, [*self._batches(said, message.author)], echoes)

    def _echoes(self, sentence: str) -> Iterator[Heard]:
        own = terms(sentence)
        for place in sorted(self._said.nearest(sentence, _CANDIDATES)):
            earlier = self._said.passages[place]
            if len(own & terms(earlier)) >= min(2, len(own)):
                yield Heard(self._speakers[place], earlier)

    def _batches(self, said: Sequence[str], speaker: str) -> Iterator[Batch]:
        """As many sentences at a time as there is room for the passages that they need."""
        indexes = self._task, self._found[speaker]
        batch: list[str] = []
        chosen: list[set[int]] = [set(), set()]
        for sentence in said:
            wanted = [self._relevant(index, sentence) for index in indexes]
            grown = [old | new for old, new in zip(chosen, wanted, strict=True)]
            if batch and any(map(self._overflows, indexes, grown)):
                yield Batch(batch, self._sources(speaker, chosen))
                batch, grown = [], wanted
            batch, chosen = [*batch, sentence], grown
        if batch:
            yield Batch(batch, self._sources(speaker, chosen))

    def _relevant(self, index: Index, sentence: str) -> set[int]:
        """A long text's opening stands in where nothing matches, so that there is always a record."""
        if index.size <= self._room:
            return {*range(len(index.passages))}
        return {*index.nearest(sentence, _PASSAGES)} or {0}

    def _overflows(self, index: Index, places: set[int]) -> bool:
        return sum(len(index.passages[place]) for place in places) > self._room

    def _sources(self, speaker: str, chosen: Sequence[set[int]]) -> Sources:
        indexes = self._task, self._found[speaker]
        passages = (
            index.passages[n] for index, places in zip(indexes, chosen, strict=True) for n in sorted(places)
        )
        return Sources("\n".join(passages))
