"""Ollama's own API. Unlike its `/v1`, it takes a context length and can be told to discard nothing."""

import math
import os
from collections.abc import Mapping
from typing import Any

from beacof._models import wire
from beacof._models.direct import Direct
from beacof._models.spec import ModelSpec

_AT_THE_TOP = ("messages", "logprobs", "top_logprobs", "think", "tools")
_MOST_STEPS = 100


class Ollama(Direct):
    one_sample = True

    def __init__(self, name: str, spec: ModelSpec, address: str | None) -> None:
        address = address or os.environ.get("OLLAMA_API_BASE") or "http://localhost:11434"
        root = address.rstrip("/").removesuffix("/v1").removesuffix("/api/chat")
        super().__init__(name, spec, root, "OLLAMA_API_KEY")
        self._refused.add("n")

    async def self_hosted(self) -> bool:
        return isinstance(page := await self._page("api/version"), dict) and "version" in page

    async def context(self) -> int | None:
        return None

    def _switch(self, think: bool) -> wire.Body:
        return {"think": think}

    async def _post(self, body: wire.Body) -> Any:
        options = dict(body)
        sent = {name: options.pop(name) for name in _AT_THE_TOP if name in options}
        if effort := options.pop("reasoning_effort", None):
            sent["think"] = effort != "none" and effort
        if form := options.pop("response_format", None):
            sent["format"] = enforceable(form["json_schema"]["schema"])
        options |= {"num_predict": options.pop("max_tokens"), "num_ctx": self._spec.context}
        data = await self._exchange(
            "api/chat", sent | {"options": options, "stream": False, "truncate": False, "shift": False}
        )
        match data:
            case {"message": dict(message)}:
                choice = {
                    "message": {
                        "content": message.get("content"),
                        "reasoning": message.get("thinking"),
                        "tool_calls": message.get("tool_calls"),
                    },
                    "finish_reason": data.get("done_reason"),
                    "logprobs": {"content": data.get("logprobs")},
                }
                used = {
                    "prompt_tokens": data.get("prompt_eval_count"),
                    "completion_tokens": data.get("eval_count"),
                }
                return {"choices": [choice], "usage": used}
        return None


def enforceable(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Ollama ignores the bounds of a number that is not whole, so it picks from about 100 values."""
    match schema:
        case {"type": "object", "properties": parts}:
            return {**schema, "properties": {name: enforceable(part) for name, part in parts.items()}}
        case {"type": "array", "items": item}:
            return {**schema, "items": enforceable(item)}
        case {"type": "number", "minimum": low, "maximum": high} if 0 < high - low <= _MOST_STEPS:
            scale = 10 ** math.floor(math.log10(_MOST_STEPS / (high - low)))
            steps = range(math.ceil(low * scale), math.floor(high * scale) + 1)
            return {**schema, "enum": [n // scale if n % scale == 0 else n / scale for n in steps]}
    return dict(schema)
