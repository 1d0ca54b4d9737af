"""Finding a part of a log by its usual names, or by the one that `--field` gives."""

import functools
import json
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from beacof._data.header import fold
from beacof._json import encodable

Json = Mapping[str, Any]
USUAL: Mapping[str, Sequence[str]] = {
    "messages": (
        *("messages", "chat_history", "message_thread", "conversations", "conversation"),
        *("values.messages", "channel_values.messages"),
    ),
    "speaker": ("name", "speaker", "agent", "sender", "author", "from"),
    "text": ("content", "parts", "text", "message", "value"),
    "round": ("round",),
    "conversation": ("conversation", "conversation_id", "thread_id", "session_id"),
    "id": ("id", "conversation_id"),
    "question": ("question", "task"),
    "options": ("options", "choices"),
    "answer": ("answer", "gold"),
}


@attrs.frozen
class Fields:
    _given: Mapping[str, Sequence[str]] = attrs.field(factory=dict)

    def get(self, role: str, record: Json, usual: Sequence[str] = ()) -> Any:
        """None if the record lacks it. A dot in a name leads into an object."""
        for name in self._given.get(role, usual or USUAL[role]):
            if (found := record[name] if name in record else _within(record, name)) not in (None, ""):
                return found
        return None

    def text(self, role: str, record: Json) -> str:
        return text_of(self.get(role, record))


def _within(value: Any, path: str) -> Any:
    for name in path.split("."):
        if not isinstance(value, Mapping):
            return None
        wanted = _folded(name)
        value = next((part for key, part in value.items() if _folded(key) == wanted), None)
    return value


_folded = functools.lru_cache(maxsize=4096)(fold)


def text_of(value: Any) -> str:
    """Any value as text that can be stored."""
    if value is None:
        return ""
    try:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    except (TypeError, ValueError):  # a tool's result, with keys or a circle that JSON cannot hold
        text = str(value)
    return (text if text.isascii() else encodable(text)).replace("\0", " ").strip()
