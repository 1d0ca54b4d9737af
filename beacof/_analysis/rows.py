"""A run as flat rows, which a data frame takes as they are."""

from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from beacof._analysis.population_rows import FlatRow, population_rows
from beacof._analysis.units import unit_of
from beacof._json import from_json, to_json, to_plain
from beacof._scenario.records import Record
from beacof._store.store import Store

KINDS = ("episodes", "turns", "beliefs", "calls", "encounters", "snapshots")


def rows_of(store: Store, kind: str) -> Iterator[FlatRow]:
    if kind == "calls":
        return _calls(store)
    if kind in ("encounters", "snapshots") or (kind != "episodes" and unit_of(store) == "repeat"):
        return population_rows(store, kind)
    records = (from_json(body, Record) for body in store.bodies())
    if kind == "episodes":
        return map(flat_row, records)
    return (row for record in records for row in (_turns if kind == "turns" else _beliefs)(record))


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


def _turns(record: Record) -> Iterator[FlatRow]:
    for number, turn in enumerate(to_plain(record.turns)):
        evaluation, row = turn.pop("evaluation") or {}, _place(record) | {"turn": number}
        tables = {
            name: turn.pop(name) for name in ("payoffs", "forecast", "advantages", "expected_utilities")
        }
        tables |= {"score": evaluation.get("scores"), "score_confidence": evaluation.get("confidence")}
        row |= turn | {
            "error": turn.get("error"),
            "unsupported": "\n".join(evaluation.get("unsupported", ())) or None,
        }
        yield row | {
            f"{name}_{key}": value for name, table in tables.items() for key, value in (table or {}).items()
        }


def _beliefs(record: Record) -> Iterator[FlatRow]:
    for state in record.beliefs:
        held = _place(record) | {"round": state.round, "observer": state.observer, "subject": state.subject}
        for name, mean in state.mean.items():
            yield held | {"dimension": name, "mean": mean, "precision": state.precision[name]}


def _calls(store: Store) -> Iterator[FlatRow]:
    """Also those of unfinished episodes, and those that an edit superseded, so that the paid ones add up."""
    ids = [case.id for case in store.cases()]
    for key in store.calls.episodes():
        for call in store.calls.told(key, superseded=True):
            request, reply = call.pop("request"), call.pop("reply")
            yield {"case": ids[key.position], "arm": key.arm, "repeat": key.repeat, **call} | {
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
