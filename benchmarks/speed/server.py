"""A chat-completions server that does as little as it can, and keeps a tally of what it is asked."""

import asyncio
import functools
import random
import socket
import sys
import time
from typing import Any

import orjson
from aiohttp import web

_VARIANTS = 64
_SPEECH = " ".join(["The record shows what happened that night, and the law is clear about it."] * 7)


def instance(schema: dict[str, Any], definitions: dict[str, Any], variant: int) -> Any:
    """A value that fits the schema. Numbers stay far from the prior, so that no debate stops early."""
    if "$ref" in schema:
        return instance(definitions[schema["$ref"].rpartition("/")[2]], definitions, variant)
    if "enum" in schema:
        return schema["enum"][variant % len(schema["enum"])]
    match schema["type"]:
        case "object":
            return {name: instance(part, definitions, variant) for name, part in schema["properties"].items()}
        case "array":
            return [instance(schema["items"], definitions, variant)]
        case "integer":
            return 12
        case "number":
            return 0.9
    return f"Reason {variant} is that the wording of the text points this way."


@functools.lru_cache(maxsize=256)
def _replies(schema: bytes) -> list[str]:
    if not (form := orjson.loads(schema)):
        return [_SPEECH] * _VARIANTS
    return [orjson.dumps(instance(form, form.get("$defs", {}), at)).decode() for at in range(_VARIANTS)]


def completion(body: dict[str, Any], characters: int) -> bytes:
    schema = (body.get("response_format") or {}).get("json_schema", {}).get("schema")
    replies, seed, n = _replies(orjson.dumps(schema)), body.get("seed") or 0, body.get("n") or 1
    texts = random.Random(seed).sample(replies, n) if n > 1 else [replies[seed % _VARIANTS]]
    read, written = characters // 4, sum(map(len, texts)) // 4
    choices = [
        {"index": index, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        for index, text in enumerate(texts)
    ]
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    about = {"id": "reply", "object": "chat.completion", "created": 1, "model": body["model"]}
    return orjson.dumps(about | {"choices": choices, "usage": usage})


def _length(content: str | list[dict[str, str]]) -> int:
    return len(content) if isinstance(content, str) else sum(len(part["text"]) for part in content)


async def serve(latency: float, longest: float) -> None:
    """Print the port, answer until standard input closes, then print the tally.

    With a `longest` latency, each request's is drawn between the two.
    """
    tally = {"calls": 0, "characters": 0, "first": 0.0, "last": 0.0, "waited": 0.0}
    rng = random.Random(0)

    async def answer(request: web.BaseRequest) -> web.Response:
        if request.path != "/v1/chat/completions":
            return web.Response(status=404)
        tally["last"] = now = time.time()
        tally["first"] = tally["first"] or now
        body = orjson.loads(await request.read())
        characters = sum(_length(message["content"]) for message in body["messages"])
        tally["calls"] += 1
        tally["characters"] += characters
        reply = completion(body, characters)
        if latency:
            tally["waited"] += (own := rng.uniform(latency, longest or latency))
            await asyncio.sleep(now + own - time.time())
        return web.Response(body=reply, content_type="application/json")

    runner = web.ServerRunner(web.Server(answer, access_log=None))
    await runner.setup()
    listener = socket.create_server(("127.0.0.1", 0))
    await web.SockSite(runner, listener, backlog=1024).start()
    print(listener.getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)
    print(orjson.dumps(tally).decode(), flush=True)
    await runner.cleanup()


if __name__ == "__main__":
    asyncio.run(serve(*map(float, sys.argv[1:])))
