"""From chat messages to who said what, after which calls of tools. Other formats are turned into these."""

import contextlib
import json
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import Any

import attrs

from beacof._data.limits import BadValue, quote
from beacof._data.logs import autogen, langchain, responses
from beacof._data.logs.fields import Fields, Json, text_of
from beacof._json import OPTIONAL, to_json

DIALECTS = (autogen, langchain, responses)
"""Each has `recognises` and `as_chat`, for one message."""
_USERS, _SYSTEM, _TOOLS = ("user", "human"), ("system", "developer"), ("tool", "function")
_ANYONE = ("assistant", "ai", "model", "gpt", "")
_CALLS, _RESULTS = ("tool_use", "tool_call"), ("tool_result", "tool_call_response")
_LONGEST_NAME = 200


@attrs.frozen
class LoggedCall:
    tool: str
    arguments: dict[str, Any]
    result: str
    failed: bool = attrs.field(default=False, metadata=OPTIONAL)


@attrs.frozen
class LoggedMessage:
    speaker: str
    text: str
    """Empty if the speaker only called tools."""
    round: int | None = None
    answer: str = attrs.field(default="", metadata=OPTIONAL)
    calls: tuple[LoggedCall, ...] = attrs.field(default=(), metadata=OPTIONAL)
    """Those that the speaker made since its last message."""
    from_user: bool = attrs.field(default=False, metadata=OPTIONAL)
    """What a user says adds to the task, and is not checked."""


@attrs.frozen
class Chat:
    task: str
    system: str
    messages: tuple[LoggedMessage, ...]


def is_message(record: Json, fields: Fields) -> bool:
    return (
        "role" in record
        or "tool_calls" in record
        or fields.get("text", record) is not None
        or _dialect(record) is not None
    )


def _dialect(message: Json) -> Any:
    return next((one for one in DIALECTS if one.recognises(message)), None)


def read_chat(messages: Iterable[Any], fields: Fields, question: str) -> Chat:
    reader = _Reader(fields, question)
    for number, message in enumerate(messages, 1):
        try:
            if not isinstance(message, dict):
                raise BadValue('is not an object such as {"name": "ann", "content": "…"}')
            dialect = _dialect(message)
            if chat := dialect.as_chat(message) if dialect else message:
                reader.take(chat)
        except BadValue as error:
            raise BadValue(f"message {number} {error}") from None
        except (LookupError, TypeError, AttributeError):
            raise BadValue(f"message {number} lacks a part that its format has, or has a wrong one") from None
    return reader.chat()


class _Reader:
    def __init__(self, fields: Fields, question: str) -> None:
        self._fields, self._task, self._system = fields, [question] * bool(question), list[str]()
        self._messages: list[LoggedMessage] = []
        self._users = {*_USERS, ""}
        self._asked: dict[Any, deque[tuple[str, str, dict[str, Any]]]] = defaultdict(deque)
        """By id, the calls that await a result, in their order: the caller, the tool and the arguments."""
        self._found: dict[str, list[LoggedCall]] = defaultdict(list)
        """By caller. Those of a caller without a name go to whoever speaks next."""
        self._caller = ""

    def take(self, message: Json) -> None:
        role, content = text_of(message.get("role")), self._fields.get("text", message)
        name = self._fields.text("speaker", message)
        blocks = content if isinstance(content, list) else [content]
        if role.lower() in _TOOLS and not any(_kind(block) in _RESULTS for block in blocks):
            self._result({**message, "content": content}, "")
            return
        if not name and role.lower() not in (*_USERS, *_SYSTEM, *_TOOLS, *_ANYONE):
            name = role
        if len(name := " ".join(name.split())) > _LONGEST_NAME:
            raise BadValue(f"has {quote(name)} for its speaker, which is too long for a name")
        older = [message["function_call"]] if message.get("function_call") else []
        for call in (*(one for one in blocks if _kind(one) in _CALLS), *(message.get("tool_calls") or older)):
            self._call(call, name)
        for block in (one for one in blocks if _kind(one) in _RESULTS):
            self._result(block, name if role == "assistant" else "")
        if text := "\n".join(_texts(blocks)):
            self._said(role.lower() or name.lower(), name, text, message)

    def _call(self, call: Json, caller: str) -> None:
        function = call["function"] if isinstance(call.get("function"), dict) else call
        given: Any = next((function[key] for key in ("arguments", "args", "input") if key in function), {})
        if call.get("id"):
            self._asked.pop(call["id"], None)
        self._asked[call.get("id") or None].append((caller, text_of(function.get("name")), _arguments(given)))
        self._caller = caller

    def _result(self, given: Json, caller: str) -> None:
        key = next((given[key] for key in ("tool_call_id", "tool_use_id", "id") if given.get(key)), None)
        unasked = (caller or self._caller, text_of(given.get("name")) or "tool", dict[str, Any]())
        caller, tool, arguments = waiting.popleft() if (waiting := self._asked.get(key)) else unasked
        value = given.get("content", given.get("response", given.get("result")))
        worded = isinstance(value, list) and value and all(_kind(one) == "text" for one in value)
        result = "\n".join(_texts(value)) if worded else text_of(value)
        self._found[caller].append(LoggedCall(tool, arguments, result, bool(given.get("is_error"))))

    def _said(self, role: str, name: str, text: str, message: Json) -> None:
        if role in _SYSTEM:
            self._system.append(text)
            return
        # Frameworks pass an agent's words on as a user's, under the agent's name.
        if role in _USERS and (name.lower() in self._users or not (self._messages or self._task)):
            self._users.add(name.lower())
            if self._messages:
                self._messages.append(LoggedMessage(name or "user", text, from_user=True))
            elif text not in self._task:
                self._task.append(text)
            return
        if not name:
            raise BadValue(
                "does not say who wrote it, so the speakers cannot be told apart. Name the field with "
                "--field speaker=NAME, or for a log of one agent, --field speaker=role"
            )
        if not (message.get("tool_calls") or message.get("function_call")):
            self._asked.pop(None, None)  # one that went unanswered must not take a later call's result
        calls = (*self._found.pop("", ()), *self._found.pop(name, ()))
        round = self._fields.text("round", message).removesuffix(".0")
        if round and not (round.isascii() and round.isdigit() and len(round) < 10):
            raise BadValue(f"has {quote(round)} for its round, which is not a whole number")
        answer = text_of(message.get("answer"))
        self._messages.append(LoggedMessage(name, text, int(round) if round else None, answer, calls))
        self._caller = name

    def chat(self) -> Chat:
        silent = (LoggedMessage(name, "", calls=tuple(calls)) for name, calls in self._found.items() if name)
        return Chat("\n".join(self._task), "\n".join(self._system), (*self._messages, *silent))


def _kind(block: Any) -> Any:
    return block.get("type") if isinstance(block, dict) else None


def _texts(blocks: Iterable[Any]) -> Iterator[str]:
    """Reasoning and images are not said to anyone. An object without a type is a structured message."""
    for block in blocks:
        keys = block.keys() if isinstance(block, dict) else None
        if _kind(block) in ("text", "input_text", "output_text") or keys == {"text"}:
            block = block.get("text", block.get("content"))
        elif _kind(block) or keys == {"data"}:
            continue
        if text := text_of(block):
            yield text


def _arguments(given: Any) -> dict[str, Any]:
    with contextlib.suppress(ValueError, TypeError, RecursionError):
        parsed = json.loads(given) if isinstance(given, str) else given
        if isinstance(parsed, dict) and to_json(parsed):
            return parsed
    return {"arguments": text_of(given)} if given else {}
