"""A model, and the route that its name takes."""

import difflib
import os
from collections.abc import Callable, Sequence
from typing import Literal

import attrs

from beacof._errors import InputError, unknown
from beacof._functions import Named
from beacof._models.interface import Reply, Route
from beacof._models.spec import ModelSpec, Price

Kind = Literal["custom", "synthetic", "local", "direct", "litellm"]
SERVED = ("openai/", "hosted_vllm/", "ollama_chat/")
"""The names that `--api-base` applies to."""
_REASONING_ROOM = 1024  # tokens; a served model may think before it answers


@attrs.frozen
class Model:
    name: str
    kind: Kind
    spec: ModelSpec
    price: Price | None
    routes: Sequence[tuple[str, Route]]
    """One for each replica, after its server's address."""

    @property
    def concurrency(self) -> int:
        """The embedded models share the cores, so they take turns."""
        return 1 if self.kind == "local" else self.spec.concurrency or 1

    def token_limit(self, needed: int, room: int) -> int:
        return self.spec.max_tokens or room * (needed if self.kind == "local" else needed + _REASONING_ROOM)

    def cost(self, reply: Reply) -> float | None:
        return round(self.price.of(reply.prompt_tokens, reply.completion_tokens), 12) if self.price else None


def kind_of(name: str, spec: ModelSpec) -> Kind:
    family = name.partition("?")[0].partition("/")[0]
    if isinstance(name, Named):
        return "custom"
    if family == "synthetic":
        return "synthetic"
    if family == "local":
        return "local"
    return "direct" if spec.api_base and name.startswith(("openai/", "hosted_vllm/")) else "litellm"


def make_route(name: str, spec: ModelSpec, address: str | None, status: Callable[[str], None]) -> Route:
    """A route that is checked but not started. Each route's libraries are imported only if it is used."""
    if spec.api_key_env and not os.environ.get(spec.api_key_env):
        raise InputError(f"The environment variable that api_key_env names for {name} is not set.")
    match kind_of(name, spec):
        case "custom" if isinstance(name, Named):
            from beacof._models.custom import Custom

            return Custom(name, name.function)
        case "synthetic":
            from beacof._models.synthetic import Synthetic

            return Synthetic(name)
        case "local":
            from beacof._models.local.engine import Embedded

            return Embedded(name, spec, status)
        case "direct":
            from beacof._models.direct import Direct

            return Direct(name, spec, address or "")
        case _:
            from beacof._models.provider import Provider

            family = name.partition("?")[0].partition("/")[0]
            if difflib.get_close_matches(family, ["local", "synthetic"], cutoff=0.75):
                raise unknown("model", family, ["local", "synthetic"])
            if name.startswith("hosted_vllm/") and "HOSTED_VLLM_API_BASE" not in os.environ:
                raise InputError(f"{name} needs its server: add --api-base http://HOST:8000/v1.")
            return Provider(name, spec, address)


def price_of(name: str, spec: ModelSpec, kind: Kind) -> Price | None:
    if spec.price or kind != "litellm":
        return spec.price
    from beacof._models.provider import listed_price

    return listed_price(name)
