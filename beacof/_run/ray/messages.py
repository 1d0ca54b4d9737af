"""What the driver and a worker tell each other."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from beacof._calls.recorder import EpisodeKey, StoredCall
from beacof._errors import StopRun
from beacof._plan.functions import Functions
from beacof._plan.plan import Plan
from beacof._scenario.golds import GoldTally
from beacof._scenario.records import Record
from beacof._scenario.scenario import Scenario


class Kit(NamedTuple):
    """What a worker needs before its first episode."""

    scenario: Scenario[Any]
    plan: Plan
    functions: Functions
    arms: Mapping[str, Any]
    golds: GoldTally
    models: Sequence[str]
    narrate: bool
    """Whether anyone is shown each turn."""


class Hello(NamedTuple):
    life: int
    """Changes when Ray restarts the worker."""
    episodes_at_once: int
    calls_at_once: int


class Lease(NamedTuple):
    """More episodes, and what the worker may spend until it ends the lease, within a tenth of a second."""

    attempts: bytes
    calls: int
    cost: float
    stopped: StopRun | None


class LeaseEnd(NamedTuple):
    calls: float = 0
    cost: float = 0
    """Those two were not used, and go back."""
    in_flight: int = 0
    waiting: bool = False
    most: float = 0
    """What its dearest waiting call could cost, or else its dearest so far."""


class Finished(NamedTuple):
    episode: EpisodeKey
    record: Record


class Told(NamedTuple):
    """A call for the driver to make: to its log, or to a method of its watcher."""

    method: str
    arguments: tuple[Any, ...]
    fields: Mapping[str, Any]


Message = StoredCall | Finished | LeaseEnd | Told | StopRun
