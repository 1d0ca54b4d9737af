"""The debate with AutoGen's assistant agents, called directly, which costs less than a team."""

import asyncio
from pathlib import Path
from typing import Any

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.messages import TextMessage
from autogen_core import CancellationToken
from autogen_ext.models.openai import OpenAIChatCompletionClient

from benchmarks.speed.clients import script
from benchmarks.speed.clients.forms import FORMS

_ABILITIES = {
    "family": "unknown",
    "vision": False,
    "function_calling": False,
    "json_output": True,
    "structured_output": True,
}


def run(url: str, cases: Path, count: int, folder: Path) -> None:
    asyncio.run(_run(url, script.read_cases(cases, count)))


async def _run(url: str, cases: list[str]) -> None:
    model = OpenAIChatCompletionClient(
        model=script.MODEL, base_url=url, api_key=script.KEY, model_info=_ABILITIES
    )

    async def play(case: str) -> Any:
        agents = {
            role: AssistantAgent(role, model, system_message=None, output_content_type=FORMS.get(role))
            for role in script.INSTRUCTIONS
        }

        async def ask(role: str, prompt: str) -> Any:
            token = CancellationToken()
            await agents[role].on_reset(token)  # the prompt holds the transcript
            response = await agents[role].on_messages([TextMessage(content=prompt, source="user")], token)
            return response.chat_message.content

        return await script.debate(case, ask)

    await script.play_all(cases, play)
    await model.close()
