"""LangChain's messages, as `messages_to_dict`, `dumpd` and `model_dump` write them."""

from beacof._data.logs.fields import Json

_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool", "function": "tool"}


def _fields(message: Json) -> Json:
    inner = message.get("kwargs") if "lc" in message else message.get("data")
    return inner if isinstance(inner, dict) else message


def recognises(message: Json) -> bool:
    return "content" in (fields := _fields(message)) and "type" in fields and _role(fields) is not None


def _role(fields: Json) -> str | None:
    kind = str(fields["type"]).removesuffix("MessageChunk").lower()
    return fields.get("role") if kind == "chat" else _ROLES.get(kind)


def as_chat(message: Json) -> Json | None:
    fields = _fields(message)
    return {**fields, "role": _role(fields), "is_error": fields.get("status") == "error"}
