"""Inspect's logs, through its own reader."""

import concurrent.futures
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from beacof._data.decoding import read_blocks
from beacof._data.limits import printable
from beacof._data.logs.fields import Json
from beacof._data.logs.later_turns import LaterTurns
from beacof._data.values import letters
from beacof._errors import InputError

_IN_JSON = re.compile(rb'\s*\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":')


def is_inspect_log(path: Path) -> bool:
    return path.suffix == ".eval" or bool(_IN_JSON.match(next(read_blocks(path, 200), b"")))


def read(path: Path) -> Any:
    try:
        from inspect_ai.log import read_eval_log
    except ImportError:
        raise InputError(
            f"{printable(path)} is a log of Inspect, which needs the extra `inspect`: pip install "
            "'.[inspect]' in the checkout."
        ) from None
    try:
        with concurrent.futures.ThreadPoolExecutor(1) as thread:  # it runs an event loop of its own
            return thread.submit(read_eval_log, str(path), resolve_attachments=True).result()
    except Exception as error:
        raise InputError(f"{printable(path)}: Inspect cannot read this log ({error!s:.200}).") from None


def conversations(path: Path) -> Iterator[Json]:
    """One for each sample. Its speakers are its agents, or where there are none, its models."""
    for sample in read(path).samples or ():
        opening = (
            sample.input if isinstance(sample.input, str) else "\n".join(one.text for one in sample.input)
        )
        options = dict(zip(letters(), sample.choices or (), strict=False))
        yield {
            "id": f"{sample.id}" + (f"-{sample.epoch}" if sample.epoch > 1 else ""),
            "question": opening,
            "options": options or None,
            # A target that is no option's letter may be a grader's rubric.
            "answer": sample.target if isinstance(sample.target, str) and sample.target in options else None,
            "messages": [*_messages(sample.events)],
        }


def _messages(events: list[Any]) -> Iterator[Json]:
    agents: dict[str | None, str | None] = {}
    scoring, later = set[str](), LaterTurns()
    for event in events:
        if event.event == "span_begin":
            agents[event.id] = event.name if event.type == "agent" else agents.get(event.parent_id)
            if event.type in ("scorer", "scorers") or event.parent_id in scoring:
                scoring.add(event.id)
        elif event.span_id in scoring:
            continue
        elif event.event == "model" and event.output.choices:
            name, message = agents.get(event.span_id) or event.model, event.output.message
            yield from later.among((one.role, one.text) for one in event.input)
            later.said(message.text)
            calls = [
                {"id": c.id, "name": c.function, "arguments": c.arguments} for c in message.tool_calls or ()
            ]
            yield {"role": "assistant", "name": name, "content": message.text, "tool_calls": calls}
        elif event.event == "tool" and not event.agent:  # what another agent says is no tool's result
            parts = event.result if isinstance(event.result, list) else [event.result]
            result = (
                event.error.message if event.error else "\n".join(str(getattr(p, "text", p)) for p in parts)
            )
            yield {"role": "tool", "tool_call_id": event.id, "content": result, "is_error": bool(event.error)}
