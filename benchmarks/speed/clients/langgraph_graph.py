"""The debate as a LangGraph state graph, without a checkpointer."""

import asyncio
import operator
from pathlib import Path
from typing import Annotated, Any, TypedDict

from langchain_openai import ChatOpenAI
from langgraph.graph import START, StateGraph

from benchmarks.speed.clients import script
from benchmarks.speed.clients.forms import FORMS

# The library shares its connections between models, so every batch has to run on the same loop.
_LOOP = asyncio.Runner()


class State(TypedDict, total=False):
    case: str
    transcript: Annotated[list[str], operator.add]
    form: Any


def run(url: str, cases: Path, count: int, folder: Path) -> None:
    graph = _graph(ChatOpenAI(model=script.MODEL, base_url=url, api_key=script.KEY))
    states = [{"case": case, "transcript": []} for case in script.read_cases(cases, count)]
    limits = {"max_concurrency": script.CONCURRENCY, "recursion_limit": 2 * script.CALLS}
    _LOOP.run(graph.abatch(states, limits))


def _graph(model: ChatOpenAI) -> Any:
    def node(role: str) -> Any:
        runnable = model.with_structured_output(FORMS[role]) if role in FORMS else model

        async def act(state: State) -> State:
            reply = await runnable.ainvoke(script.prompt(role, state["case"], state["transcript"]))
            return {"form": reply} if role in FORMS else {"transcript": [f"{role}: {reply.content}"]}

        return act

    async def after_evaluation(state: State) -> str:
        rounds, seat = divmod(len(state["transcript"]), len(script.SIDES))
        return script.SIDES[seat] if seat else "judge" if rounds == script.ROUNDS else "coordinator"

    graph = StateGraph(State)
    for role in script.INSTRUCTIONS:
        graph.add_node(role, node(role))
    graph.add_edge(START, script.SIDES[0]).add_edge("coordinator", script.SIDES[0])
    for side in script.SIDES:
        graph.add_edge(side, "evaluator")
    return graph.add_conditional_edges("evaluator", after_evaluation).set_finish_point("judge").compile()
