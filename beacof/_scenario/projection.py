"""From an episode's events to its record, and back. A record keeps all that an audit needs of the log."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import attrs

from beacof._events.evaluation import Evaluation
from beacof._events.kinds import (
    FLOOR,
    META,
    BeliefUpdate,
    Event,
    Evidence,
    Measurement,
    Message,
    Removal,
    Ruling,
    Seating,
    StrategyChoice,
    ToolCall,
)
from beacof._events.log import EventLog
from beacof._events.mechanism import BeliefState
from beacof._scenario.records import Record, RecordedCall, RecordedMechanism, Turn

_REASONS = (
    *("payoffs", "forecast", "advantages", "expected_utilities"),
    *("residual", "regret", "epsilon", "brier"),
)


def turn_of(message: Message, evaluations: Mapping[str, Evaluation] | None = None) -> Turn:
    """The `evaluations` go by observer, and the one that all share by ""."""
    own, audience = dict(sorted(evaluations.items())) if evaluations else {}, message.audience
    return Turn(
        round=message.round,
        speaker=message.author,
        strategy=message.strategy,
        text=message.text,
        answer=message.answer,
        confidence=message.confidence,
        model=message.model,
        evaluation=own.pop("", None),
        evaluations=own,
        error=message.error,
        heard_by=() if audience is None else (message.author, *filter(None, audience)),
        aside=message.aside,
        **_reasons(message.choice),
    )


def _reasons(choice: StrategyChoice | Turn | None) -> dict[str, Any]:
    return {name: getattr(choice, name) for name in _REASONS} if choice else {}


def message_of(turn: Turn, number: int = 0) -> Message:
    return Message(
        round=turn.round,
        author=turn.speaker,
        audience=(*turn.heard_by[1:], *[FLOOR] * (not turn.aside)) if turn.heard_by else None,
        aside=turn.aside,
        number=number,
        text=turn.text,
        answer=turn.answer,
        confidence=turn.confidence,
        model=turn.model,
        strategy=turn.strategy,
        choice=_choice_of(turn),
        error=turn.error,
    )


def _choice_of(turn: Turn) -> StrategyChoice | None:
    if not (turn.strategy and turn.payoffs):
        return None
    return StrategyChoice(round=turn.round, author=turn.speaker, strategy=turn.strategy, **_reasons(turn))


def turns_of(events: Iterable[Event]) -> dict[int, Turn]:
    """By their messages' numbers."""
    events = list(events)
    evaluations: dict[int | None, dict[str, Evaluation]] = defaultdict(dict)
    for event in events:
        if type(event) is Evidence:
            evaluations[event.message][event.observer] = event.evaluation
    return {one.number: turn_of(one, evaluations.get(one.number)) for one in events if type(one) is Message}


def beliefs_of(updates: Iterable[BeliefUpdate]) -> list[BeliefState]:
    """Those about others."""
    return [state for update in updates for state in update.states if state.observer != state.subject]


def with_events(record: Record, log: EventLog) -> Record:
    course = defaultdict(list)
    for measured in log.of(Measurement):
        for name, value in measured.measures.items():
            course[name].append((measured.round, value))
    return attrs.evolve(
        record,
        turns=tuple(turns_of(log).values()),
        beliefs=tuple(beliefs_of(log.of(BeliefUpdate))),
        mechanism=_mechanism(log),
        reasons=dict(sorted({ruling.author: ruling.reasons for ruling in log.of(Ruling)}.items())),
        course=dict(course),
        tool_calls=tuple(_tool_calls(log)),
        removed=dict(_removed(log)),
    )


def _removed(log: EventLog) -> Iterator[tuple[str, int]]:
    turns = 0
    for event in log if log.of(Removal) else ():
        turns += type(event) is Message
        if type(event) is Removal:
            yield event.author, turns


def _tool_calls(log: EventLog) -> Iterator[RecordedCall]:
    """In the order of their turns, since those of agents who speak together interleave as they please."""
    turns = {message.number: turn for turn, message in enumerate(log.of(Message))}
    for call in sorted(log.of(ToolCall), key=lambda call: -1 if call.message is None else call.message):
        yield RecordedCall(
            turn=None if call.message is None else turns.get(call.message),
            round=call.round,
            caller=call.author,
            tool=call.tool,
            arguments=call.arguments,
            result=call.result,
            error=call.error,
        )


def _mechanism(log: EventLog) -> RecordedMechanism | None:
    if not (seatings := log.of(Seating)):
        return None
    mechanism, spoken = seatings[-1].mechanism, {id(message.choice) for message in log.of(Message)}
    unspoken = (
        Turn(round=one.round, speaker=one.author, strategy=one.strategy, text="", **_reasons(one))
        for one in log.of(StrategyChoice)
        if id(one) not in spoken
    )
    last = log.of(BeliefUpdate)[-1:] if mechanism.inherited else ()
    own = (state for update in last for state in update.states if state.observer == state.subject)
    return RecordedMechanism(
        **attrs.asdict(mechanism, recurse=False), unspoken=tuple(unspoken), own=tuple(own)
    )


def events_of(record: Record) -> Iterator[Event]:
    """The messages with their evidence, and then each round's choices and update."""
    mechanism, by_round = record.mechanism, defaultdict[int, list[Event]](list)
    for number, turn in enumerate(record.turns):
        yield message_of(turn, number)
        heard = mechanism.believers(turn.speaker, turn.heard_by or None) if mechanism else ()
        for observer, evaluation in (("", turn.evaluation), *turn.evaluations.items()):
            if evaluation:
                yield Evidence(
                    round=turn.round,
                    author=META,
                    audience=(observer,) if observer else heard,
                    subject=turn.speaker,
                    evaluation=evaluation,
                    message=number,
                    observer=observer,
                )
    for call in record.tool_calls:
        made = {"tool": call.tool, "arguments": call.arguments, "result": call.result, "error": call.error}
        yield ToolCall(round=call.round, author=call.caller, message=call.turn, **made)
    for choice in filter(None, map(_choice_of, (*record.turns, *(mechanism.unspoken if mechanism else ())))):
        by_round[choice.round].append(choice)
    states = defaultdict(list)
    for state in (*record.beliefs, *(mechanism.own if mechanism else ())):
        states[state.round].append(state)
    for round, held in states.items():
        by_round[round].append(BeliefUpdate(round=round, author=META, states=tuple(held)))
    for round in sorted(by_round):
        yield from by_round[round]
