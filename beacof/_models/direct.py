"""The direct route: `/chat/completions` over aiohttp, for vLLM, llama-server and the like."""

import contextlib
import json
import os
from typing import Any

import aiohttp
import anyio
import orjson

from beacof._errors import InputError
from beacof._models import wire
from beacof._models.interface import Transient, Unreachable
from beacof._models.spec import ModelSpec, redact

_CONNECT_SECONDS = 5
_SELF_HOSTED = ("llamacpp", "vllm", "sglang")  # what each gives as the owner of its models


class Direct(wire.Served):
    def __init__(self, name: str, spec: ModelSpec, address: str) -> None:
        super().__init__(name, spec)
        provider, _, self._model = name.partition("/")
        self._base = address.rstrip("/").removesuffix("/chat/completions")
        self._url = f"{self._base}/chat/completions"
        self._listing: Any = None
        self._headers = {"Content-Type": "application/json"}
        variable = spec.api_key_env or f"{provider.upper()}_API_KEY"
        if key := os.environ.get(variable, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise InputError(f"The key in {variable} has a line break or another stray character.")
            self._headers["Authorization"] = f"Bearer {key}"

    async def start(self) -> None:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),  # the wrapper around this route sets the limit
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers=self._headers,
        )

    async def self_hosted(self) -> bool:
        if self._listing is None:
            with contextlib.suppress(aiohttp.ClientError, OSError), anyio.move_on_after(_CONNECT_SECONDS):
                async with self._session.get(f"{self._base}/models", allow_redirects=False) as response:
                    if response.status != 503:  # it is starting, so it is asked again
                        self._listing = _decoded(await response.read()) or {}
        match self._listing:
            case {"data": [{"owned_by": str(owner)}, *_]}:
                return owner in _SELF_HOSTED
        return False

    async def _post(self, body: wire.Body) -> Any:
        sent = orjson.dumps(body | {"model": self._model})
        try:
            async with self._session.post(self._url, data=sent, allow_redirects=False) as response:
                content = await response.read()
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Unreachable(redact(str(error), self._spec.api_key_env)) from None
        except (aiohttp.ClientError, OSError) as error:
            raise Transient(redact(f"{type(error).__name__}: {error}", self._spec.api_key_env)) from None
        data = _decoded(content)
        error_body = data.get("error") if isinstance(data, dict) else None
        if response.status == 200 and not error_body:
            return data
        status = response.status
        if status == 200:  # some proxies put the real status inside the body
            code = error_body.get("code") if isinstance(error_body, dict) else None
            status = code if isinstance(code, int) and code >= 400 else 502
        said = _wording(error_body) or content[:4000].decode("utf-8", "replace")
        raise wire.failure(self._name, status, redact(said, self._spec.api_key_env), response.headers)

    async def close(self) -> None:
        await self._session.close()


def _decoded(content: bytes) -> Any:
    with contextlib.suppress(orjson.JSONDecodeError):
        return orjson.loads(content)
    # Servers write half a surrogate pair or half a character at the token limit, and -Infinity for a logprob.
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(content.decode("utf-8", "replace"))
    return None


def _wording(error: Any) -> str:
    if not isinstance(error, dict):
        return str(error or "")
    parts = (error.get(key) for key in ("code", "type", "message"))
    return ": ".join(dict.fromkeys(part for part in parts if isinstance(part, str)))
