"""From an encounter's events to its record, and back. A population stores one for each encounter."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import attrs

from beacof._events.evaluation import Claim, Evaluation
from beacof._events.kinds import (
    META,
    NARRATOR,
    Answer,
    BeliefUpdate,
    BestResponse,
    Event,
    Evidence,
    Message,
    Payoff,
    Removal,
    ToolCall,
)
from beacof._events.mechanism import BeliefState, Start
from beacof._json import OPTIONAL, from_plain, to_plain

Step = tuple[str, Any]
"""An event as it is stored: its kind, and a JSON object with the position of any `person` behind it.

It is meant for all the others, unless it gives their positions as `to` or `about`.
"""


@attrs.frozen(kw_only=True)
class EncounterRecord:
    number: int
    round: int
    people: tuple[int, ...]
    steps: list[Step]
    opinions: tuple[float, ...]
    states: list[dict[str, Any]] = attrs.field(factory=list, metadata=OPTIONAL)
    """Like the opinions, as the encounter left them."""
    error: str = attrs.field(default="", metadata=OPTIONAL)
    """Why it ended early, if it did."""

    def events(self, start: Start) -> list[Event]:
        size, events = len(self.people), list[Event]()
        paid = [step["action"] for kind, step in self.steps if kind == "paid"]
        rounds_paid = (paid[at : at + size] for at in range(0, len(paid), size or 1))  # all are paid at once
        against = ((*own[:place], *own[place + 1 :]) for own in rounds_paid for place in range(size))
        for kind, step in self.steps:
            if kind == "called":
                events.append(ToolCall(round=self.round, author="", **step))
                continue
            who = start.names[step["person"]] if "person" in step else NARRATOR
            meant = step.get(
                "to", step.get("about", [one for one in self.people if one != step.get("person")])
            )
            others = tuple(start.names[one] for one in meant)
            place: dict[str, Any] = {"round": self.round, "author": who}
            if kind == "spoke":
                model = start.models[step["person"]] if "person" in step else ""
                events.append(
                    Message(**place, audience=others, text=step["text"], model=model, number=len(events))
                )
            elif kind == "answered":
                events.append(Answer(**place, value=step["value"]))
            elif kind == "removed":
                events.append(Removal(**place))
            elif kind == "chose":
                chosen = {name: value for name, value in step.items() if name not in ("person", "about")}
                events.append(BestResponse(**place, subjects=others, **chosen))
            elif kind == "paid":
                paying = {"action": step["action"], "against": next(against), "payoff": step["payoff"]}
                events.append(Payoff(**place, audience=others, **paying))
            elif kind == "checked":
                found = from_plain(step["evaluation"], Evaluation)
                events.append(
                    Evidence(round=self.round, author=META, audience=(), subject=who, evaluation=found)
                )
            else:
                events += _learnt(step, self.round, who, others[0], start.dimensions)
        return events


def _learnt(step: Any, round: int, who: str, other: str, dimensions: Sequence[str]) -> Iterator[Event]:
    scores, confidence, mean, precision = (
        dict(zip(dimensions, step[name], strict=True))
        for name in ("scores", "confidence", "mean", "precision")
    )
    claims = tuple(
        from_plain(claim, Claim) if isinstance(claim, dict) else claim for claim in step.get("claims", ())
    )
    evaluation = Evaluation(scores, confidence, step.get("unsupported", ()), claims=claims)
    yield Evidence(round=round, author=META, audience=(who,), subject=other, evaluation=evaluation)
    state = BeliefState(round=round, observer=who, subject=other, mean=mean, precision=precision)
    yield BeliefUpdate(round=round, author=META, states=(state,))


def steps_of(events: Iterable[Event], positions: dict[str, int], dimensions: Sequence[str]) -> list[Step]:
    """Evidence and the update that it causes are one step, `learnt`, with values in the dimensions' order."""
    steps: list[Step] = []

    def meant(key: str, author: str, names: Sequence[str]) -> dict[str, list[int]]:
        everyone = len(names) == len(positions) - (author in positions)
        return {} if everyone else {key: [positions[name] for name in names]}

    for event in events:
        match event:
            case Message():
                who = {"person": positions[event.author]} if event.model else {}
                to = meant("to", event.author if event.model else "", event.audience or ())
                steps.append(("spoke", {**who, "text": event.text, **to}))
            case Removal():
                steps.append(("removed", {"person": positions[event.author]}))
            case Answer():
                steps.append(("answered", {"person": positions[event.author], "value": event.value}))
            case BestResponse():
                chosen = {
                    "person": positions[event.author],
                    "action": event.action,
                    "expected": event.expected,
                    **meant("about", event.author, event.subjects),
                }
                steps.append(("chose", chosen | {"heeding": True} if event.heeding else chosen))
            case ToolCall():
                steps.append(
                    ("called", {"tool": event.tool, "arguments": event.arguments, "result": event.result})
                )
            case Payoff():
                paid = {"person": positions[event.author], "action": event.action, "payoff": event.payoff}
                steps.append(("paid", paid))
            case Evidence(audience=()):
                steps.append(
                    (
                        "checked",
                        {"person": positions[event.subject], "evaluation": to_plain(event.evaluation)},
                    )
                )
            case Evidence(evaluation=given):
                learnt = {
                    "person": positions[event.audience[0]],
                    **meant("about", event.audience[0], [event.subject]),
                    "scores": [given.scores.get(name, 0.0) for name in dimensions],
                    "confidence": [given.confidence.get(name, 0.0) for name in dimensions],
                }
                checks = {"unsupported": given.unsupported, "claims": given.claims}
                steps.append(("learnt", learnt | {name: found for name, found in checks.items() if found}))
            case BeliefUpdate(states=[state]):
                steps[-1][1].update(mean=[*state.mean.values()], precision=[*state.precision.values()])
    return steps
