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

    def show(self, message: Message, evaluation: Evaluation | None = None) -> Turn:
        self._latest[message.number] = turn = turn_of(message, evaluation)
        self._handed[id(turn)] = turn, message
        return turn

    def turns(self, messages: Iterable[Message]) -> list[Turn]:
        return [self._latest[message.number] for message in messages]

    def messages(self, turns: Iterable[Turn]) -> list[Message]:
        """A turn that a protocol made or changed may be shown to anyone, and has no place in the log."""
        return [known[1] if (known := self._handed.get(id(turn))) else message_of(turn, -1) for turn in turns]

    def message(self, turn: Turn) -> Message:
        if not (known := self._handed.get(id(turn))):
            raise ValueError("that turn is not in the transcript")
        return known[1]

    def is_latest(self, turn: Turn) -> bool:
        return self._latest[self.message(turn).number] is turn
