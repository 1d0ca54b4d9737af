"""An agent calling its tools before it speaks."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs

from beacof._agents.tools import NO_TOOL, Tool
from beacof._calls.asker import Asker, CallOptions
from beacof._calls.fields import Field
from beacof._calls.outside import Outcome, run_once
from beacof._calls.question import UNUSABLE, Prompt
from beacof._errors import BeacofError
from beacof._events.kinds import Message, ToolCall
from beacof._events.log import EventLog
from beacof._models.interface import NoTools, Wanted

_LONGEST = 8000  # characters of a result that a prompt shows
_ASK = "Before you speak, you may call a tool to find out more."


def finding(call: ToolCall) -> str:
    """A call as its agent's prompts show it."""
    arguments = ", ".join(f"{name}={_text(value, quoted=True)}" for name, value in call.arguments.items())
    return f"{call.tool}({arguments}) {'failed' if call.error else 'gave'}: {call.error or result_of(call)}"


def result_of(call: ToolCall) -> str:
    """All that is a source. The arguments are the agent's own words, and so are no evidence."""
    text = "" if call.error else _text(call.result)
    return (
        f"{text[:_LONGEST]} ({len(text) - _LONGEST:,} more characters left out)" if text[_LONGEST:] else text
    )


def _text(value: Any, quoted: bool = False) -> str:
    return value if isinstance(value, str) and not quoted else json.dumps(value, ensure_ascii=False)


@attrs.frozen
class ToolUse:
    """For one turn."""

    _asker: Asker
    _log: EventLog
    _turn: Message
    """The message that the calls prepare."""
    _tools: Mapping[str, Tool]
    _prompt: Callable[[str], Prompt]
    """From an instruction to a prompt that holds all that the agent has found so far."""

    async def run(self, most: int) -> None:
        """An unusable reply ends the calls, and the agent speaks with what it has."""
        made = 0
        while made < most:
            try:
                wanted = await self._wanted(f"tools {self._turn.round}")
            except UNUSABLE as error:
                self._asker.recorder.note(str(error), error.general)
                return
            if not wanted:
                return
            for one in wanted[: most - made]:
                await self._call(one)
            made += len(wanted)

    async def _wanted(self, step: str) -> Sequence[Wanted]:
        how = CallOptions(model=self._turn.model, seat=self._turn.author, step=step)
        if self._asker.calls_tools(self._turn.model):
            if self._asker.has_stored(f"{step} which"):  # its server refused them then
                return await self._instead_of_tools(how)
            prompt = self._prompt(
                f"{_ASK} Call one now if it could help. Only if none could, reply with the word Ready."
            )
            specs = tuple(tool.spec for tool in self._tools.values())
            try:
                reply = await self._asker.question(prompt, lambda reply, _: reply, how, tools=specs).one()
            except NoTools:
                return await self._instead_of_tools(how)
            if reply.tool_calls or not any(name in reply.texts[0] for name in self._tools):
                return reply.tool_calls
            # It wrote of a tool, perhaps in a form of call that its server does not parse.
            how["step"] = f"{step} unparsed"
        return await self._wanted_in_json(how)

    async def _instead_of_tools(self, how: CallOptions) -> Sequence[Wanted]:
        self._asker.recorder.note(f"{self._turn.model} takes no tools, so it was asked for them in JSON")
        return await self._wanted_in_json(how)

    async def _wanted_in_json(self, how: CallOptions) -> Sequence[Wanted]:
        """The tool first and then its arguments, so that a grammar can hold a small model to each."""
        listed = "".join(
            f"\n- {name}: {' '.join(one.spec.description.split())}" for name, one in self._tools.items()
        )
        prompt = self._prompt(
            f'{_ASK} The tools are:{listed}\nWhich do you call? For no more, say "{NO_TOOL}".'
        )
        choice = {"tool": Field.choice([*self._tools, NO_TOOL])}
        name = (await self._asker.structured(prompt, choice, how | {"step": f"{how['step']} which"}).one())[
            "tool"
        ]
        if name == NO_TOOL:
            return ()
        spec, arguments = self._tools[name].spec, {}
        if spec.parameters["properties"]:
            prompt = self._prompt(f"You call {name}: {spec.description}\nGive its arguments.")
            named = how | CallOptions(step=f"{how['step']} arguments")
            arguments = await self._asker.structured(prompt, _form(spec.parameters), named).one()
        return [Wanted(name, json.dumps(arguments))]

    async def _call(self, wanted: Wanted) -> None:
        turn, number = self._turn, self._log.hold()
        try:
            given = json.loads(wanted.arguments or "{}")
        except ValueError:
            given = wanted.arguments
        outcome = await self._outcome(wanted.name, given)
        call = ToolCall(
            round=turn.round,
            author=turn.author,
            message=turn.number,
            tool=wanted.name,
            arguments=given if isinstance(given, dict) else {"unreadable": given},
            result=outcome.result,
            error=outcome.error,
        )
        self._log.put(number, call)

    async def _outcome(self, name: str, given: Any) -> Outcome:
        if not (tool := self._tools.get(name)):
            return Outcome(error=f"there is no such tool; yours are {', '.join(self._tools)}")
        try:
            arguments = tool.checked(given)
        except ValueError as error:
            return Outcome(error=str(error))
        if self._asker.recorder.pool.model(self._turn.model).stands_in:
            return Outcome("A result.")

        def told(error: Exception) -> str:
            if isinstance(error, BeacofError):  # such as a cap, reached by a tool that asks a model
                raise error
            return f"{type(error).__name__}: {error}"

        step = f"tool {self._turn.round}"
        return await run_once(
            self._asker, self._turn.author, step, name, tool.function, given, (), arguments, told
        )


def _form(parameters: Mapping[str, Any]) -> Field:
    """Strict schemas have nothing optional, so every parameter is asked for, and its default is shown."""
    properties = parameters["properties"]
    shown = {name: _plain(one, parameters.get("$defs", {})) for name, one in properties.items()}
    hints = (
        f'"{name}": <{json.dumps(one.get("enum") or one.get("type", "any"))[1:-1]}'
        + (f", usually {json.dumps(properties[name]['default'])}>" if "default" in properties[name] else ">")
        for name, one in shown.items()
    )
    schema = {"type": "object", "properties": shown, "required": list(shown), "additionalProperties": False}
    # The tool checks the values, and tells the model what is wrong with them.
    return Field(schema, dict, f"{{{', '.join(hints)}}}", dict.fromkeys(shown, Field.text()))


def _plain(schema: Any, definitions: Mapping[str, Any], depth: int = 0) -> Any:
    """Without references, titles and defaults, which not every server takes."""
    if isinstance(schema, list):
        return [_plain(one, definitions, depth) for one in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return (
            {}
            if depth > 4
            else _plain(definitions[schema["$ref"].rpartition("/")[2]], definitions, depth + 1)
        )
    kept = {
        key: _plain(part, definitions, depth)
        for key, part in schema.items()
        if key not in ("title", "default")
    }
    if "properties" in schema:
        kept["properties"] = {
            name: _plain(one, definitions, depth) for name, one in schema["properties"].items()
        }
        kept |= {"required": list(schema["properties"]), "additionalProperties": False}
    return kept
