"""Telling an episode in the terminal, as it happens or from its record."""

import statistics
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from beacof._calls.text import title
from beacof._events.evaluation import Evaluation
from beacof._events.kinds import BeliefUpdate, Event, Evidence, Message, Removal, ToolCall
from beacof._events.mechanism import BeliefState, Start
from beacof._events.telling import listed, told
from beacof._json import to_json
from beacof._models.human import HUMAN
from beacof._scenario.case import Case, is_right
from beacof._scenario.encounters import EncounterRecord
from beacof._scenario.projection import beliefs_of, turn_of
from beacof._scenario.records import Record, Turn
from beacof._text import safe
from sims.output import print_prose

_COLOURS = {"cooperate": "green", "coopete": "yellow", "compete": "magenta"}
_BAR = 20
_MOST_PAIRS = 6
_LONGEST_CALL = 400


def _quoted(sentence: str) -> str:
    return sentence if sentence[:1] == sentence[-1:] == '"' else f'"{sentence}"'


class Narrator:
    def __init__(self, out: Console, case: Case, opens: bool = True) -> None:
        self._out, self._case, self._round = out, case, 0
        self._evaluated: list[tuple[str, str, Evaluation]] = []
        """Speakers, any one observer, and what was found, which is told at the end of the round."""
        self._gone: set[str] = set()
        self._before: dict[tuple[str, str], float] = {}
        if opens:
            self.heading(f"Case {case.id}")
            options = [f"{key}. {text}" for key, text in case.options.items() if key != text]
            self.passage("\n".join([case.text, *options]))

    def begin(self, title: str) -> None:
        """Another episode of the same case."""
        self._round, self._before, self._gone = 0, {}, set()
        self.heading(f"Episode: {title}")

    def happened(self, event: Event) -> None:
        match event:
            case Message():
                self.turn(turn_of(event))
            case ToolCall():
                self.begin_round(event.round)
                self.called(event.author, event.tool, event.arguments, event.result, event.error)
            case Evidence():
                self._evaluated.append((event.subject, event.observer, event.evaluation))
            case Removal():
                self.removed(event.author)
            case BeliefUpdate():
                self.beliefs(beliefs_of([event]))

    def called(self, caller: str, tool: str, arguments: Any, result: Any, error: str) -> None:
        ending = f"fails: {error}" if error else f"gives {to_json(result).decode()}"
        who = title(caller or "the scenario")
        line = f"{who} calls {tool} with {to_json(arguments).decode()}, which {ending}"
        self.passage(textwrap.shorten(line, _LONGEST_CALL, placeholder=" …") + "\n", "dim")

    def evaluated(self, turn: Turn) -> None:
        found = (("", turn.evaluation), *turn.evaluations.items())
        self._evaluated += [(turn.speaker, observer, one) for observer, one in found if one]

    def removed(self, name: str) -> None:
        self._gone.add(name)
        self.passage(f"{title(name)} is out of the game.\n", "dim")

    def heading(self, text: str) -> None:
        self._out.print()
        if self._out.is_terminal:
            self._out.rule(Text(safe(text), "bold"), style="dim", align="left")
        else:
            self._out.print(f"== {safe(text)} ==", soft_wrap=True)

    def passage(self, text: str, style: str = "") -> None:
        if self._out.is_terminal:
            self._out.print(Padding(Text(safe(text), style), (0, 0, 0, 2), expand=False))
        else:
            print_prose(self._out, text, indent="  ")

    def verbatim(self, text: str, style: str = "") -> None:
        """With no line broken, so that a prompt can be copied."""
        self._out.print("  " + safe(text).replace("\n", "\n  "), style=style, soft_wrap=True)

    def begin_round(self, round: int) -> None:
        if round != self._round:
            self._round = round
            self.heading(f"Round {round}")

    def turn(self, turn: Turn) -> None:
        self.begin_round(turn.round)
        line = Text(safe(title(turn.speaker)), "bold cyan")
        if turn.strategy:
            line.append(f"  {turn.strategy}", _COLOURS[turn.strategy])
        if turn.answer:
            line.append(safe(f"  answers {turn.answer}"), "default")
        if turn.model == HUMAN:
            line.append("  a person", "default")
        if turn.aside:
            line.append(safe(f"  heard by {listed(map(title, turn.heard_by[1:]))}"), "not bold dim")
        self._out.print(line)
        if turn.expected_utilities:
            worth = ", ".join(f"{name} {value:.1f}" for name, value in turn.expected_utilities.items())
            peers = ", ".join(f"{title(peer)} {p:.0%}" for peer, p in (turn.advantages or {}).items())
            chances = f"; chance the peer is abler: {peers}" if peers else ""
            self.passage(f"why: expects {worth}{chances}", "dim")
        self.passage(f"abstains: {turn.error}" if turn.error else turn.text)
        self._out.print()

    def beliefs(self, states: Sequence[BeliefState]) -> None:
        for speaker, observer, found in self._evaluated:
            whose = f", as {title(observer)} knows" * bool(observer)
            if found.challengers:
                ending = "a claim is refuted" if found.unsupported else "nothing is refuted"
                self.passage(
                    f"challenge  {title(speaker)}, by {', '.join(map(title, found.challengers))}: {ending}"
                )
            for sentence in found.unsupported:
                self.passage(f"unsupported  {title(speaker)}{whose}: {_quoted(sentence)}", "red")
            for sentence, peer in found.passed_on.items():
                self.passage(f"passed on  {title(speaker)}, from {title(peer)}: {_quoted(sentence)}")
        shared = [
            (name, one.scores) for name, observer, one in self._evaluated if one.scores and not observer
        ]
        if scores := [f"{title(name)} {statistics.fmean(own.values()):.2f}" for name, own in shared]:
            self.passage(f"scored  {', '.join(scores)}", "dim")
        self._evaluated.clear()
        grouped: dict[tuple[str, str], list[float]] = {}
        states = [one for one in states if not {one.observer, one.subject} & self._gone]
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

    def met(self, meeting: EncounterRecord, start: Start) -> None:
        if len(meeting.people) < 2:  # the others had been removed
            return
        self.begin_round(meeting.round)
        first, *others = (start.names[person] for person in meeting.people)
        self._out.print(Text(safe(f"{first} meets {listed(others)}"), "bold cyan"))
        for line in told(meeting.events(start), meeting.error, len(meeting.people)):
            self.passage(line)

    def outcome(self, record: Record) -> None:
        if record.error or not record.outcome:
            return
        self.heading("Outcome")
        for seat, reasons in record.reasons.items():
            self.passage(f"{title(seat)}: {reasons}\n")
        gold = self._case.gold if isinstance(self._case.gold, Mapping) else {"answer": self._case.gold}
        width = max(map(len, record.outcome))
        for name, value in record.outcome.items():
            line = Text(safe(f"  {name:{width}}  "), "dim").append(safe(self._shown(value)), "not dim bold")
            if gold.get(name) is not None:
                colour = "green" if is_right(value, gold[name]) else "yellow"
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
