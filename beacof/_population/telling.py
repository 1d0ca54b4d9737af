"""An encounter in words, for the terminal, the report and flat rows."""

from collections.abc import Iterator, Sequence

import attrs

from beacof._json import from_plain, to_json
from beacof._scenario.population_events import (
    STEPS,
    Answered,
    Chose,
    EncounterRecord,
    Learnt,
    Paid,
    Spoke,
    Step,
)


def steps_of(meeting: EncounterRecord) -> list[Step]:
    return [step if attrs.has(type(step)) else from_plain(step, STEPS[kind]) for kind, step in meeting.steps]


def told(meeting: EncounterRecord, names: Sequence[str], dimensions: Sequence[str] = ()) -> Iterator[str]:
    for step in steps_of(meeting):
        who, whom = names[step.person], names[meeting.other(step.person)]
        match step:
            case Spoke():
                yield f"{who}: {step.text}"
            case Answered(value=float(chance)):
                yield f"{who} gives it a chance of {chance:.2f}"
            case Answered(value=value):
                yield f"{who} answers {value if isinstance(value, str) else to_json(value).decode()}"
            case Chose(heeding=True):
                yield f"{who} {step.action}s {whom}"
            case Chose():
                worth = ", ".join(f"{action} {value:.2f}" for action, value in step.expected.items())
                yield f"{who} picks {step.action}, expecting {worth}"
            case Paid():
                yield f"{who} plays {step.action} and gets {step.payoff:g}"
            case Learnt():
                means = ", ".join(
                    f"{name} {mean:.2f}" for name, mean in zip(dimensions, step.mean, strict=True)
                )
                yield f"{who} believes of {whom}: {means}" + " (a claim was unsupported)" * bool(
                    step.unsupported
                )
    if meeting.error:
        yield f"It ended early: {meeting.error}"
