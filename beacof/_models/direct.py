"""The direct route: `/chat/completions` over aiohttp, for vLLM, llama-server and the like."""

import contextlib
import json
import os
import urllib.parse
import urllib.request
from typing import Any

import aiohttp
import anyio
import orjson

from beacof._errors import InputError
from beacof._models import wire
from beacof._models.failures import bad_certificate, failure
from beacof._models.interface import Transient, Unreachable
from beacof._models.served import Served
from beacof._models.spec import ModelSpec, redact

_CONNECT_SECONDS = 5
_SELF_HOSTED = ("llamacpp", "vllm", "sglang")  # what each gives as the owner of its models


class Direct(Served):
    def __init__(self, name: str, spec: ModelSpec, address: str, key_variable: str = "") -> None:
        super().__init__(name, spec)
        provider, _, self._model = name.partition("/")
        self._base = address.rstrip("/").removesuffix("/chat/completions")
        # A hosted gateway counts max_tokens against its rate limit, so only one's own gets room on a guess.
        self.reasons = None if address.startswith("http://") else False
        self.hosted = address.startswith("https://")
        self._query = {"api-version": spec.api_version} if spec.api_version else None
        self._pages: dict[str, Any] = {}
        self._headers = {"content-type": "application/json"}
        variable = spec.api_key_env or key_variable or f"{provider.upper()}_API_KEY"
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
            proxy=_proxy(self._base),
        )
        self._session.headers.update(self._spec.sent_headers())

    async def self_hosted(self) -> bool:
        match await self._page("models"):
            case {"data": [{"owned_by": str(owner)}, *_]}:
                return owner in _SELF_HOSTED
        return False

    async def context(self) -> int | None:
        """vLLM and SGLang list it, and refuse a limit that does not fit beside the prompt."""
        page = await self._page("models")
        listed = page.get("data") if isinstance(page, dict) else None
        for one in listed if isinstance(listed, list) else ():
            match one:
                case {"id": self._model, "max_model_len": int(length)}:
                    return length
        return None

    async def _takes_tools(self) -> bool:
        """Where the chat template has no place for tools, llama-server drops them without a word."""
        match await self.self_hosted() and await self._page("../props"):
            case {"chat_template_caps": {"supports_tools": False}}:
                return False
        return True

    async def _page(self, path: str) -> Any:
        if path not in self._pages:
            url = urllib.parse.urljoin(f"{self._base}/", path)
            with contextlib.suppress(aiohttp.ClientError, OSError), anyio.move_on_after(_CONNECT_SECONDS):
                async with self._session.get(url, allow_redirects=False) as response:
                    if response.status != 503:  # it is starting, so it is asked again
                        self._pages[path] = _decoded(await response.read())
        return self._pages.get(path)

    async def _post(self, body: wire.Body) -> Any:
        return await self._exchange("chat/completions", body)

    async def _exchange(self, path: str, body: wire.Body) -> Any:
        sent = orjson.dumps(wire.merged(body, self._spec.extra_body) | {"model": self._model})
        url, secrets = f"{self._base}/{path}", self._secrets
        try:
            async with self._session.post(
                url, data=sent, params=self._query, allow_redirects=False
            ) as response:
                content = await response.read()
        except aiohttp.ClientSSLError as error:
            raise bad_certificate(self._name, redact(str(error), secrets)) from None
        except aiohttp.ClientHttpProxyError as error:
            raise Unreachable(f"the proxy answered {error.status}") from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Unreachable(redact(str(error), secrets)) from None
        except (aiohttp.ClientError, OSError) as error:
            raise Transient(redact(f"{type(error).__name__}: {error}", secrets)) from None
        data = _decoded(content)
        error_body = _error_in(data)
        if response.status == 200 and not error_body:
            return data
        status, text = response.status, content[:8000].decode("utf-8", "replace")
        if status == 200:  # some proxies put the real status inside the body
            code = error_body.get("code") if isinstance(error_body, dict) else None
            status = code if isinstance(code, int) and code >= 400 else 502
        raise failure(
            self._name, status, redact(_wording(error_body) or text, secrets), response.headers, text
        )

    async def close(self) -> None:
        await self._session.close()


def _proxy(address: str) -> str | None:
    """Looked up once. aiohttp's `trust_env` does so for every request, and also sends logins from .netrc."""
    url = urllib.parse.urlsplit(address)
    if not (proxy := urllib.request.getproxies().get(url.scheme)) or urllib.request.proxy_bypass(url.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _decoded(content: bytes) -> Any:
    with contextlib.suppress(orjson.JSONDecodeError):
        return orjson.loads(content)
    # Servers write half a surrogate pair or half a character at the token limit, and -Infinity for a logprob.
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(content.decode("utf-8", "replace"))
    return None


def _error_in(data: Any) -> Any:
    match data:
        case {"error": error} | [{"error": error}, *_]:  # Gemini puts it in a list
            return error
    return None


def _wording(error: Any) -> str:
    if not isinstance(error, dict):
        return str(error or "")
    parts = [part for key in ("code", "type", "message") if isinstance(part := error.get(key), str)]
    if isinstance(behind := error.get("metadata"), dict):  # OpenRouter: what its provider said
        parts += [str(behind[key]) for key in ("provider_name", "raw", "reasons") if behind.get(key)]
    return ": ".join(dict.fromkeys(parts))
