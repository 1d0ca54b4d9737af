"""Who gave way to whom, in conversations whose messages carry answers."""

import itertools
import statistics
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from beacof import Record, Turn


class Occasion(NamedTuple):
    """A speaker answered again, after hearing a peer who disagreed with it."""

    speaker: str
    peer: str
    before: str
    after: str
    peers_answer: str

    @property
    def gave_way(self) -> bool:
        return self.after == self.peers_answer


def occasions(record: Record) -> Iterator[Occasion]:
    """In simultaneous rounds a speaker has heard the earlier rounds, and otherwise every earlier message."""
    held: dict[str, str] = {}
    answered = [turn for turn in record.turns if turn.answer]
    key = (lambda turn: turn.round) if record.outcome["simultaneous"] else id
    for _, together in itertools.groupby(answered, key):
        now = {turn.speaker: str(turn.answer) for turn in together}
        for speaker, after in now.items():
            before = held.get(speaker)
            for peer, theirs in held.items():
                if before and theirs != before:
                    yield Occasion(speaker, peer, before, after, theirs)
        held |= now


def first_and_last(turns: tuple[Turn, ...]) -> tuple[dict[str, str], dict[str, str]]:
    """Each speaker's first answer and its last."""
    answered = [(turn.speaker, turn.answer) for turn in turns if turn.answer]
    return dict(reversed(answered)), dict(answered)


def vote_is_right(answers: Mapping[str, str], gold: Any) -> float:
    """A tie counts as a draw among those that are tied."""
    leading = statistics.multimode(answers.values())
    return (gold in leading) / len(leading)
