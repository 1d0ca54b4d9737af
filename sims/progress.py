"""Counting a run's progress, for the terminal and for a notebook."""

import time
from collections.abc import Sequence

from beacof._calls.usage import Usage
from beacof._scenario.case import Case
from beacof._scenario.records import Record
from beacof._scenario.watcher import Watcher


class Counting(Watcher):
    def __init__(self) -> None:
        self._usage = Usage()
        self._title, self._total, self._done, self._skipped, self._failed = "", 0, 0, 0, 0
        self._began = self._shown = time.monotonic()

    def stage(self, title: str, episodes: int) -> None:
        self._title, self._total, self._done, self._skipped = title, episodes, 0, 0
        self._began = time.monotonic()

    def spent(self, usage: Usage) -> None:
        self._usage = usage
        self._refresh()

    def finished(self, record: Record | None, case: Case) -> None:
        self._done += 1
        self._skipped += record is None
        self._failed += bool(record and record.error)
        self._refresh()

    def _refresh(self) -> None:
        raise NotImplementedError

    def _is_due(self, every: float) -> bool:
        """Whether to draw now: at the end of a stage, and otherwise once in so many seconds."""
        if due := self._done == self._total or time.monotonic() - self._shown > every:
            self._shown = time.monotonic()
        return due

    def _parts(self, more: Sequence[str] = ()) -> list[str]:
        """The count of episodes comes first."""
        used, played = self._usage, self._done - self._skipped
        parts = [f"{self._done:,}/{self._total:,} {self._title}"]
        parts += [f"{self._skipped:,} done before"] if self._skipped else []
        parts += [f"{self._failed:,} failed"] if self._failed else []
        parts += [*more, f"{used.calls:,} calls", f"{used.prompt_tokens + used.completion_tokens:,} tokens"]
        if played and self._done < self._total:
            left = round((time.monotonic() - self._began) * (self._total - self._done) / played)
            parts.append(f"{left // 3600}:{left // 60 % 60:02}:{left % 60:02} left")
        return parts
