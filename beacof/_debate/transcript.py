"""A debate's messages as the turns that protocols are handed, and the way back."""

from collections.abc import Iterable

from beacof._events.evaluation import Evaluation
from beacof._events.kinds import Message
from beacof._events.log import EventLog
from beacof._scenario.projection import message_of, turn_of, turns_of
from beacof._scenario.records import Turn


class Transcript:
    """A turn is known by its identity, since two can be equal."""

    def __init__(self, log: EventLog) -> None:
        self._latest = turns_of(log)
        self._handed = {id(turn := self._latest[one.number]): (turn, one) for one in log.of(Message)}

    def show(self, message: Message, evaluation: Evaluation | None = None, observer: str = "") -> Turn:
        """With this evaluation, beside any that it has."""
        found = {}
        if before := self._latest.get(message.number):
            found = before.evaluations | ({"": before.evaluation} if before.evaluation else {})
        self._latest[message.number] = turn = turn_of(
            message, found | ({observer: evaluation} if evaluation else {})
        )
        self._handed[id(turn)] = turn, message
        return turn

    def turns(self, messages: Iterable[Message]) -> list[Turn]:
        return [self._latest[message.number] for message in messages]

    def messages(self, turns: Iterable[Turn]) -> list[Message]:
        """A turn that a protocol made or changed has no place in the log, and reaches whom it says."""
        return [known[1] if (known := self._handed.get(id(turn))) else message_of(turn, -1) for turn in turns]

    def message(self, turn: Turn) -> Message:
        if not (known := self._handed.get(id(turn))):
            raise ValueError("that turn is not in the transcript")
        return known[1]

    def is_evaluated(self, turn: Turn) -> bool:
        """Whether that has happened since the turn was handed out."""
        return self._latest[self.message(turn).number].evaluation is not turn.evaluation
