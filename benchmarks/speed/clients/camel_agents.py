"""The debate with CAMEL's chat agents."""

import asyncio
from pathlib import Path
from typing import Any

from camel.agents import ChatAgent
from camel.models import ModelFactory
from camel.types import ModelPlatformType
from camel.utils import BaseTokenCounter

from benchmarks.speed.clients import script
from benchmarks.speed.clients.forms import FORMS


class RoughCounter(BaseTokenCounter):
    """In place of the default, which downloads a tokenizer and costs more."""

    def count_tokens_from_messages(self, messages: list[Any]) -> int:
        return sum(len(message["content"]) for message in messages) // 4

    def encode(self, text: str) -> list[int]:
        return list(text.encode())

    def decode(self, token_ids: list[int]) -> str:
        return bytes(token_ids).decode()


def run(url: str, cases: Path, count: int, folder: Path) -> None:
    asyncio.run(_run(url, script.read_cases(cases, count)))


async def _run(url: str, cases: list[str]) -> None:
    model = ModelFactory.create(
        ModelPlatformType.OPENAI_COMPATIBLE_MODEL,
        script.MODEL,
        url=url,
        api_key=script.KEY,
        token_counter=RoughCounter(),
    )

    async def play(case: str) -> Any:
        agents = {role: ChatAgent(model=model, token_limit=100_000) for role in script.INSTRUCTIONS}

        async def ask(role: str, prompt: str) -> Any:
            agents[role].reset()  # the prompt holds the transcript
            message = (await agents[role].astep(prompt, response_format=FORMS.get(role))).msg
            return message.parsed if role in FORMS else message.content

        return await script.debate(case, ask)

    await script.play_all(cases, play)
