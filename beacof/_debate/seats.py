"""Who is in a debate, and whom a message reaches."""

from collections.abc import Iterable, Sequence

from beacof._agents.agent import Agent
from beacof._debate.topology import hearing
from beacof._events.kinds import FLOOR

Addressees = Iterable[Agent | str] | Agent | str
"""Agents, or their names."""


class Seats:
    def __init__(self, names: Sequence[str], topology: str) -> None:
        self.hears = hearing(topology, names) if names else {}
        """For everyone who was ever seated, those that it usually hears."""
        self.removed: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return name in self.hears

    def named(self, given: Addressees) -> list[str]:
        listed = [given] if isinstance(given, Agent | str) else given
        names = [one.name if isinstance(one, Agent) else one for one in listed]
        for name in (name for name in names if name not in self.hears):
            raise ValueError(f"{name!r:.60} has no seat; the agents are {', '.join(self.hears)}")
        return names

    def audience(self, speaker: str, to: Addressees | None = None) -> tuple[str, ...] | None:
        """None for everyone. Those without a seat, such as a judge, hear whatever is not addressed."""
        if speaker in self.removed:
            raise ValueError(f"{speaker} has been removed, and cannot speak")
        present = [name for name in self.hears if name != speaker and name not in self.removed]
        if to is not None:
            return tuple(filter({*self.named(to)}.__contains__, present))
        listeners = [name for name in present if speaker in self.hears[name] or speaker not in self]
        return None if len(listeners) == len(self.hears) - (speaker in self) else (*listeners, FLOOR)
