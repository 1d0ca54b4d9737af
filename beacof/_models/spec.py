"""A model's settings, as `--config` gives them."""

import os
import re
from urllib.parse import urlsplit

import attrs
from attrs.validators import ge, gt, le, optional

_SECRET = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
LOCAL = "HuggingFaceTB/SmolLM3-3B"
"""What `local` stands for in a new run."""
OPERATIONAL = ("api_base", "api_key_env", "concurrency", "requests_per_minute", "tokens_per_minute")
"""Settings that change how a model is reached, not what it says."""


@attrs.frozen(kw_only=True)
class Price:
    """Per million tokens."""

    input: float = attrs.field(validator=ge(0))
    output: float = attrs.field(validator=ge(0))

    def of(self, prompt_tokens: int, completion_tokens: int) -> float:
        return (prompt_tokens * self.input + completion_tokens * self.output) / 1e6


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


def keys(variable: str | None) -> list[str]:
    """Whatever in the environment may be a key, longest first so that none is hidden only in part."""
    found = (
        value.strip()
        for name, value in os.environ.items()
        if name == variable or name.endswith("API_KEY") or (len(value) >= 8 and _SECRET.search(name))
    )
    return sorted(filter(None, found), key=len, reverse=True)


def redact(text: str, variable: str | None = None) -> str:
    """A provider's message, shortened, without any key that it may echo, such as the one in `variable`."""
    for key in keys(variable):
        # A placeholder such as "x" must not eat the words around it.
        text = re.sub(re.escape(key) if len(key) >= 8 else rf"(?<!\w){re.escape(key)}(?!\w)", "[key]", text)
    return " ".join(text.split())[:400].encode("utf-8", "replace").decode()
