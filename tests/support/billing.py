"""Providers that cache and bill by their documented rules, for `Server.raw`. A token is four characters.

Anthropic, and OpenAI from GPT-5.6 on, cache up to a request's breakpoints, at most four, and charge 1.25
times for writing. Earlier models of OpenAI cache any prefix for nothing, in steps of 128 tokens. For all,
a prefix begins with the tools and the schema, must have 1,024 tokens, and can be read only once the request
that wrote it has been answered.
"""

import asyncio
import dataclasses
import json
import os
import random

from aiohttp import web

from tests.support import protocol

LEAST = 1024
RATES = {  # per million tokens: input, a read, a write, output
    "anthropic/claude-sonnet-4-6": (3, 0.3, 3.75, 15),
    "openai/gpt-5.6-terra": (2, 0.2, 2.5, 12),
    "openai/gpt-5.2": (1.75, 0.175, 1.75, 14),
}


@dataclasses.dataclass
class Billing:
    model: str
    input: float = 0
    """What the prompts have cost."""
    total: float = 0
    unread: set = dataclasses.field(default_factory=set)
    """The prefixes that were written at a premium, and never read."""
    _held: set = dataclasses.field(default_factory=set)

    async def __call__(self, sent):
        body = sent.body
        (message,) = body["messages"]
        blocks = (
            message["content"] if isinstance(message["content"], list) else [{"text": message["content"]}]
        )
        prompt, schema = "".join(block["text"] for block in blocks), _schema(body)
        lead = json.dumps(schema) if schema else ""
        size = len(lead + prompt) // 4
        if self.model.endswith("5.2"):
            common = (os.path.commonprefix([one, lead + prompt]) for one in self._held)  # noqa: RUF071
            shared = max(map(len, common), default=0) // 4
            read, written, prefixes = shared // 128 * 128 * (shared >= LEAST), 0, [lead + prompt]
        else:
            read, written, prefixes = self._by_breakpoints(body, lead, blocks)
        await asyncio.sleep(0.01)
        self._held.update(prefixes)
        text = _reply(prompt, schema)
        output, (plain, reading, writing, out) = len(text) // 4, RATES[self.model]
        self.input += (cost := ((size - read - written) * plain + read * reading + written * writing) / 1e6)
        self.total += cost + output * out / 1e6
        if self.model.startswith("anthropic"):
            usage = {"input_tokens": size - read - written, "output_tokens": output}
            usage |= {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
            reply = {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "text", "text": text}],
                "stop_reason": "end_turn",
            }
        else:
            usage = {"prompt_tokens": size, "completion_tokens": output, "total_tokens": size + output}
            usage["prompt_tokens_details"] = {"cached_tokens": read, "cache_write_tokens": written}
            reply = {
                "choices": [
                    {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
                ]
            }
        return web.json_response({"id": "1", "model": body["model"], "usage": usage, **reply})

    def _by_breakpoints(self, body, lead, blocks):
        anthropic = self.model.startswith("anthropic")
        marked = [
            n
            for n, block in enumerate(blocks)
            if ("cache_control" if anthropic else "prompt_cache_breakpoint") in block
        ]
        if not anthropic and body.get("prompt_cache_options", {}).get("mode") != "explicit":
            marked.append(len(blocks) - 1)
        if len(marked) > 4 or not all(block["text"].strip() for block in blocks):
            raise protocol.Invalid("too many breakpoints, or an empty block")
        prefixes = [(lead, *(block["text"] for block in blocks[: n + 1])) for n in marked]
        sizes = {one: size for one in prefixes if (size := len("".join(one)) // 4) >= LEAST}
        hit = max((one for one in sizes if one in self._held), key=len, default=None)
        read, new = sizes.get(hit, 0), [one for one in sizes if len(one) > len(hit or ())]
        self.unread = {one for one in self.unread if one != (hit or ())[: len(one)]} | {*new}
        return read, max(sizes.values(), default=0) - read, new


def _schema(body):
    form = body.get("output_format") or body.get("output_config", {}).get("format")
    return (form or body.get("response_format", {}).get("json_schema") or {}).get("schema")


def _reply(prompt, schema):
    """A speech has from three to eight sentences, as a real one's length varies."""
    rng = random.Random(prompt)
    if not schema:
        return " ".join(protocol._sentence(rng) for _ in range(rng.randint(3, 8)))
    value = protocol._instance(schema, rng)
    if "sentences" in value:
        count = prompt.partition("or an appeal.\n")[2].partition("\nScore")[0].count("\n") + 1
        value["sentences"] = (
            ["opinion"] * count
            if isinstance(value["sentences"], list)
            else dict.fromkeys(value["sentences"], "opinion")
        )
    return json.dumps(value)


def court_case(tokens):
    facts = " ".join(
        f"On day {n} the clerk entered {n * 7} crates in the ledger." for n in range(tokens // 13)
    )
    return [
        {"facts": facts, "charges": ["theft", "not guilty"], "statutes": {"Article 1": "Theft is a crime."}}
    ]
