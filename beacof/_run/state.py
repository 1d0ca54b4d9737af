"""What the parts of a run share while it plays."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from beacof._calls.budget import Budget
from beacof._calls.keys import CallKey, EpisodeKey
from beacof._calls.recorder import StoredCall, StoredEvent
from beacof._errors import StopRun
from beacof._plan.plan import RunOptions
from beacof._scenario.watcher import Watcher
from beacof._store.store import Store


class RunState:
    """It is the run's `CallStore` too. Calls that were stored earlier count against the budget."""

    def __init__(self, store: Store, options: RunOptions, watcher: Watcher, events: Path | None) -> None:
        self.store, self.watcher, self._events = store, watcher, events
        self.sitting = store.get("sittings", 0) + 1
        self.usage, self.replays = store.calls.paid(), store.get("replayed", 0)
        self.budget = Budget(options.max_calls, options.max_cost)
        self.budget.add(-self.usage.calls, -(self.usage.cost or 0.0))

    def add(self, *calls: StoredCall) -> None:
        try:
            self.store.calls.add(calls)
        except StopRun as cause:  # nothing more is paid for that cannot be kept
            self.budget.halt(cause)
            raise
        self.usage = sum((call.usage for call in calls if not call.source), self.usage)
        self.watcher.spent(self.usage)

    def replayed(self) -> None:
        self.replays += 1

    def superseded(self, episode: EpisodeKey, keys: Sequence[CallKey]) -> None:
        self.store.calls.supersede(episode, keys)

    def keep_events(self, episode: EpisodeKey, events: Sequence[StoredEvent]) -> None:
        self.store.events.add(episode, events)

    def log(self, event: str, **fields: Any) -> None:
        if self._events:
            _append(self._events, event, fields)
        if event == "server_unreachable":
            self.watcher.status(f"{fields['server']} is not answering.")
        elif event == "retry" and fields["wait"] >= 5:
            self.watcher.status("{model}: {cause}; trying again in {wait:.0f} s.".format_map(fields))


def _append(path: Path, event: str, fields: dict[str, Any]) -> None:
    import structlog

    processors: list[Any] = [structlog.processors.TimeStamper("iso"), structlog.processors.JSONRenderer()]
    # A full disk is reported by the store, whose writes matter.
    with contextlib.suppress(OSError), path.open("a", encoding="utf-8") as file:
        logger = structlog.wrap_logger(structlog.WriteLogger(file), processors, structlog.BoundLogger)
        logger.info(event, **fields)
