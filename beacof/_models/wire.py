"""The chat-completions format, which the real routes speak."""

import json
import math
from collections.abc import Mapping
from typing import Any

import attrs

from beacof._json import encodable
from beacof._models.interface import Reply, Request, Transient, Wanted, rough_tokens, with_usage
from beacof._models.spec import ModelSpec

Body = dict[str, Any]
_FILTERED = ("content_filter", "refusal")


def body_of(request: Request, spec: ModelSpec) -> Body:
    body: Body = {
        "messages": list(request.messages),
        "temperature": request.temperature,
        "max_tokens": request.max_tokens,
        "seed": request.seed,
    }
    if request.prefill:
        body["messages"].append({"role": "assistant", "content": request.prefill})
    if spec.top_p is not None:
        body["top_p"] = spec.top_p
    if request.n > 1:
        body["n"] = request.n
    if request.logprobs:
        body |= {"logprobs": True, "top_logprobs": 20}
    if request.schema:
        form = {"name": "reply", "strict": True, "schema": request.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": form}
    if request.tools:
        body["tools"] = [{"type": "function", "function": attrs.asdict(tool)} for tool in request.tools]
    if spec.reasoning_effort and not request.logprobs:
        body["reasoning_effort"] = spec.reasoning_effort
    return body


def thinking(request: Request, spec: ModelSpec) -> bool | None:
    """Whether the model is to reason first. None leaves that to the server."""
    return False if request.logprobs or spec.small else spec.thinking


def template_switch(think: bool) -> Body:
    """How vLLM, SGLang and llama.cpp are told."""
    return {"chat_template_kwargs": {"enable_thinking": think}}


def merged(body: Mapping[str, Any], more: Mapping[str, Any]) -> Body:
    """Tables that both have are merged too. Otherwise `more` holds."""
    both = dict(body)
    for key, value in more.items():
        nested = isinstance(value, Mapping) and isinstance(both.get(key), Mapping)
        both[key] = merged(both[key], value) if nested else value
    return both


def reply_of(data: Any, request: Request, notes: tuple[str, ...] = ()) -> Reply:
    try:
        choices = data.get("choices")
        if blocked := (data.get("promptFeedback") or {}).get("blockReason"):
            choices = [{"message": {"refusal": blocked}}]
        if not choices:
            raise Transient("the server's reply had no choices")
        if any(choice.get("finish_reason") in ("error", "abort") for choice in choices):
            raise Transient("the server gave up part of the way through its reply")
        refusals = tuple(map(_refusal, choices))
        messages: list[Body] = [
            {} if why else one["message"] for one, why in zip(choices, refusals, strict=True)
        ]
        texts = [_parts(message.get("content"), "text") for message in messages]
        reasoning = "".join(map(_reasoning, messages))
        estimate = rough_tokens(reasoning) if reasoning else 0
        counts = _counts(data.get("usage") or {}, estimate)
        reply = Reply(
            texts,
            cut=tuple(i for i, choice in enumerate(choices) if choice.get("finish_reason") == "length"),
            first_token=_first_token(choices[0]) if request.logprobs else None,
            notes=notes,
            tool_calls=_tool_calls(messages[0]) if request.tools else (),
            refusals=refusals if any(refusals) else (),
            **counts,
        )
        return reply if counts else with_usage(reply, request, estimate)
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError):
        raise Transient("the server's reply was not a chat completion") from None


def _refusal(choice: Any) -> str:
    message, ending = choice.get("message") or {}, str(choice.get("finish_reason"))
    own = (message.get("provider_specific_fields") or {}).get("refusal")  # where litellm moves it
    said = message.get("refusal") or own or (ending if ending.startswith(_FILTERED) else "")
    return encodable(" ".join(str(said).split())[:200]) if said else ""


def _tool_calls(message: Any) -> tuple[Wanted, ...]:
    """Ollama gives the arguments as an object, and the others as its text."""
    functions = (call["function"] for call in message.get("tool_calls") or ())
    written = ((one["name"], one.get("arguments") or "") for one in functions)
    return tuple(
        Wanted(str(name), said if isinstance(said, str) else json.dumps(said)) for name, said in written
    )


def _parts(content: Any, kind: str) -> str:
    if isinstance(content, list):
        return "".join(part[kind] for part in content if part.get("type") == kind)
    return content or ""


def _reasoning(message: Any) -> str:
    return str(message.get("reasoning_content") or message.get("reasoning") or "")


def _first_token(choice: Any) -> dict[str, float] | None:
    if not (tokens := (choice.get("logprobs") or {}).get("content")):
        return None
    first: dict[str, float] = {}
    for entry in tokens[0]["top_logprobs"]:
        if (logprob := entry["logprob"]) is not None and math.isfinite(logprob):
            first[entry["token"]] = first.get(entry["token"], 0.0) + math.exp(min(logprob, 0.0))
    return first


def _counts(usage: Any, estimate: int) -> dict[str, Any]:
    """Reasoning is billed as output, whether the server counts it there, beside it or not at all."""
    if usage.get("prompt_tokens") is None or usage.get("completion_tokens") is None:
        return {}
    read, written = int(usage["prompt_tokens"]), int(usage["completion_tokens"])
    details = usage.get("completion_tokens_details") or {}
    stated = int(details.get("reasoning_tokens") or usage.get("reasoning_tokens") or 0)
    beside = max(int(usage.get("total_tokens") or 0) - read - written, 0)
    if not beside and (stated > written or (not stated and estimate > 2 * written)):
        beside = stated or estimate
    cache = usage.get("prompt_tokens_details") or {}
    return {
        "prompt_tokens": read,
        "completion_tokens": written + beside,
        "cached_tokens": cache.get("cached_tokens") or usage.get("prompt_cache_hit_tokens"),
        "written_tokens": cache.get("cache_write_tokens") or usage.get("cache_creation_input_tokens"),
        "reasoning_tokens": stated or beside or min(estimate, written),
    }
