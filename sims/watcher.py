"""The terminal while a run is going: a transcript for one episode, a progress bar for many."""

import itertools
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TextIO

from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from beacof._calls.text import title
from beacof._events.kinds import Event
from beacof._events.mechanism import Start
from beacof._models.human import HUMAN
from beacof._population.charts import sparkline
from beacof._scenario.case import Case
from beacof._scenario.encounters import EncounterRecord
from beacof._scenario.records import Record
from beacof._text import safe
from sims.narrator import Narrator
from sims.output import console
from sims.progress import Counting

_PLAIN_EVERY = 10.0  # seconds between progress lines when piped


class TerminalWatcher(Counting):
    def __init__(self, stream: TextIO) -> None:
        """The transcript goes to `stream`, and progress to stderr."""
        super().__init__()
        self._log = console(sys.stderr)
        # On one screen, a single console keeps the bar below the text.
        self._out = self._log if stream.isatty() and sys.stderr.isatty() else console(stream)
        self._narrator: Narrator | None = None
        self._bar: Progress | None = None
        self._cases: Sequence[Case] = ()
        self._courses: dict[tuple[str, int], list[float]] = {}
        self._spark, self._person = "", False

    def started(
        self, scenario: str, folder: Path | None, cases: Sequence[Case], models: Sequence[str]
    ) -> None:
        self._cases = cases
        self.status(f"{scenario} on {', '.join(models)}; the run is kept in {folder}")

    def status(self, message: str) -> None:
        self._log.print(safe(message), style="dim", soft_wrap=True)

    def person_seated(self) -> None:
        self.close()
        self._person, self._narrator = True, None

    def stage(self, title: str, episodes: int) -> None:
        self.close()
        super().stage(safe(title), episodes)
        alone = episodes == len(self._cases) == 1
        if self._person:
            return
        self._narrator = Narrator(self._out, self._cases[0]) if alone else None
        if self._log.is_terminal:
            text = TextColumn("{task.description}", markup=False)
            columns = (SpinnerColumn(), TimeElapsedColumn(), text) if alone else (BarColumn(24), text)
            self._bar = Progress(
                *columns, console=self._log, transient=alone, refresh_per_second=4, redirect_stdout=False
            )
            self._bar.add_task(self._line(), total=episodes)
            self._bar.start()

    def happened(self, event: Event) -> None:
        if self._narrator:
            self._narrator.happened(event)

    def met(self, meeting: EncounterRecord, start: Start) -> None:
        if self._narrator:
            self._narrator.met(meeting, start)

    def round_ended(
        self, arm: str, repeat: int, round: int, rounds: int, measures: Mapping[str, float]
    ) -> None:
        """The population that has been playing longest is shown, by its first measure."""
        course = self._courses.setdefault((arm, repeat), [])
        if not round:
            course.clear()
        shown = f"{safe(arm)}: round {round:,}/{rounds:,}"
        for name, value in itertools.islice(measures.items(), 1):
            course.append(value)
            shown += f" {safe(name)} {sparkline(course)} {value:.2f}"
        if next(iter(self._courses)) == (arm, repeat):
            self._spark = shown
            self._refresh()

    def finished(self, record: Record | None, case: Case) -> None:
        if record:
            self._courses.pop((record.arm, record.repeat), None)
        if self._narrator and record:
            self._narrator.outcome(record)
        super().finished(record, case)
        if self._person and record:
            self._tell_the_end(record, case)

    def _tell_the_end(self, record: Record, case: Case) -> None:
        """What the person heard after their last turn. An outcome would teach them for later cases."""
        own = [number for number, turn in enumerate(record.turns) if turn.model == HUMAN]
        seats = {record.turns[number].speaker for number in own}
        for turn in record.turns[own[-1] + 1 :] if own else ():
            if turn.text and (not turn.heard_by or seats & {*turn.heard_by}):
                self._log.print(safe(f"{title(turn.speaker)}: {turn.text}"))
        self.status(f"Episode {self._done:,} of {self._total:,} has ended.")
        if self._total == 1:
            Narrator(self._out, case, opens=False).outcome(record)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def _refresh(self) -> None:
        if self._person or not self._is_due(0.1 if self._bar else _PLAIN_EVERY):
            return
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=self._done, description=self._line())
        elif self._total and (self._spark or not self._narrator):
            self._log.print(self._line(), soft_wrap=True)

    def _line(self) -> str:
        parts = self._parts([self._spark] if self._spark else [])
        return " · ".join(parts[1:] if self._narrator else parts)
