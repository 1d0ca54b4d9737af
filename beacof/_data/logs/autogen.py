"""AutoGen AgentChat's messages, as `message.dump()` and a team's `save_state()` write them."""

from typing import Any

from beacof._data.logs.fields import Json


def recognises(message: Json) -> bool:
    return "source" in message and ("models_usage" in message or str(message.get("type")).endswith("Message"))


def as_chat(message: Json) -> Json | None:
    """None for an event that nobody hears, such as a thought or the choice of the next speaker."""
    kind, name, content = str(message.get("type", "TextMessage")), message["source"], message.get("content")
    said = {"role": "user" if name == "user" else "assistant", "name": name}
    if kind == "ToolCallRequestEvent":
        return said | {"tool_calls": content}
    if kind == "ToolCallExecutionEvent":
        return said | {"content": [_result(one) for one in content or ()]}
    if kind == "CodeExecutionEvent":
        return said | {"content": [_result({"name": "code", "content": message["result"]["output"]})]}
    if kind == "MemoryQueryEvent":
        return said | {"content": [_result({**one, "name": "memory"}) for one in content or ()]}
    return None if kind.endswith("Event") else said | {"content": content}


def _result(given: Json) -> dict[str, Any]:
    return {**given, "type": "tool_result", "tool_use_id": given.get("call_id")}


def thread_of(state: Json) -> Any:
    """In a team's state, the messages are its manager's."""
    agents = state.get("agent_states")
    held = agents.values() if isinstance(agents, dict) else ()
    return next((one["message_thread"] for one in held if "message_thread" in one), None)
