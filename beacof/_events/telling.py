"""An encounter's events in words, for the terminal, the report and flat rows."""

from collections.abc import Iterable, Iterator

from beacof._events.kinds import (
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
from beacof._json import to_json


def listed(names: Iterable[str]) -> str:
    return ", ".join(names) or "nobody"


def told(events: Iterable[Event], error: str = "", present: int = 2) -> Iterator[str]:
    """A message that did not reach all who were `present` says whom it did."""
    doubted = False
    for event in events:
        who = event.author
        match event:
            case Message():
                aside = event.audience is not None and len({who, *event.audience}) < (
                    present + (who == NARRATOR)
                )
                yield f"{who}{f' (to {listed(event.audience or ())})' * aside}: {event.text}"
            case Removal():
                yield f"{who} is out"
            case Answer(value=float(chance)):
                yield f"{who} gives it a chance of {chance:.2f}"
            case Answer(value=value):
                yield f"{who} answers {value if isinstance(value, str) else to_json(value).decode()}"
            case BestResponse(heeding=True):
                yield f"{who} {event.action}s {event.subjects[0]}"
            case BestResponse():
                worth = ", ".join(f"{action} {value:.2f}" for action, value in event.expected.items())
                yield f"{who} picks {event.action}, expecting {worth}"
            case ToolCall():
                yield f"{event.tool} is called with {to_json(event.arguments).decode()}"
            case Payoff():
                yield f"{who} plays {event.action} and gets {event.payoff:g}"
            case Evidence():
                doubted = bool(event.evaluation.unsupported)
            case BeliefUpdate():
                for state in event.states:
                    means = ", ".join(f"{name} {mean:.2f}" for name, mean in state.mean.items())
                    remark = " (a claim was unsupported)" * doubted
                    yield f"{state.observer} believes of {state.subject}: {means}{remark}"
    if error:
        yield f"It ended early: {error}"
