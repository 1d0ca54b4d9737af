"""The tables of a run, and the way from the first format to today's."""

import sqlite3

FORMAT_VERSION = 2
APPLICATION_ID = 0x42454143  # "BEAC"
_EPISODE = "position INTEGER NOT NULL, arm TEXT NOT NULL, repeat INTEGER NOT NULL"
_PLAYED = f"""{_EPISODE}, sequence INTEGER NOT NULL, sitting INTEGER NOT NULL, status TEXT NOT NULL,
    failures INTEGER NOT NULL, digest TEXT NOT NULL, body TEXT NOT NULL"""
_PLACE = (
    f"{_EPISODE}, seat TEXT NOT NULL, step TEXT NOT NULL, sample TEXT NOT NULL, fingerprint TEXT NOT NULL"
)
_CALL = f"""{_PLACE}, model TEXT NOT NULL, prompt_tokens INTEGER NOT NULL, completion_tokens INTEGER NOT NULL,
    cached_tokens INTEGER NOT NULL, cost REAL, reply TEXT NOT NULL, request TEXT"""
_FIRST = {
    "meta": "key TEXT PRIMARY KEY, value TEXT NOT NULL",
    "cases": "position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, body TEXT NOT NULL",
    "episodes": f"{_PLAYED}, UNIQUE (position, arm, repeat)",
    "calls": _CALL,
}
_SECOND = {
    "copies": f"{_CALL}, source TEXT NOT NULL",
    "superseded": _PLACE,
    "retired": _PLAYED,
    "events": f"{_EPISODE}, kind TEXT NOT NULL, body TEXT NOT NULL",
}
BY_EPISODE = ("episodes", "calls", *_SECOND)


def create(connection: sqlite3.Connection) -> None:
    """Within a transaction, as is `migrate`."""
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    for table, columns in _FIRST.items():
        connection.execute(f"CREATE TABLE {table} ({columns})")
    migrate(connection)


def migrate(connection: sqlite3.Connection) -> None:
    """From format 1. No stored row changes."""
    connection.execute("DROP INDEX IF EXISTS calls_by_episode")
    for table, columns in _SECOND.items():
        connection.execute(f"CREATE TABLE {table} ({columns})")
    for table in ("calls", *_SECOND):
        columns = "position, repeat, arm" + ", kind" * (table == "events")
        connection.execute(f"CREATE INDEX {table}_by_episode ON {table} ({columns})")
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def read_as_current(connection: sqlite3.Connection) -> None:
    """Let a reader see format 1 as today's, and leave the file as it is."""
    connection.execute("PRAGMA temp_store = MEMORY")
    for table, columns in _SECOND.items():
        connection.execute(f"CREATE TEMP TABLE {table} ({columns})")
