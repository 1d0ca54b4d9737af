"""Write the logs in this folder with the real frameworks, whose versions cannot share our environment.

python -m tests.logs.write autogen     with the dependency group `peers`
python -m tests.logs.write inspect     with `peers-inspect`
"""

import asyncio
import json
import sys
import tempfile
from pathlib import Path

from tests.support import Server
from tests.support.team import RESULT, TASK, deliveries, serve

HERE = Path(__file__).parent


async def autogen(url):
    from autogen_agentchat.agents import AssistantAgent
    from autogen_agentchat.teams import RoundRobinGroupChat
    from autogen_ext.models.openai import OpenAIChatCompletionClient

    able = dict.fromkeys(("function_calling", "json_output", "structured_output", "vision"), True)
    client = OpenAIChatCompletionClient(
        model="test", base_url=url, api_key="-", model_info=able | {"family": "unknown"}
    )
    buyer = AssistantAgent("buyer", client, tools=[deliveries], reflect_on_tool_use=True)
    manager = AssistantAgent("manager", client, system_message="You are the manager.")
    result = await (team := RoundRobinGroupChat([buyer, manager], max_turns=2)).run(task=TASK)
    (HERE / "autogen_messages.jsonl").write_text(
        "".join(json.dumps(one.dump()) + "\n" for one in result.messages)
    )
    (HERE / "autogen_result.json").write_text(result.model_dump_json() + "\n")
    (HERE / "autogen_state.json").write_text(json.dumps(await team.save_state()) + "\n")


def inspect(url):
    import inspect_ai
    from inspect_ai.agent import agent, run
    from inspect_ai.dataset import Sample
    from inspect_ai.log import write_eval_log
    from inspect_ai.model import ChatMessageSystem, ModelOutput, execute_tools, get_model
    from inspect_ai.scorer import choice
    from inspect_ai.solver import multiple_choice, solver
    from inspect_ai.tool import ToolDef

    async def look_up(supplier: str) -> str:
        return RESULT

    tools = [ToolDef(look_up, "deliveries", "A supplier's record.", {"supplier": "Its name."})]

    @agent
    def member(role):
        async def execute(state):
            while True:
                output = await get_model().generate([ChatMessageSystem(content=role), *state.messages], tools)
                state.messages.append(output.message)
                if not output.message.tool_calls:
                    return state
                state.messages += (await execute_tools(state.messages, tools)).messages

        return execute

    @solver
    def team():
        async def solve(state, generate):
            for name in ("buyer", "manager"):
                state.messages = (
                    await run(member(f"You are the {name}."), state.messages, name=name)
                ).messages
            return state

        return solve

    def evaluate(name, task, model):
        with tempfile.TemporaryDirectory() as scratch:
            (log,) = inspect_ai.eval(task, model=model, log_dir=scratch, display="none")
            log.eval.revision = log.eval.model_base_url = None
            log.eval.model_args = {}
            write_eval_log(log, str(HERE / name), format="json")

    model = get_model("openai-api/local/test", base_url=url, api_key="-")
    evaluate("inspect_team.json", inspect_ai.Task([Sample(TASK)], solver=team()), model)
    samples = [Sample(f"Question {n}?", choices=["this", "that"], target="A") for n in range(3)]
    outputs = [ModelOutput.from_content("mockllm/model", said) for said in ("ANSWER: B", "Hm.", "ANSWER: A")]
    task = inspect_ai.Task(samples, solver=multiple_choice(), scorer=choice())
    evaluate("inspect_answers.json", task, get_model("mockllm/model", custom_outputs=outputs))


if __name__ == "__main__":
    with Server(raw=serve) as server:
        asyncio.run(autogen(server.url)) if sys.argv[1] == "autogen" else inspect(server.url)
