"""Which route a model's name takes."""

import difflib
import os
from collections.abc import Callable, Mapping
from typing import Any, Literal

from beacof._errors import InputError, unknown
from beacof._models.interface import Route
from beacof._models.spec import ModelSpec, Price

Kind = Literal["custom", "synthetic", "local", "direct", "litellm"]
SERVED = ("openai/", "hosted_vllm/", "ollama_chat/")
"""The names that `--api-base` applies to."""


def kind_of(name: str, spec: ModelSpec, functions: Mapping[str, Any]) -> Kind:
    family = name.partition("?")[0].partition("/")[0]
    if name in functions:
        return "custom"
    if family == "synthetic":
        return "synthetic"
    if family == "local":
        return "local"
    return "direct" if spec.api_base and name.startswith(("openai/", "hosted_vllm/")) else "litellm"


def make_route(
    name: str,
    spec: ModelSpec,
    address: str | None,
    functions: Mapping[str, Any],
    status: Callable[[str], None],
) -> Route:
    """A route that is checked but not started. Each route's libraries are imported only if it is used."""
    if spec.api_key_env and not os.environ.get(spec.api_key_env):
        raise InputError(f"The environment variable that api_key_env names for {name} is not set.")
    match kind_of(name, spec, functions):
        case "custom":
            from beacof._models.custom import Custom

            return Custom(name, functions[name])
        case "synthetic":
            from beacof._models.synthetic import Synthetic

            return Synthetic(name)
        case "local":
            from beacof._models.local.engine import Embedded

            return Embedded(name, spec, status)
        case "direct":
            from beacof._models.direct import Direct

            return Direct(name, spec, address or "")
        case "litellm":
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
