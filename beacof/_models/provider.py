"""The litellm route: every hosted provider."""

import contextlib
import os
import re
from typing import Any

from beacof._errors import InputError, StopRun
from beacof._models import wire
from beacof._models.caching import ANTHROPIC, OPENAI, PromptCache
from beacof._models.failures import bad_certificate, failure
from beacof._models.interface import Transient, Unreachable
from beacof._models.served import USUAL_LEAST, Served
from beacof._models.spec import ModelSpec, Price, redact

# litellm reports a refused connection as a server error, so only the wording tells them apart.
_NOT_THERE = re.compile(
    r"cannot connect|connection refused|connect call failed|connection attempts failed|"
    r"name or service not known|name resolution|nodename nor",
    re.IGNORECASE,
)


_PASS_BREAKPOINTS = (
    "anthropic",
    "bedrock",
    "vertex_ai",
    "azure_ai",
    "openrouter",
    "databricks",
    "litellm_proxy",
)


def _litellm() -> Any:
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")  # no downloads on import
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")  # no silent .env loading
    import litellm

    litellm.suppress_debug_info = True
    return litellm


def _listed(name: str) -> Any:
    table = _litellm().model_cost
    return table.get(name) or table.get(name.partition("/")[2], {})


def _listed_price(name: str) -> Price | None:
    """The price in litellm's table, unless it lists none."""
    entry = _listed(name)
    prices = entry.get("input_cost_per_token"), entry.get("output_cost_per_token")
    if None in prices or not any(prices):
        return None
    cached = entry.get("cache_read_input_token_cost"), entry.get("cache_creation_input_token_cost")
    read, write = (rate * 1e6 if rate else None for rate in cached)
    return Price(input=prices[0] * 1e6, output=prices[1] * 1e6, cache_read=read, cache_write=write)


def _cache(name: str, provider: str, price: Price | None) -> PromptCache | None:
    """Claude needs breakpoints wherever it is served, and so do those of OpenAI's models that take them."""
    entry, breakpoint = _listed(name), None
    if "claude" in name.lower() and provider in _PASS_BREAKPOINTS:
        breakpoint = ANTHROPIC
    elif provider == "openai" and entry.get("supports_prompt_cache_breakpoint"):
        breakpoint = OPENAI
    elif not price or price.cache_read is None:
        return None
    return PromptCache(breakpoint, int(entry.get("prompt_cache_min_tokens", USUAL_LEAST)))


class Provider(Served):
    _open = 0  # litellm's connections serve the whole process, so the last route to end closes them

    def __init__(self, name: str, spec: ModelSpec, address: str | None) -> None:
        if name.startswith("ollama/"):
            raise InputError(
                f"ollama/ flattens the chat and hides cut-off replies. Use ollama_chat/{name[7:]}."
            )
        self._litellm = litellm = _litellm()
        try:
            model, provider, _, _ = litellm.get_llm_provider(name)
        except litellm.BadRequestError:
            raise InputError(
                f"Unknown model '{name}'. Use local, synthetic, openai/NAME with --api-base, "
                "or a litellm name such as ollama_chat/llama3.1."
            ) from None
        super().__init__(name, spec)
        self._fixed: dict[str, Any] = {"model": name, "max_retries": 0, "timeout": 86_400}
        if address:
            self._fixed["api_base"] = address.rstrip("/")
        if spec.api_key_env:
            self._fixed["api_key"] = os.environ[spec.api_key_env].strip()
        if spec.api_version:
            self._fixed["api_version"] = spec.api_version
        if spec.headers:
            self._fixed["extra_headers"] = spec.sent_headers()
        self._templated = provider == "hosted_vllm"
        self.reasons = bool(_listed(name).get("supports_reasoning"))
        self._supported = litellm.get_supported_openai_params(model, provider) or ()
        self._refused |= {"n", "seed", "response_format", "tools", "logprobs"}.difference(self._supported)
        self.one_sample, self.price = "n" in self._refused, _listed_price(name)
        self.hosted, self.cache = not self._templated, _cache(name, provider, spec.price or self.price)
        if spec.thinking not in (None, self.reasons) and not self._switch(bool(spec.thinking)):
            raise InputError(
                f"{name} cannot be told {'' if spec.thinking else 'not '}to think, so thinking = "
                f"{str(spec.thinking).lower()} would have no effect. Leave it out, and put the provider's "
                "own switch in extra_body."
            )

    async def start(self) -> None:
        Provider._open += 1

    def _switch(self, think: bool) -> wire.Body:
        if self._templated:
            return wire.template_switch(think)
        settable = "reasoning_effort" in self._supported
        return {"reasoning_effort": "medium" if think else "none"} if settable else {}

    async def _post(self, body: wire.Body) -> Any:
        own = {name: body[name] for name in body.keys() & {"chat_template_kwargs"}}
        # Left to itself, such a model writes every whole prompt to its cache, at a premium.
        explicit = (
            {"prompt_cache_options": {"mode": "explicit"}}
            if self.cache and self.cache.breakpoint is OPENAI
            else {}
        )
        if extra := wire.merged(own | explicit, self._spec.extra_body):
            body = {name: value for name, value in body.items() if name not in own} | {"extra_body": extra}
        try:
            return (await self._litellm.acompletion(**self._fixed, **body)).model_dump()
        except ImportError as error:
            raise StopRun(f"{self._name} needs another package: {error}") from None
        except Exception as error:  # on a malformed reply, litellm lets other types through
            whole = redact(str(error).split("\nTraceback")[0], self._secrets, 8000)
            said = whole[:400]
            if any("CERTIFICATE_VERIFY_FAILED" in str(cause) for cause in _causes(error)):
                raise bad_certificate(self._name, said) from None
            if any(_NOT_THERE.search(str(cause)) for cause in _causes(error)):
                raise Unreachable(said) from None
            status = getattr(error, "status_code", None)
            if not isinstance(status, int) or status < 300:
                raise Transient(said) from None
            headers = getattr(error, "litellm_response_headers", None) or {}
            raise failure(self._name, status, whole, {k.lower(): v for k, v in headers.items()}) from None

    async def close(self) -> None:
        from litellm.litellm_core_utils.logging_worker import GLOBAL_LOGGING_WORKER

        Provider._open -= 1
        if Provider._open:
            return
        with contextlib.suppress(RuntimeError):  # its queue may belong to an earlier run's loop
            await GLOBAL_LOGGING_WORKER.flush()
            await GLOBAL_LOGGING_WORKER.stop()
        await self._litellm.close_litellm_async_clients()
        self._litellm.in_memory_llm_clients_cache.flush_cache()


def _causes(error: BaseException) -> list[BaseException]:
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return chain
