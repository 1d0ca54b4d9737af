"""A model, and the route that its name takes."""

import difflib
import os
from collections.abc import Callable, Collection, Sequence

import attrs

from beacof._data.answers import Answers
from beacof._errors import InputError, unknown
from beacof._functions import Named
from beacof._models.absent import NONE, Absent
from beacof._models.caching import Rehearsed
from beacof._models.custom import Custom
from beacof._models.human import HUMAN, Human
from beacof._models.interface import Kind, Reply, Route, cost_of
from beacof._models.provider import Provider
from beacof._models.recorded import PREFIX, Recorded
from beacof._models.room import Room
from beacof._models.served import Served
from beacof._models.spec import ModelSpec, Price
from beacof._models.synthetic import Synthetic

SERVED = ("openai/", "hosted_vllm/", "ollama_chat/")
"""The names that `--api-base` applies to."""


@attrs.frozen
class Model:
    name: str
    kind: Kind
    spec: ModelSpec
    price: Price | None
    routes: Sequence[tuple[str, Route]]
    """One for each replica, after its server's address."""
    room: Room
    calls_tools: bool = False
    """Whether it is at a server or a provider, which may have a way of its own to call tools."""
    stands_in: bool = False
    """Whether this is a rehearsal, in which no tool is really called."""

    @property
    def concurrency(self) -> int:
        """The embedded models share the cores, so they take turns. So does a person."""
        return 1 if self.kind in ("local", "human") else self.spec.concurrency or 1

    def cost(self, reply: Reply) -> float | None:
        return cost_of(reply, self.price) if self.price else None


def make_model(
    name: str,
    spec: ModelSpec,
    status: Callable[[str], None],
    rehearsal: bool,
    answers: Answers | None,
    first_limit: int | None,
    capped: bool,
    temperatures: Collection[float] = (),
) -> Model:
    """A model whose routes are checked but not started. In a rehearsal a stand-in answers for it.

    `temperatures` are those that the user has set for the run.
    """
    if name.startswith(PREFIX) and not callable(name):
        room = Room(spec, first_limit, False)
        return Model(name, "recorded", spec, Recorded.price, [(PREFIX, Recorded(name, answers))], room)
    if spec.api_key_env and not os.environ.get(spec.api_key_env):
        raise InputError(f"The environment variable that api_key_env names for {name} is not set.")
    spec.sent_headers()
    routes = []
    for address in spec.api_base or [None]:
        route = _route(name, spec, address, status)
        answering = Synthetic(name, wordy=True, one_sample=route.one_sample) if rehearsal else route
        if isinstance(route, Served):
            route.insist_on(temperatures)
            answering = Rehearsed(answering, route.cache) if rehearsal and route.cache else answering
        routes.append((address or _prefix(name), answering))
    reasons = spec.reasoning_effort != "none" if spec.reasoning_effort else spec.thinking
    if reasons is None:  # room is reserved against a cap, so none is given there on a guess
        reasons = bool(route.reasons) if capped or spec.tokens_per_minute else route.reasons
    room = Room(spec, first_limit, reasons)
    return Model(
        str(name), route.kind, spec, spec.price or route.price, routes, room, is_served(name), rehearsal
    )


def is_served(name: str) -> bool:
    return not callable(name) and _prefix(name) not in ("local", "synthetic", "recorded", NONE, HUMAN)


def _prefix(name: str) -> str:
    return name.partition("?")[0].partition("/")[0]


def _route(name: str, spec: ModelSpec, address: str | None, status: Callable[[str], None]) -> Route:
    """A route's libraries are imported only if it is used."""
    if isinstance(name, Named):
        return Custom(name)
    if name == HUMAN:
        return Human()
    if name == NONE:
        return Absent()
    if (prefix := _prefix(name)) == "synthetic":
        return Synthetic(name)
    if prefix == "local":
        from beacof._models.local.engine import Embedded

        return Embedded(name, spec, status)
    if address and name.startswith(("openai/", "hosted_vllm/")):
        from beacof._models.direct import Direct

        return Direct(name, spec, address)
    if name.startswith("ollama_chat/"):
        from beacof._models.ollama import Ollama

        return Ollama(name, spec, address)
    if prefix == "recorded":
        raise InputError("Name a recorded model by its column in --answers: recorded/COLUMN.")
    if difflib.get_close_matches(prefix, own := ["local", "synthetic", "recorded", HUMAN], cutoff=0.75):
        raise unknown("model", prefix, own)
    if name.startswith("hosted_vllm/") and "HOSTED_VLLM_API_BASE" not in os.environ:
        raise InputError(f"{name} needs its server: add --api-base http://HOST:8000/v1.")
    return Provider(name, spec, address)
