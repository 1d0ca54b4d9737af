"""Moving SQLite's log to disk from a thread, so that calls seldom wait for the disk."""

import contextlib
import os
import sqlite3
import threading
from pathlib import Path

from beacof._store.schema import uri_of

_EVERY = 0.5  # seconds


class Flusher:
    """It only helps: whatever it fails to move stays in the log, which the writer moves or reports."""

    def __init__(self, path: Path, in_use: contextlib.AbstractContextManager[object]) -> None:
        """The writer holds `in_use` for each statement."""
        self._path, self._in_use = path.resolve(), in_use
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._work, name="beacof flusher", daemon=True)
        self._thread.start()

    def _work(self) -> None:
        with (
            contextlib.suppress(sqlite3.Error),
            contextlib.closing(sqlite3.connect(uri_of(self._path, "rw"), uri=True)) as connection,
        ):
            while not self._stopping.wait(_EVERY):
                # The slow part comes first, while the writer goes on. SQLite keeps no lock on this file.
                with contextlib.suppress(OSError), Path(f"{self._path}-wal").open("r+b") as log:
                    os.fsync(log.fileno())
                # In SQLite 3.7.0 to 3.51.2, a checkpoint during another's commit can corrupt the file.
                with contextlib.suppress(sqlite3.Error), self._in_use:
                    connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()
