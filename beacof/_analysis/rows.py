"""A run as flat rows, which a data frame takes as they are."""

from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from beacof._analysis.parts import Part, stored_parts
from beacof._calls.keys import EpisodeKey
from beacof._events.kinds import BeliefUpdate, Evidence, Message, ToolCall
from beacof._events.mechanism import Start
from beacof._events.telling import told
from beacof._json import to_json, to_plain
from beacof._scenario.projection import beliefs_of, turns_of
from beacof._scenario.records import Record
from beacof._store.store import Store

FlatRow = dict[str, Any]
KINDS = ("episodes", "turns", "claims", "beliefs", "tool_calls", "calls", "encounters", "snapshots")


def rows_of(store: Store, kind: str) -> Iterator[FlatRow]:
    if kind == "calls":
        yield from _calls(store)
        return
    for key, record in store.records():
        if kind == "episodes":
            yield flat_row(record)
        elif kind == "snapshots":
            yield from (_place(record) | row for row in _snapshots(store, key))
        else:
            for part in stored_parts(store, key, record):
                when = {"round": part.meeting.round, "encounter": part.meeting.number} if part.meeting else {}
                yield from (_place(record) | when | row for row in _OF_PART[kind](part))


def flat_row(record: Record) -> FlatRow:
    outcome = {
        f"outcome_{name}": to_json(value).decode() if isinstance(value, list | dict) else value
        for name, value in record.outcome.items()
    }
    row = _place(record) | {"status": record.status}
    rest = {"turns": len(record.turns), **attrs.asdict(record.usage), "error": record.error}
    metrics = {f"metric_{k}" if k in row or k in rest else k: value for k, value in record.metrics.items()}
    return row | metrics | outcome | rest


def _place(record: Record) -> FlatRow:
    return {"case": record.case, "arm": record.arm, "repeat": record.repeat}


def _turns(part: Part) -> Iterator[FlatRow]:
    if part.meeting:  # nothing but words is said in an encounter
        for one in (event for event in part.events if isinstance(event, Message)):
            yield {
                "speaker": one.author,
                "listener": ", ".join(one.audience or ()),
                "text": one.text,
                "model": one.model,
            }
        return
    for number, turn in to_plain(turns_of(part.events)).items():
        evaluation, heard_by = turn.pop("evaluation") or {}, turn.pop("heard_by", ())
        turn = {key: value for key, value in turn.items() if key not in ("evaluations", "aside")}
        turn |= {"heard_by": ", ".join(heard_by[1:]) or "nobody"} if heard_by else {}
        tables = {
            name: turn.pop(name) for name in ("payoffs", "forecast", "advantages", "expected_utilities")
        }
        tables |= {"score": evaluation.get("scores"), "score_confidence": evaluation.get("confidence")}
        spread = {
            f"{name}_{key}": value for name, table in tables.items() for key, value in (table or {}).items()
        }
        unsupported = "\n".join(evaluation.get("unsupported", ())) or None
        yield {"turn": int(number), **turn, "error": turn.get("error"), "unsupported": unsupported, **spread}


def _claims(part: Part) -> Iterator[FlatRow]:
    """Of a user's evaluator only the unsupported ones are known, and have no chances."""
    for one in (event for event in part.events if isinstance(event, Evidence)):
        who = {"round": one.round, "turn": one.message, "speaker": one.subject}
        who |= {"observer": one.observer} if one.observer else {}
        if not (claims := to_plain(one.evaluation.claims)):
            bare = {"support": None, "falsehood": None, "verdict": "unsupported"}
            claims = [{"sentence": sentence, **bare} for sentence in one.evaluation.unsupported]
        for claim in claims:
            said_by, _ = claim.pop("repeats", (None, None))
            yield who | claim | ({"passed_on_from": said_by} if said_by else {})


def _tool_calls(part: Part) -> Iterator[FlatRow]:
    for call in (event for event in part.events if isinstance(event, ToolCall)):
        result = call.result if isinstance(call.result, str | None) else to_json(call.result).decode()
        who = {
            "round": call.round or None,
            "turn": call.message,
            "caller": call.author or None,
            "tool": call.tool,
        }
        yield who | {
            "arguments": to_json(call.arguments).decode(),
            "result": result,
            "error": call.error or None,
        }


def _beliefs(part: Part) -> Iterator[FlatRow]:
    for state in beliefs_of(event for event in part.events if isinstance(event, BeliefUpdate)):
        held = {"round": state.round, "observer": state.observer, "subject": state.subject}
        for name, mean in state.mean.items():
            yield held | {"dimension": name, "mean": mean, "precision": state.precision[name]}


def _encounters(part: Part) -> Iterator[FlatRow]:
    if (meeting := part.meeting) and isinstance(part.mechanism, Start):
        row: FlatRow = {}
        for place, person in enumerate(meeting.people):
            side = ("first", "second")[place] if place < 2 else f"member_{place + 1}"
            state = to_json(meeting.states[place]).decode() if meeting.states else None
            row |= {side: part.mechanism.names[person]}
            row |= {f"{side}_opinion": meeting.opinions[place], f"{side}_state": state}
        steps = "\n".join(told(part.events, meeting.error, len(meeting.people)))
        yield row | {"steps": steps, "error": meeting.error or None}


_OF_PART = {
    "turns": _turns,
    "claims": _claims,
    "beliefs": _beliefs,
    "tool_calls": _tool_calls,
    "encounters": _encounters,
}


def _snapshots(store: Store, key: EpisodeKey) -> Iterator[FlatRow]:
    if not (start := store.events.start(key)):
        return
    committed, blanks = set(start.committed), [None] * len(start.names)
    for snapshot in store.events.snapshots(key):
        columns = (start.names, *(snapshot.get(name, blanks) for name in ("opinions", "trust", "payoffs")))
        for place, values in enumerate(zip(*columns, strict=True)):
            named = dict(zip(("person", "opinion", "trust", "payoff"), values, strict=True))
            yield {"round": snapshot["round"], **named, "committed": place in committed}


def _calls(store: Store) -> Iterator[FlatRow]:
    """Also those of unfinished episodes, and those that an edit superseded, so that the paid ones add up."""
    ids = [case.id for case in store.cases()]
    for key in store.calls.episodes():
        for call in store.calls.told(key, superseded=True):
            request, reply = call.pop("request"), call.pop("reply")
            yield {
                "case": ids[key.position] if key.position >= 0 else None,
                "arm": key.arm,
                "repeat": key.repeat,
                **call,
            } | {
                "paid": not call["source"],
                "prompt": request and prompt_text(request),
                "reply": reply["texts"][0] if len(reply["texts"]) == 1 else to_json(reply["texts"]).decode(),
                "latency": reply.get("seconds"),
            }


def prompt_text(request: Mapping[str, Any]) -> str:
    return "\n\n".join(message["content"] for message in request["messages"])


def parameters(request: Mapping[str, Any], reply: Mapping[str, Any]) -> dict[str, Any]:
    """The rest of a request, as it was sent."""
    rest = {name: value for name, value in request.items() if name != "messages" and value not in (None, "")}
    return {name: value for name, value in rest.items() if value is not False} | {
        "max_tokens": reply.get("limit") or request["max_tokens"]
    }
