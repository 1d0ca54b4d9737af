"""Choosing the episodes that fit in the file, and packing them."""

import base64
import heapq
import itertools
import math
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import attrs
import orjson

from beacof import Record
from beacof._analysis.rows import parameters, prompt_text
from beacof._analysis.units import unit_of
from beacof._calls.keys import EpisodeKey
from beacof._json import from_plain, to_plain
from beacof._store.about import Digest
from beacof._store.store import Store
from beacof._theory.belief import PRECISION_FLOOR, SCALE
from scenarios import badges, retold
from sims.calls import origin
from sims.report.population import population

LISTED = 10_000
PACKED_BYTES = 2_000_000  # keeps the file small enough to mail
UNPACKED_BYTES = 12_000_000  # keeps it quick to open
LARGEST_EPISODE = 1_500_000  # bytes of JSON, with its case
LONGEST_TEXT = 20_000
PROMPT_BYTES = 1_000_000  # packed, beside the episodes
UNPACKED_PROMPT_BYTES = 24_000_000
_LONGEST_LABEL = 200
_MOST_POPULATIONS = 12  # each takes a pass over its encounters, and a layout
_MOST_CALLS = 1000  # of one episode


@attrs.frozen
class Episodes:
    stored: int
    listed: int
    whole: int
    """How many of those listed can be opened."""
    packed: str
    """Base64 of deflated JSON Lines: the list, then each case and episode that fitted."""
    prompts: str | None
    """The same of the calls behind the first of those. None if they are left out."""


def pack(store: Store, scenario: str, prompts: bool) -> Episodes:
    """Take episodes in turn from each arm and result, so that a rare failure is never crowded out."""
    seen: Counter[tuple[str, str]] = Counter()
    grades = unit_of(store) == "case"  # a population is not right or wrong as one

    def ranked() -> Iterator[tuple[int, int, EpisodeKey, list[Any]]]:
        for order, (key, digest) in enumerate(store.digests()):
            result, graded = _result(digest, grades)
            error = digest.error and digest.error[:_LONGEST_LABEL]
            seen[key.arm, result] += 1
            row = [key.position, digest.case[:_LONGEST_LABEL], key.arm, key.repeat, result, error, graded]
            yield seen[key.arm, result], order, key, row

    chosen = heapq.nsmallest(LISTED, ranked())
    listing = {key: row for _, _, key, row in sorted(chosen, key=lambda entry: entry[1])}
    rows = {key: index for index, key in enumerate(listing)}
    branch = (at := store.get("plan").get("branch")) and {
        key: at[key] for key in ("round", "speaker", "speech")
    }
    text = orjson.dumps({"list": list(listing.values()), "branch": branch})
    deflate, cases, whole = zlib.compressobj(3), set(), {}
    packed, unpacked, populations = bytearray(deflate.compress(text)), len(text), 0
    for _, _, key, _ in chosen:
        if len(packed) >= PACKED_BYTES or unpacked >= UNPACKED_BYTES:
            break
        if (record := store.episode(key)) is None:
            continue
        line: dict[str, Any] = {"row": rows[key], "episode": _episode(record, scenario)}
        if populations < _MOST_POPULATIONS and (shown := population(store, key)):
            line["episode"]["population"], populations = _clipped(shown), populations + 1
        if key.position not in cases:
            line["case"] = _clipped(store.case(key.position))
        if len(text := orjson.dumps(line)) <= LARGEST_EPISODE:
            packed += deflate.compress(b"\n" + text)
            unpacked += len(text)
            cases.add(key.position)
            whole[key] = rows[key]
    text = base64.b64encode(packed + deflate.flush())
    return Episodes(
        seen.total(), len(chosen), len(whole), text.decode(), _calls(store, whole) if prompts else None
    )


def _calls(store: Store, rows: Mapping[EpisodeKey, int]) -> str:
    deflate, packed, unpacked = zlib.compressobj(3), bytearray(), 0
    for key, row in rows.items():
        if len(packed) >= PROMPT_BYTES or unpacked >= UNPACKED_PROMPT_BYTES:
            break
        calls = list(map(_call, itertools.islice(store.calls.told(key), _MOST_CALLS + 1)))
        text = orjson.dumps({"row": row, "calls": _clipped(calls, 4)})
        if len(calls) <= _MOST_CALLS and len(text) <= LARGEST_EPISODE:
            packed += deflate.compress(text + b"\n")
            unpacked += len(text)
    return base64.b64encode(packed + deflate.flush()).decode()


def _call(call: Mapping[str, Any]) -> dict[str, Any]:
    request, reply = call["request"], call["reply"]
    likeliest = Counter(reply["first_token"] or {}).most_common(5)
    return {name: call[name] for name in ("seat", "step")} | {
        "origin": origin(call),
        "prompt": request and prompt_text(request),
        "parameters": request and {k: v for k, v in parameters(request, reply).items() if k != "schema"},
        "replies": reply["texts"],
        "likeliest": [list(pair) for pair in likeliest],
    }


def _result(digest: Digest, grades: bool) -> tuple[str, str]:
    """With what it grades, if that is only a part of the outcome."""
    if digest.error:
        return "failed", ""
    metrics = digest.metrics if grades else {}
    for name in ("accuracy", *metrics):
        if name in metrics and name.endswith("accuracy"):
            # An episode that is judged more than once can lie in between.
            result = "right" if metrics[name] >= 1 else "wrong" if metrics[name] <= 0 else "partly right"
            return result, name.removesuffix("accuracy").replace("_", " ").strip()
    return "done", ""


def _episode(record: dict[str, Any], scenario: str) -> dict[str, Any]:
    record |= (told := {} if record["turns"] else to_plain(retold(scenario, from_plain(record, Record))))
    mechanism, setup = record["mechanism"], record["setup"]
    return {
        **{name: _clipped(record[name]) for name in ("outcome", "setup", "notes", "error")},
        "reasons": _clipped(record.get("reasons", {})),
        "retold": bool(told),
        **({"population": None} if "course" in record else {}),
        "metrics": record["metrics"],
        "usage": record["usage"],
        "turns": [_clipped({k: v for k, v in turn.items() if v is not None}, 4) for turn in record["turns"]],
        "removed": record.get("removed", {}),
        "toolCalls": _clipped(record.get("tool_calls", [])),
        "marked": badges(setup),
        "policy": mechanism and mechanism["policy"],
        "dimensions": list(record["beliefs"][0]["mean"]) if record["beliefs"] else [],
        "beliefs": _beliefs(record["beliefs"], mechanism or {}),
        "weights": _clipped(record.get("memory", {}).get("weights", {}), 4),
    }


def _beliefs(states: list[dict[str, Any]], mechanism: dict[str, Any]) -> list[dict[str, Any]]:
    """Each belief's course as [round, means, deviations], from the prior. Equal courses are stored once."""
    courses: dict[tuple[str, str], list[Any]] = {}
    inherited = {
        (one["subject"], one["observer"]): one for one in mechanism.get("inherited", {}).get("priors", ())
    }
    for state in states:
        course = courses.setdefault(pair := (state["subject"], state["observer"]), [])
        if not course and (prior := inherited.get(pair)):
            course.append(_point(0, prior["mean"].values(), prior["precision"].values()))
        elif not course and (prior := mechanism.get("observers", {}).get(state["observer"])):
            size = len(state["mean"])
            course.append(_point(0, [prior["prior_mean"]] * size, [prior["prior_precision"]] * size))
        course.append(_point(state["round"], state["mean"].values(), state["precision"].values()))
    shared: dict[tuple[Any, ...], list[str]] = {}
    for (subject, observer), course in courses.items():
        shared.setdefault((subject, *course), []).append(observer)
    return [{"subject": key[0], "observers": held_by, "course": key[1:]} for key, held_by in shared.items()]


def _point(number: int, means: Iterable[float], precisions: Iterable[float]) -> tuple[Any, ...]:
    deviations = (SCALE / math.sqrt(max(precision, PRECISION_FLOOR)) for precision in precisions)
    return number, tuple(round(mean, 4) for mean in means), tuple(round(sd, 4) for sd in deviations)


def _clipped(value: Any, decimals: int | None = None) -> Any:
    match value:
        case float() if decimals:
            return round(value, decimals)
        case str() if (extra := len(value) - LONGEST_TEXT) > 0:
            return f"{value[:LONGEST_TEXT]}… [{extra:,} more characters left out]"
        case dict():
            return {name: _clipped(part, decimals) for name, part in value.items()}
        case list():
            return [_clipped(part, decimals) for part in value]
    return value
