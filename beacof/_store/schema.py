"""The tables of a run."""

import sqlite3
from collections.abc import Iterable
from pathlib import PurePath

FORMAT_VERSION = 3
APPLICATION_ID = 0x42454143  # "BEAC"
_EPISODE = "position INTEGER NOT NULL, arm TEXT NOT NULL, repeat INTEGER NOT NULL"
_PLAYED = f"""{_EPISODE}, sequence INTEGER NOT NULL, sitting INTEGER NOT NULL, status TEXT NOT NULL,
    failures INTEGER NOT NULL, digest TEXT NOT NULL, body TEXT NOT NULL"""
_PLACE = (
    f"{_EPISODE}, seat TEXT NOT NULL, step TEXT NOT NULL, sample TEXT NOT NULL, fingerprint TEXT NOT NULL"
)
_CALL = f"""{_PLACE}, model TEXT NOT NULL, prompt_tokens INTEGER NOT NULL, completion_tokens INTEGER NOT NULL,
    cached_tokens INTEGER NOT NULL, cost REAL, reply TEXT NOT NULL, request TEXT"""
TABLES = {
    "meta": "key TEXT PRIMARY KEY, value TEXT NOT NULL",
    "cases": "position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, body TEXT NOT NULL",
    "episodes": f"{_PLAYED}, UNIQUE (position, arm, repeat)",
    "calls": _CALL,
    "copies": f"{_CALL}, source TEXT NOT NULL",
    "superseded": _PLACE,
    "retired": _PLAYED,
    "events": f"{_EPISODE}, kind TEXT NOT NULL, body TEXT NOT NULL",
}
BY_EPISODE = ("episodes", "calls", "copies", "superseded", "retired", "events")


def create(connection: sqlite3.Connection) -> None:
    """Within a transaction."""
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    add_tables(connection, TABLES)


def add_tables(connection: sqlite3.Connection, tables: Iterable[str], where: str = "main") -> None:
    for table in tables:
        connection.execute(f"CREATE TABLE {where}.{table} ({TABLES[table]})")
        if table in BY_EPISODE[1:]:
            index_by_episode(connection, table, where)


def index_by_episode(connection: sqlite3.Connection, table: str, where: str = "main") -> None:
    columns = "position, repeat, arm" + ", kind" * (table == "events")
    connection.execute(f"CREATE INDEX {where}.{table}_by_episode ON {table} ({columns})")


def uri_of(path: PurePath, mode: str) -> str:
    """SQLite takes no host in a URI, so a Windows network path keeps its server's name in the path."""
    uri = path.as_uri()
    return f"{uri if uri.startswith('file:///') else uri.replace('file://', 'file:////', 1)}?mode={mode}"
