"""The items for tools in OpenAI's Responses API. Its other items are chat messages."""

from beacof._data.logs.fields import Json


def recognises(message: Json) -> bool:
    return message.get("type") in ("function_call", "function_call_output")


def as_chat(message: Json) -> Json:
    if message["type"] == "function_call":
        return {"role": "assistant", "tool_calls": [{**message, "id": message["call_id"]}]}
    return {"role": "tool", "tool_call_id": message["call_id"], "content": message["output"]}
