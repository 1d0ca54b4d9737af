"""Moving SQLite's log to disk from a thread, so that no call waits for the disk."""

import contextlib
import sqlite3
import threading
from pathlib import Path

_EVERY = 0.5  # seconds


class Flusher:
    """It only helps: whatever it fails to move stays in the log, which the writer moves or reports."""

    def __init__(self, path: Path) -> None:
        self._uri = f"{path.resolve().as_uri()}?mode=rw"
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._work, name="beacof flusher", daemon=True)
        self._thread.start()

    def _work(self) -> None:
        with (
            contextlib.suppress(sqlite3.Error),
            contextlib.closing(sqlite3.connect(self._uri, uri=True)) as connection,
        ):
            while not self._stopping.wait(_EVERY):
                with contextlib.suppress(sqlite3.Error):
                    connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()
