import sqlite3
import threading
import time

from beacof._store import flusher
from beacof._store.store import Store


def test_a_checkpoint_never_overlaps_a_commit(tmp_path, monkeypatch):
    running, seen = set(), []

    class Watched(sqlite3.Connection):
        def execute(self, sql, *values):
            running.add(kind := sql.split("(")[0].split(" OR")[0])
            time.sleep(0.002)
            seen.append((kind, set(running), threading.current_thread().name))
            try:
                return super().execute(sql, *values)
            finally:
                running.discard(kind)

    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *given, **named: connect(*given, **named, factory=Watched))
    monkeypatch.setattr(flusher, "_EVERY", 0.001)
    with Store.create(tmp_path, {}, ()) as store:
        while sum(kind == "PRAGMA wal_checkpoint" for kind, *_ in seen) < 10:
            store.put(count=len(seen))
            time.sleep(0.001)
    assert sum(kind == "INSERT" for kind, *_ in seen) >= 5
    assert [together for _, together, _ in seen if len(together) > 1] == []
