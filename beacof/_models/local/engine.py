"""The embedded route: a llama.cpp server object, called in a worker thread."""

import os
import platform
import secrets
import threading
from pathlib import Path
from typing import Any

import anyio.to_thread
import attrs

from beacof._errors import StopRun
from beacof._models import llama_cpp, wire
from beacof._models.interface import Call, Rejected, Reply, Request, Route, TooLong
from beacof._models.local.weights import Status, locate, source_of
from beacof._models.spec import ModelSpec

_SLOTS = 10
_REMEMBERED = 512
_CORES = threading.Lock()  # one model computes at a time, on every core


class Embedded(Route):
    kind = "local"

    def __init__(self, name: str, spec: ModelSpec, status: Status) -> None:
        self._name, self._spec, self._status = name, spec, status
        self._source = source_of(name)
        self._server: Any = None
        self._slots = 0
        self._recent: dict[str, Reply] = {}

    async def start(self) -> None:
        await anyio.to_thread.run_sync(self._load, abandon_on_cancel=True)

    def _load(self, slots: int = 1) -> None:
        """With one slot, llama.cpp can be made to set each prompt aside in memory before it reads the next.

        With more it overwrites the nearest, so a probe of the case costs a debate its cached transcript.
        Only a batch of samples needs more.
        """
        self._server, self._slots = None, slots
        self._llama = llama = _import_llama()
        path = locate(self._source, self._status)
        params = llama.CommonParams()
        params.model.path = str(path)
        params.n_ctx, params.n_parallel, params.kv_unified = self._spec.context, slots, True
        if slots == 1:
            params.slot_prompt_similarity = 0.0
        params.cache_ram_mib, params.warmup, params.verbosity = 512, False, 0
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _cores()
        if all(
            device["type"] == llama.ggml_backend_dev_type.GGML_BACKEND_DEVICE_TYPE_CPU
            for device in llama.get_device_info()
        ):
            # On a CPU, prompts are read about a tenth faster without it.
            params.flash_attn_type = llama.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        # The server object opens a loopback port that nothing here uses, so it is locked.
        params.api_keys = [secrets.token_urlsafe(32)]
        params.ui, params.endpoint_slots, params.offline = False, False, True
        try:
            self._server = llama.Server(params)
        except RuntimeError as error:
            raise StopRun(f"llama.cpp could not load {path} ({error}). Is it a whole GGUF file?") from None

    async def send(self, call: Call) -> Reply:
        # Arms of one case share their seed, so their opening requests are often the very same.
        if known := self._recent.get(key := repr(call.request)):
            return attrs.evolve(known, cached_tokens=known.prompt_tokens)
        reply = await anyio.to_thread.run_sync(self._complete, call.request, abandon_on_cancel=True)
        self._recent[key] = reply
        if len(self._recent) > _REMEMBERED:
            del self._recent[next(iter(self._recent))]
        return reply

    def _complete(self, request: Request) -> Reply:
        with _CORES:
            if request.n > 1 and self._slots == 1:
                self._load(_SLOTS)
            data = self._server.handle_chat_completions(self._body(request))
        if error := data.get("error"):
            kind = TooLong if error.get("type") == "exceed_context_size_error" else Rejected
            raise kind(f"{self._name} could not answer: {error.get('message')}.")
        reply = wire.reply_of(data, request)
        if len(reply.texts) > 1:  # llama.cpp's usage counts the first sample alone
            written = sum(
                len((choice.get("logprobs") or {}).get("content", ())) for choice in data["choices"]
            )
            return attrs.evolve(reply, completion_tokens=written)
        return reply

    def _body(self, request: Request) -> wire.Body:
        body = wire.body_of(request, self._spec) | llama_cpp.options(request, self._spec)
        if request.n > 1:
            body |= {"n": min(request.n, _SLOTS), "logprobs": True, "top_logprobs": 1}
        # Unlike response_format, a grammar keeps numbers within their bounds. It leaves no way to think.
        if request.schema and not self._spec.thinking:
            del body["response_format"]
            body["grammar"] = self._llama.json_schema_to_grammar(dict(request.schema))
        if (think := wire.thinking(request, self._spec)) is not None:
            body |= wire.template_switch(think)
        return wire.merged(body, self._spec.extra_body)

    async def close(self) -> None:
        self._server = None


def _cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return usable if usable <= 4 else max(4, usable // 2)  # past a few, half are usually hyperthreads


def _import_llama() -> Any:
    processor = Path("/proc/cpuinfo")
    if platform.machine() == "x86_64" and processor.exists() and "avx2" not in processor.read_text():
        raise StopRun("The embedded model needs a processor with AVX2. Use a server: see --api-base.")
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")  # spinning threads collapse on a busy machine
    try:
        import xllamacpp
    except ImportError as error:
        remedy = "Install libgomp1 with your system's package manager." if "libgomp" in str(error) else ""
        if error.name == "xllamacpp":
            remedy = "Its package has no wheel for this system. Use a server: see --api-base."
        raise StopRun(f"The embedded model could not start ({error}). {remedy}".strip()) from None
    return xllamacpp
