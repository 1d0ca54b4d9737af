"""OpenTelemetry's GenAI spans, as OTLP's JSON or as the SDK's console exporter writes them."""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from beacof._data.limits import BadValue
from beacof._data.logs.fields import Json, text_of
from beacof._data.logs.later_turns import LaterTurns


class Span(NamedTuple):
    trace: str
    id: str
    parent: str
    end: Any
    attributes: Json
    """Those that begin with `gen_ai.`, without that."""


def recognises(record: Json) -> bool:
    return "resourceSpans" in record or ("attributes" in record and bool({"context", "traceId"} & {*record}))


def spans_in(record: Json) -> Iterator[Span]:
    if "context" in record:
        context = record["context"]
        place = context["trace_id"], context["span_id"], record.get("parent_id") or ""
        yield Span(*place, record["end_time"], _ours(record["attributes"] or {}, record.get("events")))
    elif "traceId" in record:
        place = record["traceId"], record["spanId"], record.get("parentSpanId", "")
        yield Span(*place, int(record["endTimeUnixNano"]), _ours(record["attributes"], record.get("events")))
    else:
        for scope in (one for resource in record["resourceSpans"] for one in resource.get("scopeSpans", ())):
            for span in scope.get("spans", ()):
                yield from spans_in({"attributes": [], **span})


def _ours(attributes: Any, events: Any) -> Json:
    """The messages may be on the span, or on an event of it."""
    found: dict[str, Any] = {}
    for given in (*(event.get("attributes") or {} for event in events or ()), attributes):
        found |= given if isinstance(given, dict) else _value({"kvlistValue": {"values": given}})
    return {key.removeprefix("gen_ai."): value for key, value in found.items() if key.startswith("gen_ai.")}


def _value(wrapped: Json) -> Any:
    if "kvlistValue" in wrapped:
        return {one["key"]: _value(one.get("value", {})) for one in wrapped["kvlistValue"].get("values", ())}
    if "arrayValue" in wrapped:
        return [_value(one) for one in wrapped["arrayValue"].get("values", ())]
    return next(iter(wrapped.values()), None)


def conversations(spans: Iterable[Span]) -> Iterator[Json]:
    """One for each `gen_ai.conversation.id`, or else for each trace."""
    by_id = {(span.trace, span.id): span for span in spans}
    groups = defaultdict(list)
    for span in sorted((one for one in by_id.values() if one.attributes), key=lambda one: one.end):
        groups[_inherited("conversation.id", span, by_id) or span.trace].append(span)
    found: list[Json] = [{"id": key, "messages": [*_messages(own, by_id)]} for key, own in groups.items()]
    if not any(
        message["role"] == "assistant" and "parts" in message for one in found for message in one["messages"]
    ):
        raise BadValue(
            "its spans hold no messages. Record them with "
            "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only, or your framework's like setting"
        )
    return (one for one in found if one["messages"])


def _inherited(name: str, span: Span | None, by_id: Mapping[tuple[str, str], Span]) -> Any:
    for _ in by_id:  # which ends a circle of parents
        if span is None or name in span.attributes:
            break
        span = by_id.get((span.trace, span.parent))
    return span and span.attributes.get(name)


def _messages(spans: list[Span], by_id: Mapping[tuple[str, str], Span]) -> Iterator[Json]:
    """An agent's span repeats its last model call's output, and each input repeats what came before."""
    answered, last, begun, later = set(), dict[Any, Any](), False, LaterTurns()
    for span in spans:
        given, name = span.attributes, _inherited("agent.name", span, by_id)
        if "tool.call.result" in given:
            answered.add(key := given.get("tool.call.id", span.id))
            call = {"id": key, "name": given.get("tool.name"), "arguments": given.get("tool.call.arguments")}
            yield {"role": "assistant", "name": name, "tool_calls": [call]}
            yield {"role": "tool", "tool_call_id": key, "content": given["tool.call.result"]}
        heard = _listed(given, "input.messages", "prompt")
        if heard and not begun:
            begun = True
            yield from itertools.takewhile(lambda one: one["role"] in ("system", "user"), heard)
        yield from later.among((one["role"], _words(one)) for one in heard)
        for part in (part for one in heard for part in one["parts"]):
            if part.get("type") == "tool_call_response" and part.get("id") not in answered:
                answered.add(part.get("id"))
                yield {"role": "tool", "parts": [part]}
        for message in _listed(given, "output.messages", "completion")[-1:]:
            if last.get(name) != message["parts"] or given.get("operation.name") != "invoke_agent":
                last[name] = message["parts"]
                later.said(_words(message))
                yield {"role": "assistant", "name": name or message.get("name"), "parts": message["parts"]}


def _words(message: Json) -> str:
    return "\n".join(text_of(part.get("content")) for part in message["parts"] if part.get("type") == "text")


def _listed(attributes: Json, key: str, flattened: str) -> list[Json]:
    """Some instrumentations write `prompt.0.content` and so on in the place of one list."""
    if key in attributes:
        messages: list[Json] = json.loads(given) if isinstance(given := attributes[key], str) else given
        return messages
    prefixes = (f"{flattened}.{number}." for number in itertools.count())
    return [
        {
            "role": attributes[f"{at}role"],
            "parts": [{"type": "text", "content": attributes.get(f"{at}content")}],
        }
        for at in itertools.takewhile(lambda at: f"{at}role" in attributes, prefixes)
    ]
