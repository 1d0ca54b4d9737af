"""A strict chat-completions server on loopback, in a thread, with faults on demand.

with Server() as server:
    beacof.run("court_debate", model=MODEL, api_base=server.url, out=folder)
    server.log  # every request, in order of arrival
"""

import asyncio
import contextlib
import dataclasses
import inspect
import json
import socket
import ssl
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Literal, Self

from aiohttp import web

from tests.support import protocol
from tests.support.protocol import Json

MODEL = "openai/test"
KEY = "sk-test-0123456789abcdef"
Fault = int | web.Response | Literal["reset", "hang", "cut", "html"]
"""A status, a whole response, a reset connection, no answer, half a body, or a body that is not JSON."""


def error(status: int, message: str = "Something went wrong.", **headers: str) -> web.Response:
    """An error as OpenAI words it. In a header's name, `_` stands for `-`."""
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return web.json_response({"error": {"message": message}}, status=status, headers=named)


def closed_port() -> str:
    """The address of a server that was there a moment ago."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}/v1"


@dataclasses.dataclass
class Exchange:
    """One request, and what became of it."""

    number: int
    """Its position in the log."""
    body: Json
    headers: Mapping[str, str]
    arrived: float
    in_flight: int
    """How many requests were open when it arrived, itself included."""
    url: str
    usage: Json | None = None
    """Set once it is answered in full."""

    @property
    def prompt(self) -> str:
        return protocol.prompt_of(self.body)

    @property
    def identity(self) -> str:
        return json.dumps(self.body, sort_keys=True)


@dataclasses.dataclass(kw_only=True)
class Server:
    """Serves `/v1/chat/completions` and Ollama's `/api/chat`. Any field may be changed while it runs."""

    key: str | None = None
    """The key to insist on. A wrong one is echoed in the refusal, as some providers do."""
    models: frozenset[str] | None = None
    """The names it knows; by default any."""
    refuses: frozenset[str] = frozenset()
    """Parameters that get a 400, such as `n`, `seed`, `logprobs` and `response_format`."""
    ignores: frozenset[str] = frozenset()
    context: int | None = None
    """The longest prompt, in characters."""
    delay: Callable[[Exchange], float] = lambda _: 0.0
    fault: Callable[[Exchange], Fault | None] = lambda _: None
    script: Callable[[Exchange], str | None] = lambda _: None
    """The text to answer with, or None for the usual one."""
    owner: str | None = None
    """Who owns the models that `/v1/models` lists. By default there is no such page."""
    listed: Json = dataclasses.field(default_factory=dict)
    """What else that page says of the model."""
    raw: Callable[[Exchange], web.Response | Awaitable[web.Response]] | None = None
    """Answers on any path and checks nothing, to stand in for a provider with a format of its own."""
    port: int = 0
    tls: ssl.SSLContext | None = None
    log: list[Exchange] = dataclasses.field(default_factory=list, init=False)
    violations: list[str] = dataclasses.field(default_factory=list, init=False)
    """What was wrong with each malformed request. Leaving the `with` block asserts that there were none."""
    in_flight: int = dataclasses.field(default=0, init=False)

    @property
    def url(self) -> str:
        return f"{self.origin}/v1"

    @property
    def answered(self) -> list[Exchange]:
        return [exchange for exchange in self.log if exchange.usage]

    def wait_for(self, requests: int) -> None:
        """Block until the log has this many requests."""
        deadline = time.monotonic() + 120
        while len(self.log) < requests:
            assert time.monotonic() < deadline, f"only {len(self.log)} of {requests} requests came"
            time.sleep(0.001)

    def settle(self) -> None:
        """Block until all that a dead client sent has reached the log."""
        while True:
            for _ in range(3):  # turns of the loop, in which a waiting connection is accepted
                asyncio.run_coroutine_threadsafe(asyncio.sleep(0.001), self._loop).result()
            if not (self._runner.server and self._runner.server.connections):
                return

    def __enter__(self) -> Self:
        listener = socket.create_server(("127.0.0.1", self.port), backlog=1024)
        self.origin = f"{'https' if self.tls else 'http'}://127.0.0.1:{listener.getsockname()[1]}"
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(listener), self._loop).result()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        assert not self.violations, self.violations[:3]

    def stop(self) -> None:
        """Stop listening, and drop every connection."""
        if not self._loop.is_closed():
            asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _start(self, listener: socket.socket) -> None:
        app = web.Application(client_max_size=2**26)
        app.add_routes([web.get("/v1/models", self._listing), web.post("/{path:.*}", self._handle)])
        app.add_routes([web.get("/props", self._props)])
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.SockSite(self._runner, listener, backlog=1024, ssl_context=self.tls).start()

    async def _props(self, _: web.Request) -> web.Response:
        """llama-server's, with a chat template that has no place for tools."""
        return web.json_response({"chat_template_caps": {"supports_tools": False}})

    async def _listing(self, _: web.Request) -> web.Response:
        return (
            web.json_response({"data": [{"id": "test", "owned_by": self.owner, **self.listed}]})
            if self.owner
            else error(404)
        )

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        if not self.raw and request.path not in ("/v1/chat/completions", "/api/chat"):
            raise web.HTTPNotFound
        try:
            body = await request.json()
        except ConnectionError:
            return error(400)
        self.in_flight += 1
        exchange = Exchange(
            len(self.log), body, request.headers, time.monotonic(), self.in_flight, str(request.url)
        )
        self.log.append(exchange)
        try:
            return await self._answer(request, exchange)
        except (protocol.Invalid, KeyError, TypeError) as problem:
            self.violations.append(repr(problem))
            return error(400, "The request is malformed.")
        finally:
            self.in_flight -= 1

    async def _answer(self, request: web.Request, exchange: Exchange) -> web.StreamResponse:
        if self.raw:
            return await answer if inspect.isawaitable(answer := self.raw(exchange)) else answer
        ollama = request.path == "/api/chat"
        body = protocol.from_ollama(exchange.body) if ollama else exchange.body
        protocol.check_chat(body)
        if (refusal := self._refusal(exchange, body)) is not None:
            return refusal
        if seconds := self.delay(exchange):
            await asyncio.sleep(seconds)
        if (fault := self.fault(exchange)) is not None:
            return await _misbehave(request, fault)
        heeded = {name: value for name, value in body.items() if name not in self.ignores}
        reply = protocol.completion(heeded, self.script(exchange))
        exchange.usage = reply["usage"]
        return web.json_response(protocol.to_ollama(reply) if ollama else reply)

    def _refusal(self, exchange: Exchange, body: Json) -> web.Response | None:
        given = exchange.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.key and given != self.key:
            return error(401, f"Incorrect API key provided: {given}.")
        if self.models is not None and body["model"] not in self.models:
            return error(404, f"The model `{body['model']}` does not exist.")
        for name in sorted(self.refuses & body.keys()):
            instead = " Use 'max_completion_tokens' instead." if name == "max_tokens" else ""
            return error(400, f"Unsupported parameter: '{name}'.{instead}")
        if self.context and len(exchange.prompt) > self.context:
            return error(400, f"This model's maximum context length is {self.context // 4} tokens.")
        return None


async def _misbehave(request: web.Request, fault: Fault) -> web.StreamResponse:
    if isinstance(fault, web.Response):
        return fault
    if isinstance(fault, int):
        return error(fault)
    if fault == "html":
        return web.Response(text="<html>Back soon</html>", content_type="text/html")
    if fault == "hang":
        await asyncio.Event().wait()
    response = web.StreamResponse(headers={"Content-Type": "application/json", "Content-Length": "500"})
    if fault == "cut":
        with contextlib.suppress(ConnectionError):
            await response.prepare(request)
            await response.write(b'{"choices": [{"message": {"content": "The wit')
    if request.transport:
        request.transport.abort()
    return response
