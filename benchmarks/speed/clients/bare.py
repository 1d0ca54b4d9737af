"""The floor: aiohttp alone, with no retries, validation or records."""

import asyncio
from pathlib import Path
from typing import Any

import aiohttp
import orjson

from benchmarks.speed.clients import script
from benchmarks.speed.clients.forms import FORMS

_FORMATS = {
    role: {"type": "json_schema", "json_schema": {"name": role, "schema": form.model_json_schema()}}
    for role, form in FORMS.items()
}


def run(url: str, cases: Path, count: int, folder: Path) -> None:
    asyncio.run(_run(url, script.read_cases(cases, count)))


async def _run(url: str, cases: list[str]) -> None:
    async def ask(role: str, prompt: str) -> Any:
        body = {"model": script.MODEL, "messages": [{"role": "user", "content": prompt}]}
        data = orjson.dumps(body | {"response_format": _FORMATS.get(role)})
        async with session.post(f"{url}/chat/completions", data=data) as response:
            text = orjson.loads(await response.read())["choices"][0]["message"]["content"]
        return orjson.loads(text) if role in FORMS else text

    async with aiohttp.ClientSession(headers={"Content-Type": "application/json"}) as session:
        await script.play_all(cases, lambda case: script.debate(case, ask))
