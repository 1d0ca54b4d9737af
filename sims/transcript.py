"""One debate, told as it happens."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from beacof._calls.text import title
from beacof._scenario.case import Case
from beacof._scenario.records import BeliefState, Record, Turn
from sims.output import safe

_COLOURS = {"cooperate": "green", "coopete": "yellow", "compete": "magenta"}
_BAR = 20
_MOST_PAIRS = 6


class Transcript:
    def __init__(self, out: Console, case: Case) -> None:
        self._out, self._case, self._round = out, case, 0
        self._before: dict[tuple[str, str], float] = {}
        self._heading(f"Case {case.id}")
        self._indented(
            "\n".join([case.text, *(f"{k}. {text}" for k, text in case.options.items() if k != text)])
        )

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
            worth = ", ".join(
                f"{strategy} {value:.1f}" for strategy, value in turn.expected_utilities.items()
            )
            peers = ", ".join(f"{title(peer)} {p:.0%}" for peer, p in (turn.advantages or {}).items())
            self._indented(
                f"why: expects {worth}" + (f"; chance the peer is abler: {peers}" if peers else ""), "dim"
            )
        self._indented(turn.text)
        self._out.print()

    def beliefs(self, states: Sequence[BeliefState]) -> None:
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
                line.append("━" * round(mean * _BAR), "not dim blue").append(
                    "─" * (_BAR - round(mean * _BAR)) + " "
                )
            self._out.print(
                line.append(f"{mean:.2f}" + ("" if before is None else f" ({mean - before:+.2f})"), "not dim")
            )

    def outcome(self, record: Record) -> None:
        if record.error or not record.outcome:
            return
        self._heading("Outcome")
        gold = self._case.gold if isinstance(self._case.gold, Mapping) else {"answer": self._case.gold}
        width = max(map(len, record.outcome))
        for name, value in record.outcome.items():
            line = Text(safe(f"  {name:{width}}  "), "dim").append(safe(self._shown(value)), "not dim bold")
            if gold.get(name) is not None:
                line.append(
                    safe(f"   (gold: {self._shown(gold[name])})"),
                    "not dim green" if gold[name] == value else "not dim yellow",
                )
            self._out.print(line)

    def _shown(self, value: Any) -> str:
        if isinstance(value, list):
            return ", ".join(map(self._shown, value)) or "none"
        if isinstance(value, str) and self._case.options.get(value, value) != value:
            return f"{value}. {self._case.options[value]}"
        return (
            f"{round(value, 3):.12g}" if isinstance(value, float) else "none" if value is None else str(value)
        )
