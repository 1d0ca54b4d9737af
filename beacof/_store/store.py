"""The run's SQLite file. docs/reference/run-format.md describes it."""

import contextlib
import itertools
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import attrs
import orjson

from beacof._calls.keys import EpisodeKey
from beacof._errors import InputError, StopRun
from beacof._json import from_json, from_plain, to_json
from beacof._scenario.case import Case
from beacof._scenario.records import Record
from beacof._store import schema
from beacof._store.about import About, Digest, cases_hash
from beacof._store.calls import EPISODE, Calls
from beacof._store.events import Events
from beacof._store.flusher import Flusher
from beacof._store.migration import migrate
from beacof._store.schema import APPLICATION_ID, FORMAT_VERSION

FILE = "run.sqlite"
_PAGE = 32  # cases read at a time
_LONGEST_LOG = 8000  # pages; past it the writer moves the log itself


def _connect(path: Path, writable: bool) -> tuple[sqlite3.Connection, int, int]:
    """A connection, with the file's application id and format version."""
    uri = schema.uri_of(path.resolve(), "rw" if writable else "ro")
    connection = sqlite3.connect(uri, uri=True, isolation_level=None, timeout=30)
    try:
        (kind,) = connection.execute("PRAGMA application_id").fetchone()
        (version,) = connection.execute("PRAGMA user_version").fetchone()
    except sqlite3.Error as error:
        connection.close()
        if writable or error.sqlite_errorname != "SQLITE_READONLY_ROLLBACK":
            raise
        # A kill while the journal mode was changing leaves a journal that only a writer can roll back.
        return _connect(path, writable=True)
    return connection, kind, version


def _fill(connection: sqlite3.Connection, meta: Mapping[str, Any], cases: Sequence[Case]) -> None:
    connection.execute("BEGIN")
    schema.create(connection)
    rows = ((position, case.id, to_json(case).decode()) for position, case in enumerate(cases))
    connection.executemany("INSERT INTO cases VALUES (?, ?, ?)", rows)
    connection.executemany("INSERT INTO meta VALUES (?, ?)", ((k, to_json(meta[k]).decode()) for k in meta))
    connection.execute("COMMIT")


def _unwritable(path: Path | None, error: Exception) -> StopRun:
    remedy = "Free some disk space"
    if "locked" in str(error):
        remedy = "Close the program that has it open"
    elif "readonly" in str(error):
        remedy = "Make the folder writable"
    return StopRun(f"Cannot write {path} ({error}). {remedy}; stored replies are safe.")


class Store:
    def __init__(self, connection: sqlite3.Connection, path: Path | None, writable: bool) -> None:
        self._db, self._path, self._writable = connection, path, writable
        self._in_use = threading.RLock()
        self.calls, self.events = Calls(self._run), Events(self._run)
        self._flusher = Flusher(path, self._in_use) if writable and path else None

    @classmethod
    def in_memory(cls, meta: Mapping[str, Any], spills: bool = False) -> Self:
        """A store that lasts until it is closed. If it `spills`, a large one goes to a temporary file."""
        connection = sqlite3.connect("" if spills else ":memory:", isolation_level=None)
        _fill(connection, meta, ())
        return cls(connection, None, writable=True)

    @classmethod
    def create(cls, folder: Path, meta: Mapping[str, Any], cases: Sequence[Case]) -> Self:
        """A new store. The file appears whole or not at all."""
        draft = folder / f"{FILE}.partial"
        draft.unlink(missing_ok=True)
        try:
            with contextlib.closing(sqlite3.connect(draft, isolation_level=None)) as connection:
                connection.execute("PRAGMA journal_mode = OFF")
                _fill(connection, {**meta, "data_sha256": cases_hash(cases)}, cases)
            draft.replace(folder / FILE)
        except (sqlite3.Error, OSError) as error:
            raise _unwritable(folder / FILE, error) from None
        finally:
            draft.unlink(missing_ok=True)
        return cls.open(folder, writable=True)

    @classmethod
    def open(cls, folder: Path, writable: bool = False) -> Self:
        path = folder / FILE
        if not path.is_file():
            raise InputError(f"{folder} is not a run: it has no {FILE}.")
        try:
            connection, kind, version = _connect(path, writable)
        except sqlite3.Error as error:
            hint = " Is the disk full?" if "disk" in str(error) and "malformed" not in str(error) else ""
            raise InputError(f"{path} cannot be opened: {error}.{hint}") from None
        if kind != APPLICATION_ID or version > FORMAT_VERSION:
            connection.close()
            newer = f"has format version {version}, and this beacof reads up to {FORMAT_VERSION}"
            problem = f"{newer}. Upgrade beacof" if kind == APPLICATION_ID else "is not a beacof run"
            raise InputError(f"{path} {problem}.")
        try:
            if writable:
                connection.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; "
                    f"PRAGMA wal_autocheckpoint = {_LONGEST_LOG}"
                )
            if version < FORMAT_VERSION:
                migrate(connection, version, writable)
        except sqlite3.Error as error:
            connection.close()
            raise (
                _unwritable(path, error) if writable else InputError(f"{path} cannot be read: {error}.")
            ) from None
        return cls(connection, path, writable)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._flusher:
            self._flusher.stop()
        if self._writable:
            # A run at rest is one file. An open reader or a full disk leaves the log, which is as safe.
            with contextlib.suppress(sqlite3.Error):
                self._db.execute("PRAGMA busy_timeout = 0")
                self._db.execute("PRAGMA journal_mode = DELETE")
        self._db.close()

    def _run(self, sql: str, *values: Any) -> list[Any]:
        try:
            with self._in_use:
                return self._db.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            if self._writable and isinstance(error, sqlite3.OperationalError):
                raise _unwritable(self._path, error) from None
            raise InputError(f"{self._path} cannot be read: {error}.") from None

    def get(self, key: str, default: Any = None) -> Any:
        rows = self._run("SELECT value FROM meta WHERE key = ?", key)
        return orjson.loads(rows[0][0]) if rows else default

    def put(self, **values: Any) -> None:
        for key, value in values.items():
            self._run("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, to_json(value).decode())

    def about(self) -> About:
        return from_plain(self.get("about"), About)

    def put_ranges(self, ranges: Mapping[str, tuple[float | None, float | None]]) -> None:
        self.put(about=attrs.evolve(self.about(), ranges=dict(ranges)))

    def cases(self) -> list[Case]:
        return [from_json(body, Case) for (body,) in self._run("SELECT body FROM cases ORDER BY position")]

    def holds(self, cases: Sequence[Case]) -> bool:
        return bool(self.get("data_sha256") == cases_hash(cases))

    def correct_golds(self, cases: Sequence[Case]) -> None:
        """`cases` are its own, but for their gold answers."""
        if self.holds(cases):
            return
        with self.transaction():
            self.put(data_sha256=cases_hash(cases))
            for position, case in enumerate(cases):
                self._run("UPDATE cases SET body = ? WHERE position = ?", to_json(case).decode(), position)

    def position_of(self, case: str) -> int | None:
        return next((row[0] for row in self._run("SELECT position FROM cases WHERE id = ?", case)), None)

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """All that is written within it is kept, or none. It may be nested."""
        self._run("SAVEPOINT whole")
        try:
            yield
        except BaseException:
            if self._db.in_transaction:  # a full disk has rolled it back already
                self._run("ROLLBACK TO whole")
            raise
        finally:
            if self._db.in_transaction:
                self._run("RELEASE whole")

    def begun(self, position: int) -> list[EpisodeKey]:
        """A case's episodes in the plan's order, and then any that only have calls."""
        rows = self._run("SELECT arm, repeat FROM episodes WHERE position = ? ORDER BY sequence", position)
        if not self.get("summary") or self.get("summary")["status"] != "complete":
            rows += self._run("SELECT DISTINCT arm, repeat FROM calls WHERE position = ?", position)
        return [EpisodeKey(position, *row) for row in dict.fromkeys(rows)]

    def status(self, key: EpisodeKey) -> str | None:
        return next((row[0] for row in self._run(f"SELECT status FROM episodes WHERE {EPISODE}", *key)), None)

    def failures(self, key: EpisodeKey) -> int:
        """How often an episode has failed, also before it was retired."""
        own = "WHERE position = ?1 AND arm = ?2 AND repeat = ?3"
        rows = self._run(
            f"SELECT failures FROM episodes {own} UNION ALL SELECT failures FROM retired {own}", *key
        )
        return max((row[0] for row in rows), default=0)

    def claim(self, key: EpisodeKey, sequence: int, sitting: int) -> tuple[bool, int]:
        """Mark a stored episode as planned in this sitting. Say if it is done, and how often it failed."""
        if status := self.status(key):
            self._run(
                f"UPDATE episodes SET sequence = ?, sitting = ? WHERE {EPISODE}", sequence, sitting, *key
            )
        return status == "done", self.failures(key) if sitting > 1 else 0

    def retire(self, key: EpisodeKey | None = None, onwards: bool = False) -> None:
        """Set aside an episode, with the later ones of its arm and repeat if `onwards`; by default, all."""
        where = EPISODE.replace("=", ">=", onwards) if key else "1"
        self._retire(where, *(key or ()))

    def retire_unplanned(self, sitting: int) -> None:
        """Set aside the episodes of a later stage that the finished plan no longer has."""
        self._retire("sitting != ?", sitting)

    def _retire(self, where: str, *values: Any) -> None:
        with self.transaction():
            self._run(f"INSERT INTO retired SELECT * FROM episodes WHERE {where}", *values)
            self._run(f"DELETE FROM episodes WHERE {where}", *values)

    def rename_arms(self, names: Mapping[str, str]) -> None:
        """No new name may be among the old."""
        with self.transaction():
            for table, (old, new) in itertools.product(schema.BY_EPISODE, names.items()):
                self._run(f"UPDATE {table} SET arm = ? WHERE arm = ?", new, old)
            self.rewrite(lambda record: attrs.evolve(record, arm=names.get(record.arm, record.arm)))

    def replace_episode(self, key: EpisodeKey, record: Record) -> None:
        for row in self._run(f"SELECT sequence, sitting, failures FROM episodes WHERE {EPISODE}", *key):
            self.add_episode(key, row[0], row[1], row[2], record)

    def done_after(self, key: EpisodeKey) -> bool:
        """Whether a later case is done in the same arm and repeat."""
        later = "position > ? AND arm = ? AND repeat = ? AND status = 'done'"
        return bool(self._run(f"SELECT 1 FROM episodes WHERE {later} LIMIT 1", *key))

    def add_episode(
        self, key: EpisodeKey, sequence: int, sitting: int, failures: int, record: Record
    ) -> None:
        self._run(
            "INSERT OR REPLACE INTO episodes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(*key, sequence, sitting, record.status, failures),
            *(to_json(Digest.of(record)).decode(), to_json(record).decode()),
        )

    def rewrite(self, change: Callable[[Record], Record]) -> None:
        """Replace every record, all or nothing."""
        columns = "position, arm, repeat, sequence, sitting, failures, body"
        with self.transaction():
            for *key, sequence, sitting, failures, body in self._scan(columns):
                record = change(from_json(body, Record))
                self.add_episode(EpisodeKey(*key), sequence, sitting, failures, record)

    def add_metric(self, name: str, values: Iterable[tuple[EpisodeKey, float]]) -> None:
        """To episodes that are stored, all or nothing."""
        with self.transaction():
            for key, value in values:
                for texts in self._run(
                    f"SELECT digest, body FROM episodes WHERE {EPISODE} AND status = 'done'", *key
                ):
                    parts = (
                        part | {"metrics": part["metrics"] | {name: value}}
                        for part in map(orjson.loads, texts)
                    )
                    changed = (orjson.dumps(part).decode() for part in parts)
                    self._run(f"UPDATE episodes SET digest = ?, body = ? WHERE {EPISODE}", *changed, *key)

    def bodies(self, arm: str | None = None, sitting: int | None = None) -> Iterator[str]:
        """Each episode's JSON, in case order."""
        return (body for (body,) in self._scan("body", arm, sitting))

    def records(self) -> Iterator[tuple[EpisodeKey, Record]]:
        for *key, body in self._scan("position, arm, repeat, body"):
            yield EpisodeKey(*key), from_json(body, Record)

    def digests(self) -> Iterator[tuple[EpisodeKey, Digest]]:
        """The small part of each episode that a summary needs."""
        for *key, text in self._scan("position, arm, repeat, digest"):
            yield EpisodeKey(*key), from_json(text, Digest)

    def episode(self, key: EpisodeKey) -> dict[str, Any] | None:
        """None if a run in progress has dropped it since it was listed."""
        rows = self._run(f"SELECT body FROM episodes WHERE {EPISODE}", *key)
        return orjson.loads(rows[0][0]) if rows else None

    def case(self, position: int) -> dict[str, Any] | None:
        rows = self._run("SELECT body FROM cases WHERE position = ?", position)
        return orjson.loads(rows[0][0]) if rows else None

    def _scan(self, columns: str, arm: str | None = None, sitting: int | None = None) -> Iterator[Any]:
        # In pages, so that no statement stays open while others write.
        ((last,),) = self._run("SELECT coalesce(max(position), -1) FROM episodes")
        where = "position BETWEEN ? AND ? AND arm = coalesce(?, arm) AND sitting = coalesce(?, sitting)"
        for start in range(0, last + 1, _PAGE):
            sql = f"SELECT {columns} FROM episodes WHERE {where} ORDER BY position, sequence"
            yield from self._run(sql, start, start + _PAGE - 1, arm, sitting)
