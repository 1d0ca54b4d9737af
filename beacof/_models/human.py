"""The route to a person at the terminal."""

import itertools
import math
import shutil
import sys
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import anyio
import anyio.to_thread

from beacof._errors import StopRun
from beacof._json import encodable, to_json
from beacof._models.interface import JSON_WANTED, Call, Reply, Route
from beacof._models.spec import Price
from beacof._text import safe

HUMAN = "human"
Schema = Mapping[str, Any]
_ASKED_AS = {"speech": "your words"}


def dealt(models: Sequence[str]) -> Iterator[str]:
    """A model for each seat in turn. A person takes one seat, unless no model is there to take the rest."""
    return itertools.chain(models, itertools.cycle([one for one in models if one != HUMAN] or models))


def _print(lines: Iterable[str]) -> None:
    width = shutil.get_terminal_size().columns
    for line in lines:
        print(textwrap.fill(safe(line), width, break_on_hyphens=False), file=sys.stderr)


class Human(Route):
    """It shows a seat's prompt, without the lines that it has shown before, and asks for each field."""

    kind = "human"
    price = Price(input=0, output=0)
    one_sample = True

    def __init__(self) -> None:
        self._episode: object = None
        self._shown: dict[str, Counter[str]] = defaultdict(Counter)
        self._typed: dict[tuple[str, str, str], str] = {}
        """By seat, step and field, so that a reply which is asked for again need not be typed again."""

    async def send(self, call: Call) -> Reply:
        request = call.request
        if call.affinity != self._episode:
            self._episode, self._shown, self._typed = call.affinity, defaultdict(Counter), {}
        self._show(call.seat, request.messages[-1]["content"])
        notes = (f"(a person at the terminal) played {call.seat}",)
        if request.logprobs:
            label = await self._value({"type": "string", "enum": call.cue.labels}, "answer", call)
            return Reply(label, first_token={label: 1.0}, notes=notes)
        if request.schema:
            return Reply(to_json(await self._value(request.schema, "", call)).decode(), notes=notes)
        return Reply(await self._value({"type": "string"}, "speech", call), notes=notes)

    def _show(self, seat: str, prompt: str) -> None:
        *earlier, question = prompt.split("\n\n")
        seen, before = Counter[str](), self._shown[seat]
        print(f"\n--- {safe(seat)} ---", file=sys.stderr)
        for paragraph in earlier:
            new = []
            for line in paragraph.splitlines():
                seen[line] += 1
                new += [line] * (seen[line] > before[line])
            if new:
                _print([*new, ""])
        before |= seen
        asked = (line for line in question.splitlines() if not line.startswith(JSON_WANTED))
        _print(asked)

    async def _value(self, schema: Schema, name: str, call: Call) -> Any:
        if schema.get("type") == "object":
            # Free text comes last, so that Ctrl-C before the reply is whole loses a choice at most.
            parts = schema.get("properties", {})
            order = sorted(
                parts,
                key=lambda key: (
                    parts[key].get("type") == "string" and "enum" not in parts[key],
                    key == "speech",
                ),
            )
            values = {key: await self._value(parts[key], f"{name} {key}".strip(), call) for key in order}
            return {key: values[key] for key in parts}
        key, wanted = (call.seat, call.step, name), _wanted(schema)
        label = _ASKED_AS.get(name, name.replace("_", " ")).capitalize() + f" ({wanted})" * bool(wanted)
        while True:
            kept = self._typed.get(key, "")
            typed = await _line(label + " [Enter keeps what you typed]" * bool(kept)) or kept
            try:
                value = _read(schema, typed)
            except ValueError:
                print(f"Please give {safe(wanted) or 'some words'}.", file=sys.stderr)
            else:
                self._typed[key] = typed
                return value


async def _line(label: str) -> str:
    print(f"{safe(label)}: ", end="", file=sys.stderr, flush=True)
    try:
        return encodable(await anyio.to_thread.run_sync(input, abandon_on_cancel=True)).strip()
    except (EOFError, OSError, UnicodeError):
        raise StopRun("A person has a seat, and nothing more can be read from the terminal.") from None


def _wanted(schema: Schema) -> str:
    if "enum" in schema:
        return f"one of {', '.join(map(str, schema['enum']))}"
    if (kind := schema.get("type")) == "array":
        return f"with commas between, each {_wanted(schema.get('items', {})) or 'a text'}"
    if kind in ("number", "integer"):
        bounds = (
            f" from {schema['minimum']} to {schema['maximum']}"
            if "maximum" in schema and "minimum" in schema
            else ""
        )
        return f"a {'whole ' * (kind == 'integer')}number{bounds}"
    return "yes or no" if kind == "boolean" else ""


def _read(schema: Schema, typed: str) -> Any:
    """Raises `ValueError` for a slip."""
    kind = schema.get("type")
    if kind == "array":
        return [_read(schema.get("items", {}), part.strip()) for part in typed.split(",") if part.strip()]
    if "enum" in schema or kind == "boolean":
        options = (
            {str(one): one for one in schema["enum"]} if "enum" in schema else {"yes": True, "no": False}
        )
        (meant,) = [typed] if typed in options else [one for one in options if _plain(one) == _plain(typed)]
        return options[meant]
    if kind in ("number", "integer"):
        number = float(typed)
        within = math.isfinite(number) and schema.get("minimum", number) <= number <= schema.get(
            "maximum", number
        )
        if not within or (kind == "integer" and not number.is_integer()):
            raise ValueError
        return int(number) if kind == "integer" else number
    if not typed:
        raise ValueError
    return typed


def _plain(text: str) -> str:
    return text.casefold().replace("_", " ").rstrip(".")
