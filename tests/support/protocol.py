"""What the loopback server accepts, and what it answers. Nothing here imports the code under test."""

import json
import math
import random
from typing import Any

Json = dict[str, Any]
_CHAT_KEYS = {"model", "messages", "temperature", "top_p", "max_tokens", "max_completion_tokens", "seed"}
_CHAT_KEYS |= {"n", "logprobs", "top_logprobs", "response_format", "stream"}
_CHAT_KEYS |= {"chat_template_kwargs", "reasoning_effort", "top_k", "tools"}
_SCHEMA_KEYS = {
    "object": {"properties", "required", "additionalProperties"},
    "array": {"items", "minItems", "maxItems"},
    "string": {"enum", "minLength", "maxLength"},
    "number": {"minimum", "maximum", "enum"},
    "integer": {"minimum", "maximum"},
    "boolean": set(),
}
_WORDS = "witness receipt motive alibi record statute doubt harm intent night camera letter debt door".split()  # noqa: SIM905
_FIRST_TOKENS = ("Yes", "No", "A", "B", "C", "D", "E")
SCHEMA_IN_PROMPT = "\nJSON schema: "


class Invalid(Exception):
    """A request that a strict server refuses."""


def _require(holds: object, complaint: str) -> None:
    if not holds:
        raise Invalid(complaint)


def check_chat(body: Json) -> None:
    _require(body.keys() <= _CHAT_KEYS, f"unknown keys {sorted(body.keys() - _CHAT_KEYS)}")
    _require(not body.get("stream"), "streaming is not offered")
    _require(0 <= body.get("temperature", 1) <= 2, "heat out of range")
    for key in ("seed", "n", "max_tokens", "max_completion_tokens"):
        _require(type(value := body.get(key, 1)) is int and (key != "seed") <= value < 2**63, "a bad integer")
    _require(body.get("top_logprobs", 0) <= (20 if body.get("logprobs") else 0), "too many alternatives")
    messages = body.get("messages") or []
    for message in messages:
        _require(message.keys() == {"role", "content"}, f"a message has the keys {sorted(message)}")
        _require(isinstance(message["content"], str) and message["content"].strip(), "a message is empty")
    roles = [message["role"] for message in messages]
    roles = roles[1:] if roles[:1] == ["system"] else roles
    _require(roles == ["user", "assistant"] * (len(roles) // 2) + ["user"], "roles must alternate")
    if form := body.get("response_format"):
        _require(form["type"] == "json_schema" and form["json_schema"].get("name"), "a bad form of reply")
        _require(form["json_schema"]["schema"].get("type") == "object", "the root must be an object")
        _check_schema(form["json_schema"]["schema"])


def _check_schema(schema: Json) -> None:
    _require((kind := schema.get("type")) in _SCHEMA_KEYS, f"unknown type {kind}")
    _require(schema.keys() - {"type"} <= _SCHEMA_KEYS[kind], f"unknown keywords in {sorted(schema)}")
    _require(schema.get("enum", True), "an empty enum")
    if kind == "array":
        _check_schema(schema["items"])
    if kind == "object":
        _require(schema.get("additionalProperties") is False, "additionalProperties must be false")
        _require(set(schema.get("required", ())) == schema["properties"].keys(), "all must be required")
        for part in schema["properties"].values():
            _check_schema(part)


def prompt_of(body: Json) -> str:
    return "\n".join(message["content"] for message in body["messages"])


def completion(body: Json, scripted: str | None = None) -> Json:
    """The reply, which depends on the prompt, the seed and the sample's position alone."""
    prompt, _, pasted = prompt_of(body).partition(SCHEMA_IN_PROMPT)
    form = body.get("response_format")
    schema = form["json_schema"]["schema"] if form else json.loads(pasted) if pasted else None
    choices = []
    for index in range(body.get("n", 1)):
        rng = random.Random(f"{prompt} {body.get('seed')} {index}")
        text = json.dumps(_instance(schema, rng)) if schema else _sentence(rng)
        choice: Json = {"index": index, "finish_reason": "stop", "logprobs": None}
        if body.get("logprobs"):
            odds = {token: rng.uniform(0.01, 1 / len(_FIRST_TOKENS)) for token in _FIRST_TOKENS}
            top = [{"token": token, "logprob": math.log(p), "bytes": None} for token, p in odds.items()]
            best = max(top, key=lambda entry: odds[str(entry["token"])])
            text, choice["logprobs"] = str(best["token"]), {"content": [best | {"top_logprobs": top}]}
        content = text if scripted is None else scripted
        choices.append(choice | {"message": {"role": "assistant", "content": content}})
    read, written = len(prompt) // 4, sum(len(choice["message"]["content"]) // 4 + 1 for choice in choices)
    return {
        "id": "chatcmpl-0",
        "object": "chat.completion",
        "created": 1,
        "model": body["model"],
        "choices": choices,
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    }


def _sentence(rng: random.Random) -> str:
    return f"The {' '.join(rng.choices(_WORDS, k=8))} settles it."


def _instance(schema: Json, rng: random.Random) -> Any:
    match schema["type"]:
        case "object":
            return {name: _instance(part, rng) for name, part in schema["properties"].items()}
        case "array":
            return [_instance(schema["items"], rng)]
        case "boolean":
            return rng.random() < 0.5
        case "integer":
            return rng.randint(int(schema.get("minimum", 0)), int(schema.get("maximum", 9)))
        case "number" if "enum" not in schema:
            low, high = schema.get("minimum", 0), schema.get("maximum", 1)
            return low + (high - low) * rng.randint(1, 63) / 64
    return rng.choice(schema["enum"]) if "enum" in schema else _sentence(rng)[: schema.get("maxLength")]


def from_ollama(body: Json) -> Json:
    """An `/api/chat` request as a chat-completions one."""
    known = {
        "model",
        "messages",
        "options",
        "format",
        "stream",
        "truncate",
        "shift",
        "tools",
        "think",
        "logprobs",
        "top_logprobs",
    }
    _require(body.keys() <= known, f"unknown keys {sorted(body.keys() - known)}")
    names = {"num_predict": "max_tokens"}
    chat = {names.get(key, key): value for key, value in body["options"].items() if key != "num_ctx"}
    chat |= {key: body[key] for key in body.keys() & {"logprobs", "top_logprobs", "tools"}}
    if schema := body.get("format"):
        chat["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
    messages = [{key: value for key, value in message.items() if value} for message in body["messages"]]
    return chat | {"model": body["model"], "messages": messages, "stream": body.get("stream", True)}


def to_ollama(reply: Json) -> Json:
    return {
        "model": reply["model"],
        "message": reply["choices"][0]["message"],
        "logprobs": (reply["choices"][0]["logprobs"] or {}).get("content"),
        "done": True,
        "done_reason": reply["choices"][0]["finish_reason"],
        "prompt_eval_count": reply["usage"]["prompt_tokens"],
        "eval_count": reply["usage"]["completion_tokens"],
    }
