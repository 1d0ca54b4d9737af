"""What the user says about a file that cannot settle its own reading."""

import contextlib
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import Self

import attrs

from beacof._errors import InputError, unknown

ROLES = ("question", "passage", "options", "answer", "id", "distractors")
NONE = "none"


@attrs.define(eq=False)
class Reading:
    fields: Mapping[str, Sequence[str]] = attrs.field(factory=dict)
    """The names given for a role. With none, the file has no such part."""
    base: str | None = None
    labels: Sequence[str] | None = None
    """Empty where the answers are open."""
    seed: int = 0
    heeded: bool = attrs.field(default=False, init=False)

    @classmethod
    def of(cls, pairs: Sequence[str], base: str | None, labels: Sequence[str], seed: int) -> Self:
        """From `--field`, `--answer-base` and `--labels`."""
        fields: dict[str, list[str]] = {}
        for pair in pairs:
            role, _, names = (part.strip() for part in pair.partition("="))
            if not names.strip(", "):
                raise InputError(f"--field takes ROLE=NAME, as in --field answer=correct, not '{pair:.80}'.")
            if (role := role.lower()) in fields:
                raise InputError(f"--field gives {role} twice. For several columns, write {role}=A,B.")
            fields[role] = [] if names == NONE else _listed(names)
        if len(fields.get("answer", ())) > 1 or fields.get("question") == []:
            raise InputError("--field needs one name for the answer, and one or more for the question.")
        named = _listed(labels[0]) if len(labels) == 1 else list(labels)
        if labels and named != [NONE] and not 1 < len(named) == len({one.casefold() for one in named}):
            raise InputError("--labels takes two or more different labels, as in --labels negative,positive.")
        return cls(fields, base, [] if named == [NONE] else named or None, seed)


def _listed(names: str) -> list[str]:
    return [name.strip() for name in names.split(",") if name.strip()]


def flag(role: str, *names: str) -> str:
    return f"--field {shlex.quote(role + '=' + ','.join(names))}"


_CURRENT: ContextVar[Reading | None] = ContextVar("reading", default=None)


@contextlib.contextmanager
def in_force(reading: Reading, scenario: str) -> Iterator[None]:
    """While a scenario loads. Its `load` has no argument for this, so `read_items` finds it here."""
    token = _CURRENT.set(reading)
    try:
        yield
    finally:
        _CURRENT.reset(token)
    if not reading.heeded and (reading.fields or reading.base or reading.labels is not None):
        raise InputError(
            f"--field, --answer-base and --labels are for files of questions, and {scenario} read none."
        )


def current(roles: Collection[str] = ROLES) -> Reading:
    """For a reader that knows these roles."""
    reading = _CURRENT.get() or Reading()
    for role in (role for role in reading.fields if role not in roles):
        raise unknown("role for --field", role, roles)
    reading.heeded = True
    return reading
