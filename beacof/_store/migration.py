"""Converting a run of an earlier format as it is opened. Nothing else knows that there were others.

A writer converts the file. A reader gets the same through temporary tables and views, which hide the file's
own and leave it as it is.
"""

import contextlib
import sqlite3
from collections.abc import Callable, Mapping
from typing import Any

import orjson

from beacof._json import from_json, to_json, to_plain
from beacof._scenario.case import Case
from beacof._scenario.findings import Findings, as_estimate
from beacof._scenario.records import Record
from beacof._store import schema
from beacof._store.about import Digest, cases_hash
from beacof._store.normal_forms import renormalised_case, renormalised_record

_SINCE_FORMAT_2 = ("copies", "superseded", "retired", "events")
_FIRST_LOCAL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


def migrate(connection: sqlite3.Connection, version: int, writable: bool) -> None:
    """All or nothing."""
    if not writable:
        connection.execute("PRAGMA temp_store = MEMORY")
    with connection:
        connection.execute("BEGIN")
        if version < 2:
            schema.add_tables(connection, _SINCE_FORMAT_2, "main" if writable else "temp")
        if version < 2 and writable:
            connection.execute("DROP INDEX IF EXISTS calls_by_episode")
            schema.index_by_episode(connection, "calls")
        if not writable:
            _hide(connection, "meta")
        _change(connection, "plan", _plan)
        _change(connection, "summary", lambda summary: _summary(connection, summary))
        _episodes(connection, _cases(connection, writable), writable)
        if writable:
            connection.execute(f"PRAGMA user_version = {schema.FORMAT_VERSION}")


def _hide(connection: sqlite3.Connection, table: str) -> None:
    schema.add_tables(connection, [table], "temp")
    connection.execute(f"INSERT INTO temp.{table} SELECT * FROM main.{table}")


def _change(connection: sqlite3.Connection, key: str, change: Callable[[Any], Any]) -> None:
    for (text,) in connection.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchall():
        if value := orjson.loads(text):
            connection.execute(
                "UPDATE meta SET value = ? WHERE key = ?", (to_json(change(value)).decode(), key)
            )


def _plan(plan: Mapping[str, Any]) -> dict[str, Any]:
    """Format 1 did not say what `local` stood for, and its reports always had prompts."""
    return {"local": _FIRST_LOCAL, **plan, "operation": {"report_prompts": True, **plan["operation"]}}


def _summary(connection: sqlite3.Connection, summary: dict[str, Any]) -> dict[str, Any]:
    """Format 1 held no charts and no count of cases, and kept whatever a scenario gave as a metric."""
    done = "SELECT count(DISTINCT position) FROM episodes WHERE arm = ? AND status = 'done'"
    for arm in (arm for arm in summary["results"] if "cases" not in arm):
        (arm["cases"],) = connection.execute(done, (arm["arm"],)).fetchone()
        for name, value in dict(arm["metrics"]).items():
            estimate = None
            with contextlib.suppress(ValueError):
                estimate = as_estimate(value)
            if estimate:
                arm["metrics"][name] = (value if isinstance(value, dict) else {}) | to_plain(estimate)
            else:
                summary.setdefault("metrics", {}).setdefault(arm["arm"], {})[name] = arm["metrics"].pop(name)
    return summary | _charts(summary) if Findings.of(summary).pages.keys() <= {"tables"} else summary


def _charts(summary: Mapping[str, Any]) -> dict[str, Any]:
    """They are drawn by the scenarios' code, which beacof does not import."""
    from importlib.metadata import entry_points

    drawn = (point.load()(summary) for point in entry_points(group="beacof.migrations"))
    return {page: views for pages in drawn for page, views in pages.items() if page not in summary}


def _cases(connection: sqlite3.Connection, writable: bool) -> dict[str, Case]:
    """Those with open answers, whose normal form was another."""
    if not connection.execute("""SELECT 1 FROM cases WHERE instr(body, '"open_answer":"')""").fetchone():
        return {}
    if not writable:
        _hide(connection, "cases")
    stored = connection.execute("SELECT body FROM cases ORDER BY position")
    cases = [renormalised_case(from_json(body, Case)) for (body,) in stored]
    rows = ((to_json(case).decode(), position) for position, case in enumerate(cases))
    connection.executemany("UPDATE cases SET body = ? WHERE position = ?", rows)
    _change(connection, "data_sha256", lambda _: cases_hash(cases))
    return {case.id: case for case in cases}


def _episodes(connection: sqlite3.Connection, cases: Mapping[str, Case], writable: bool) -> None:
    """A digest did not say whether its memory was told the gold answer."""

    def converted_body(body: str) -> str:
        record = from_json(body, Record)
        return to_json(renormalised_record(record, cases[record.case])).decode()

    def converted_digest(body: str) -> str:
        return to_json(Digest.of(from_json(body, Record))).decode()

    for function in (converted_body, converted_digest):
        connection.create_function(function.__name__, 1, function, deterministic=True)
    remembers = """instr(digest, '"memory":true')"""
    digest = f"CASE WHEN {remembers} THEN converted_digest(body) ELSE digest END"
    body, changed = ("converted_body(body)", "1") if cases else ("body", remembers)
    if writable:
        connection.execute(f"UPDATE episodes SET digest = {digest}, body = {body} WHERE {changed}")
    else:
        kept = "position, arm, repeat, sequence, sitting, status, failures"
        converted = f"SELECT {kept}, {digest} AS digest, {body} AS body FROM main.episodes"
        connection.execute(f"CREATE TEMP VIEW episodes AS {converted}")
