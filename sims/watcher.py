"""The terminal while a run is going: a transcript for one episode, a progress bar for many."""

import statistics
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

from rich.console import Console
from rich.padding import Padding
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from beacof._calls.text import title
from beacof._calls.usage import Usage
from beacof._scenario.case import Case
from beacof._scenario.records import BeliefState, Record, Turn
from beacof._scenario.watcher import Watcher
from sims.output import console, safe

_PLAIN_EVERY = 10.0  # seconds between progress lines when piped
_COLOURS = {"cooperate": "green", "coopete": "yellow", "compete": "magenta"}
_BAR = 20
_MOST_PAIRS = 6


class TerminalWatcher(Watcher):
    def __init__(self, stream: TextIO) -> None:
        """The transcript goes to `stream`, and progress to stderr."""
        self._log = console(sys.stderr)
        # On one screen, a single console keeps the bar below the text.
        self._out = self._log if stream.isatty() and sys.stderr.isatty() else console(stream)
        self._narrator: _Narrator | None = None
        self._bar: Progress | None = None
        self._cases: Sequence[Case] = ()
        self._usage = Usage()
        self._title, self._total, self._done, self._skipped, self._failed = "", 0, 0, 0, 0
        self._began = self._shown = time.monotonic()

    def started(
        self, scenario: str, folder: Path | None, cases: Sequence[Case], models: Sequence[str]
    ) -> None:
        self._cases = cases
        self.status(f"{scenario} on {', '.join(models)}; the run is kept in {folder}")

    def status(self, message: str) -> None:
        self._log.print(safe(message), style="dim")

    def stage(self, title: str, episodes: int) -> None:
        self.close()
        self._title, self._total, self._done, self._skipped = safe(title), episodes, 0, 0
        self._began = time.monotonic()
        alone = episodes == len(self._cases) == 1
        self._narrator = _Narrator(self._out, self._cases[0]) if alone else None
        if self._log.is_terminal:
            text = TextColumn("{task.description}", markup=False)
            columns = (SpinnerColumn(), TimeElapsedColumn(), text) if alone else (BarColumn(24), text)
            self._bar = Progress(
                *columns, console=self._log, transient=alone, refresh_per_second=4, redirect_stdout=False
            )
            self._bar.add_task(self._line(), total=episodes)
            self._bar.start()

    def spent(self, usage: Usage) -> None:
        self._usage = usage
        self._refresh()

    def turn(self, turn: Turn) -> None:
        if self._narrator:
            self._narrator.turn(turn)

    def evaluated(self, turn: Turn) -> None:
        if self._narrator and turn.evaluation:
            self._narrator.doubted += [(turn.speaker, sentence) for sentence in turn.evaluation.unsupported]

    def beliefs(self, states: Sequence[BeliefState]) -> None:
        if self._narrator:
            self._narrator.beliefs(states)

    def finished(self, record: Record | None, case: Case) -> None:
        self._done += 1
        self._skipped += record is None
        self._failed += bool(record and record.error)
        if self._narrator and record:
            self._narrator.outcome(record)
        self._refresh(last=self._done == self._total)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def _refresh(self, last: bool = False) -> None:
        now = time.monotonic()
        if last or now - self._shown > (0.1 if self._bar else _PLAIN_EVERY):
            self._shown = now
            if self._bar:
                self._bar.update(self._bar.task_ids[0], completed=self._done, description=self._line())
            elif self._total and not self._narrator:
                self._log.print(self._line())

    def _line(self) -> str:
        used, played = self._usage, self._done - self._skipped
        parts = [] if self._narrator else [f"{self._done:,}/{self._total:,} {self._title}"]
        parts += [f"{self._failed:,} failed"] if self._failed else []
        parts += [f"{used.calls:,} calls", f"{used.prompt_tokens + used.completion_tokens:,} tokens"]
        if played and self._done < self._total:
            left = round((time.monotonic() - self._began) * (self._total - self._done) / played)
            parts.append(f"{left // 3600}:{left // 60 % 60:02}:{left % 60:02} left")
        return " · ".join(parts)


class _Narrator:
    """One debate, told as it happens."""

    def __init__(self, out: Console, case: Case) -> None:
        self._out, self._case, self._round = out, case, 0
        self.doubted: list[tuple[str, str]] = []
        """Speakers and their unsupported sentences, which are told at the end of the round."""
        self._before: dict[tuple[str, str], float] = {}
        self._heading(f"Case {case.id}")
        options = [f"{key}. {text}" for key, text in case.options.items() if key != text]
        self._indented("\n".join([case.text, *options]))

    def _heading(self, text: str) -> None:
        self._out.print()
        if self._out.is_terminal:
            self._out.rule(Text(safe(text), "bold"), style="dim", align="left")
        else:
            self._out.print(f"== {safe(text)} ==")

    def _indented(self, text: str, style: str = "") -> None:
        if self._out.is_terminal:
            self._out.print(Padding(Text(safe(text), style), (0, 0, 0, 2), expand=False))
        else:
            self._out.print("  " + safe(text).replace("\n", "\n  "))

    def turn(self, turn: Turn) -> None:
        if turn.round != self._round:
            self._round = turn.round
            self._heading(f"Round {turn.round}")
        line = Text(safe(title(turn.speaker)), "bold cyan")
        if turn.strategy:
            line.append(f"  {turn.strategy}", _COLOURS[turn.strategy])
        if turn.answer:
            line.append(safe(f"  answers {turn.answer}"), "default")
        self._out.print(line)
        if turn.expected_utilities:
            worth = ", ".join(f"{name} {value:.1f}" for name, value in turn.expected_utilities.items())
            peers = ", ".join(f"{title(peer)} {p:.0%}" for peer, p in (turn.advantages or {}).items())
            chances = f"; chance the peer is abler: {peers}" if peers else ""
            self._indented(f"why: expects {worth}{chances}", "dim")
        self._indented(f"abstains: {turn.error}" if turn.error else turn.text)
        self._out.print()

    def beliefs(self, states: Sequence[BeliefState]) -> None:
        for speaker, sentence in self.doubted:
            self._indented(f'unsupported  {title(speaker)}: "{sentence}"', "red")
        self.doubted.clear()
        grouped: dict[tuple[str, str], list[float]] = {}
        for state in states:
            observer = title(state.observer) if len(states) <= _MOST_PAIRS else "Listeners"
            grouped.setdefault((observer, title(state.subject)), []).extend(state.mean.values())
        width = max((len(observer + subject) for observer, subject in grouped), default=0) + 4
        for pair, means in grouped.items():
            mean, before = statistics.fmean(means), self._before.get(pair)
            self._before[pair] = mean
            line = Text(f"  belief  {safe(' on '.join(pair)):{width}}  ", "dim")
            if self._out.is_terminal:
                filled = round(mean * _BAR)
                line.append("━" * filled, "not dim blue").append("─" * (_BAR - filled) + " ")
            change = "" if before is None else f" ({mean - before:+.2f})"
            self._out.print(line.append(f"{mean:.2f}{change}", "not dim"))

    def outcome(self, record: Record) -> None:
        if record.error or not record.outcome:
            return
        self._heading("Outcome")
        for seat, reasons in record.reasons.items():
            self._indented(f"{title(seat)}: {reasons}\n")
        gold = self._case.gold if isinstance(self._case.gold, Mapping) else {"answer": self._case.gold}
        width = max(map(len, record.outcome))
        for name, value in record.outcome.items():
            line = Text(safe(f"  {name:{width}}  "), "dim").append(safe(self._shown(value)), "not dim bold")
            if gold.get(name) is not None:
                colour = "green" if gold[name] == value else "yellow"
                line.append(safe(f"   (gold: {self._shown(gold[name])})"), f"not dim {colour}")
            self._out.print(line)

    def _shown(self, value: Any) -> str:
        if isinstance(value, list):
            return ", ".join(map(self._shown, value)) or "none"
        if isinstance(value, str) and self._case.options.get(value, value) != value:
            return f"{value}. {self._case.options[value]}"
        if isinstance(value, float):
            return f"{round(value, 3):.12g}"
        return "none" if value is None else str(value)
