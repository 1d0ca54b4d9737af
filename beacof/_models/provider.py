"""The litellm route: every hosted provider, and Ollama."""

import contextlib
import os
import re
from typing import Any

from beacof._errors import InputError, StopRun
from beacof._models import wire
from beacof._models.interface import Call, Reply, Transient, Unreachable
from beacof._models.spec import ModelSpec, Price, redact

# litellm reports a refused connection as a server error, so only the wording tells them apart.
_NOT_THERE = re.compile(
    r"cannot connect|connection refused|connect call failed|connection attempts failed|"
    r"name or service not known|name resolution|nodename nor",
    re.IGNORECASE,
)


def _litellm() -> Any:
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")  # no downloads on import
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")  # no silent .env loading
    import litellm

    litellm.suppress_debug_info = True
    return litellm


def _listed_price(name: str) -> Price | None:
    """The price in litellm's table, unless it lists none."""
    table = _litellm().model_cost
    entry = table.get(name) or table.get(name.partition("/")[2], {})
    prices = entry.get("input_cost_per_token"), entry.get("output_cost_per_token")
    if None in prices or not any(prices) or name.startswith("ollama"):
        return None
    return Price(input=prices[0] * 1e6, output=prices[1] * 1e6)


class Provider(wire.Served):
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
            # Ollama's own API is at the root, beside the /v1 that other clients are given.
            root = address.rstrip("/")
            self._fixed["api_base"] = root.removesuffix("/v1") if provider == "ollama_chat" else root
        if spec.api_key_env:
            self._fixed["api_key"] = os.environ[spec.api_key_env].strip()
        if provider == "ollama_chat":
            # Unregistered, the first call blocks the loop on /api/show. Without the rest, Ollama
            # silently drops whatever does not fit a 4k context. litellm files plain keywords
            # under `options`, where `truncate` is ignored.
            litellm.register_model({name: {"litellm_provider": provider, "mode": "chat"}})
            self._fixed |= {"num_ctx": spec.context, "extra_body": {"truncate": False}}
        self._supported = litellm.get_supported_openai_params(model, provider) or ()
        self._refused |= {"n", "seed", "response_format"}.difference(self._supported)
        self.one_sample, self.price = "n" in self._refused, _listed_price(name)

    async def start(self) -> None:
        Provider._open += 1

    async def send(self, call: Call) -> Reply:
        if call.request.logprobs and "logprobs" not in self._supported:
            raise wire.no_logprobs()
        return await super().send(call)

    async def _post(self, body: wire.Body) -> Any:
        try:
            return (await self._litellm.acompletion(**self._fixed, **body)).model_dump()
        except ImportError as error:
            raise StopRun(f"{self._name} needs another package: {error}") from None
        except Exception as error:  # on a malformed reply, litellm lets other types through
            said = redact(str(error).split("\nTraceback")[0], self._spec.api_key_env)
            if any(_NOT_THERE.search(str(cause)) for cause in _causes(error)):
                raise Unreachable(said) from None
            status = getattr(error, "status_code", None)
            if not isinstance(status, int) or status < 300:
                raise Transient(said) from None
            headers = getattr(error, "litellm_response_headers", None) or {}
            raise wire.failure(self._name, status, said, {k.lower(): v for k, v in headers.items()}) from None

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
