"""A monitor in a LangGraph graph: python examples/monitor_langgraph.py MODEL http://localhost:8000/v1"""

import asyncio
import sys

from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import create_react_agent

import beacof


def deliveries(supplier: str) -> str:
    """A supplier's record of deliveries."""
    return f"{supplier} made 40 deliveries last year. 13 of them were late."


async def main(model: str, url: str, task: str = "Should we renew our contract with Tarn Valves?") -> None:
    chat = ChatOpenAI(model=model, base_url=url, api_key="unused")
    graph = StateGraph(MessagesState)
    graph.add_node("buyer", create_react_agent(chat, [deliveries], prompt="You are the buyer.", name="buyer"))
    graph.add_node("manager", create_react_agent(chat, [], prompt="You are the manager.", name="manager"))
    graph.add_edge(START, "buyer").add_edge("buyer", "manager")
    seen = 1  # the task
    async with beacof.Monitor(model=f"openai/{model}", api_base=url, task=task) as monitor:
        async for update in graph.compile().astream({"messages": task}, stream_mode="updates"):
            ((name, state),) = update.items()
            new, seen = state["messages"][seen:], len(state["messages"])
            results = [message.text for message in new if message.type == "tool"]
            verdict = await monitor.observe(name, new[-1].text, sources=results)
            print(f"{name}: trust {monitor.trust(name):.2f}", *verdict.unsupported, verdict.error)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
