"""Printing a stored episode."""

import itertools
import sys
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import orjson

from beacof import Case, InputError, Record, load
from beacof._analysis.rows import parameters, prompt_text
from beacof._calls.text import title
from beacof._errors import unknown
from beacof._json import from_plain, to_json
from beacof._store.store import Store
from scenarios import badges, retold
from sims.calls import origin
from sims.narrator import Narrator
from sims.output import console, tell


def show(
    run: Path,
    case: str | None = None,
    /,
    *,
    arm: str | None = None,
    repeat: int | None = None,
    prompts: bool = False,
) -> None:
    """Print a case's episodes.

    Args:
        case: Its id; by default the first.
        arm: Only this arm's.
        repeat: Only this repeat's, from 0.
        prompts: Add the request and the reply behind each step.
    """
    summary = load(run).summary
    with Store.open(run) as store:
        case = from_plain(store.case(0), Case).id if case is None else case
        if (position := store.position_of(case)) is None:
            raise unknown("case", case, [one.id for one in store.cases()])
        keys = store.begun(position)
        if keys and arm not in (None, *(key.arm for key in keys)):
            raise unknown("arm", arm or "", dict.fromkeys(key.arm for key in keys))
        if not (keys := [key for key in keys if arm in (None, key.arm) and repeat in (None, key.repeat)]):
            raise InputError(f"{run} has no such episode of case {case}: it has not been played.")
        narrator = Narrator(console(sys.stdout), from_plain(store.case(position), Case))
        for key in keys:
            narrator.begin(f"{key.arm}, repeat {key.repeat}")
            if start := store.events.start(key):
                for meeting in store.events.meetings(key):
                    narrator.met(meeting, start)
            _episode(narrator, store.episode(key), summary["scenario"])
            for call in store.calls.told(key) if prompts else ():
                _call(narrator, call)
    if summary["notice"]:
        tell(summary["notice"])


def _episode(narrator: Narrator, stored: dict[str, Any] | None, scenario: str) -> None:
    if not stored:
        narrator.passage("It has not finished.")
        return
    record = from_plain(stored, Record)
    record = attrs.evolve(record, **retold(scenario, record))

    def calls_before(number: int | None) -> None:
        for call in (call for call in record.tool_calls if call.turn == number):
            narrator.called(call.caller, call.tool, call.arguments, call.result, call.error)

    for badge, speakers in badges(record.setup).items():
        for speaker in speakers:
            narrator.passage(f"{badge}: {title(str(speaker))}", "dim")
    calls_before(None)
    for round, turns in itertools.groupby(enumerate(record.turns), key=lambda entry: entry[1].round):
        for number, turn in turns:
            narrator.begin_round(round)
            calls_before(number)
            narrator.turn(turn)
            narrator.evaluated(turn)
            for name in (name for name, after in record.removed.items() if after == number + 1):
                narrator.removed(name)
        narrator.beliefs([state for state in record.beliefs if state.round == round])
    narrator.outcome(record)
    lines = [f"Failed: {record.error}"] if record.error else []
    lines += [f"Set-up: {textwrap.shorten(to_json(record.setup).decode(), 400)}"] * bool(record.setup)
    lines += [f"Note: {note}" for note in record.notes]
    lines += [", ".join(f"{name} {value:.3g}" for name, value in record.metrics.items())]
    narrator.passage("\n" + "\n".join(lines), "dim")


def _call(narrator: Narrator, call: Mapping[str, Any]) -> None:
    request, reply = call["request"], call["reply"]
    narrator.heading(f"{call['seat']} at {call['step']} ({origin(call)})")
    if request:
        narrator.verbatim(f"Request: {orjson.dumps(parameters(request, reply)).decode()}", "dim")
    narrator.verbatim(prompt_text(request) if request else "The prompt was not kept (keep_prompts=false).")
    for text in reply["texts"]:
        narrator.verbatim(f"\nReply: {text}", "bold")
    if reply["first_token"]:
        narrator.verbatim(f"First token: {orjson.dumps(reply['first_token']).decode()}", "dim")
