"""What a run tells whoever is watching it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from beacof._calls.usage import Usage
from beacof._events.kinds import Event
from beacof._events.mechanism import Start
from beacof._scenario.case import Case
from beacof._scenario.encounters import EncounterRecord
from beacof._scenario.records import Record


class Watcher:
    """Ignores everything; a view overrides what it shows."""

    def started(
        self, scenario: str, folder: Path | None, cases: Sequence[Case], models: Sequence[str]
    ) -> None:
        pass

    def status(self, message: str) -> None:
        """Something slow or surprising is going on, such as a download."""

    def person_seated(self) -> None:
        """Someone at the terminal takes part, so nothing may be shown there that their seat has not heard."""

    def stage(self, title: str, episodes: int) -> None:
        pass

    def spent(self, usage: Usage) -> None:
        """The run's usage so far."""

    def happened(self, event: Event) -> None:
        """In a debate: a message, its evidence or an update of beliefs."""

    def met(self, meeting: EncounterRecord, start: Start) -> None:
        """Two people of a small population did."""

    def round_ended(
        self, arm: str, repeat: int, round: int, rounds: int, measures: Mapping[str, float]
    ) -> None:
        """In a population."""

    def finished(self, record: Record | None, case: Case) -> None:
        """An episode ended. Without a record, it was already done before this attempt."""
