"""A model's settings, as `--config` gives them."""

import os
import re
from collections.abc import Collection
from typing import Any
from urllib.parse import urlsplit

import attrs
from attrs.validators import ge, gt, le, optional

from beacof._errors import InputError
from beacof._json import OPTIONAL, encodable

_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|([A-Za-z_]\w*))")
_SECRET_NAME = re.compile(r"auth|api.?key|[-_]key$|(?<!max_)token$|secret|password|cookie", re.IGNORECASE)
_OURS = ("model", "messages", "stream", "n", "max_tokens", "max_completion_tokens")
_SECRET = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
LOCAL = "HuggingFaceTB/SmolLM3-3B"
"""What `local` stands for in a new run."""
OPERATIONAL = (
    "api_base",
    "api_key_env",
    "api_version",
    "headers",
    "concurrency",
    "requests_per_minute",
    "tokens_per_minute",
)
"""Settings that change how a model is reached, not what it says."""


@attrs.frozen(kw_only=True)
class Price:
    """Per million tokens."""

    input: float = attrs.field(validator=ge(0))
    output: float = attrs.field(validator=ge(0))
    cache_read: float | None = attrs.field(default=None, validator=optional(ge(0)))
    cache_write: float | None = attrs.field(default=None, validator=optional(ge(0)))
    """Of the input tokens that are read from a provider's cache, and written to it. By default as `input`."""

    def of(self, prompt_tokens: int, completion_tokens: int, read: int = 0, written: int = 0) -> float:
        """Those that were `read` and `written` are among the prompt's."""
        reading, writing = (
            self.input if rate is None else rate for rate in (self.cache_read, self.cache_write)
        )
        prompt = (prompt_tokens - read - written) * self.input + read * reading + written * writing
        return (prompt + completion_tokens * self.output) / 1e6


@attrs.frozen(kw_only=True)
class ModelSpec:
    api_base: tuple[str, ...] = ()
    api_key_env: str | None = None
    temperature: float | None = attrs.field(default=None, validator=optional([ge(0), le(2)]))
    top_p: float | None = attrs.field(default=None, validator=optional([gt(0), le(1)]))
    max_tokens: int | None = attrs.field(default=None, validator=optional(gt(0)))
    context: int = attrs.field(default=8192, validator=ge(256))
    concurrency: int | None = attrs.field(default=None, validator=optional(gt(0)))
    requests_per_minute: float | None = attrs.field(default=None, validator=optional(gt(0)))
    tokens_per_minute: float | None = attrs.field(default=None, validator=optional(gt(0)))
    price: Price | None = None
    small: bool | None = None
    """Whether it is probed, and has its speeches begun and kept short. By default the embedded models are."""
    family: str | None = None
    size: float | None = attrs.field(default=None, validator=optional(gt(0)))
    thinking: bool | None = None
    reasoning_effort: str | None = attrs.field(default=None, metadata=OPTIONAL)
    api_version: str | None = attrs.field(default=None, metadata=OPTIONAL)
    extra_body: dict[str, Any] = attrs.field(factory=dict, hash=False, metadata=OPTIONAL)
    headers: dict[str, str] = attrs.field(factory=dict, hash=False, metadata=OPTIONAL)
    """As they were written. `${NAME}` stands for a variable of the environment."""

    def __attrs_post_init__(self) -> None:
        if self.thinking and self.small:
            raise ValueError("a small model has no room to think, so leave out small or thinking")
        if self.thinking is False and self.reasoning_effort not in (None, "none"):
            raise ValueError("thinking = false contradicts reasoning_effort, so leave one out")
        for name in self.extra_body:
            if name in _OURS or _SECRET_NAME.fullmatch(name):
                raise ValueError(f"extra_body may not set {name}; see max_tokens, api_key_env and headers")
        for name, value in self.headers.items():
            if not re.fullmatch(r"[\w-]+", name, re.ASCII):
                raise ValueError(f"{name!r:.60} is not a header's name")
            if _SECRET_NAME.search(name) and not _VARIABLE.search(value):
                raise ValueError(
                    f"settings are stored with the run, so the header {name} takes its secret from the "
                    'environment, as in "${MY_KEY}"'
                )

    @property
    def secrets(self) -> list[str]:
        """Internal: the variables that it names."""
        found = (one for value in self.headers.values() for one in _VARIABLE.findall(value))
        return [*filter(None, [self.api_key_env]), *map("".join, found)]

    def sent_headers(self) -> dict[str, str]:
        """Internal."""

        def value_of(found: re.Match[str]) -> str:
            if not (value := os.environ.get(name := found[1] or found[2], "").strip()):
                raise InputError(f"The environment variable {name}, which a header names, is not set.")
            return value

        sent = {name: _VARIABLE.sub(value_of, value) for name, value in self.headers.items()}
        for name in (name for name, value in sent.items() if not (value.isascii() and value.isprintable())):
            raise InputError(f"The header {name} has a line break or another stray character.")
        return sent


def address_problem(url: str) -> str | None:
    """Why a server address cannot be used. Addresses are stored, so they may hold no secret."""
    try:
        parts = urlsplit(url)
        parts.port  # noqa: B018  (raises for a bad port)
    except ValueError:
        return "is not a valid URL"
    if parts.username or parts.password or parts.query:
        return "may not hold credentials or a query; put the key in the environment"
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return "must start with http:// or https://, as in http://localhost:8000/v1"
    return None


def keys(variables: Collection[str]) -> list[str]:
    """Whatever in the environment may be a key, longest first so that none is hidden only in part."""
    found = (
        value.strip()
        for name, value in os.environ.items()
        if name in variables or name.endswith("API_KEY") or (len(value) >= 8 and _SECRET.search(name))
    )
    return sorted(filter(None, found), key=len, reverse=True)


def redact(text: str, variables: Collection[str] = (), longest: int = 400) -> str:
    """A provider's message, shortened, without any key that it may echo, such as those in `variables`."""
    for key in keys(variables):
        # A placeholder such as "x" must not eat the words around it.
        text = re.sub(re.escape(key) if len(key) >= 8 else rf"(?<!\w){re.escape(key)}(?!\w)", "[key]", text)
    return encodable(" ".join(text.split())[:longest])
