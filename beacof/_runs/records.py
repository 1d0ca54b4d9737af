"""What is kept of an episode, and its JSON form."""

import functools
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

import attrs
import orjson

from beacof._theory.game import StageGame, Strategy
from beacof._theory.minds import Evaluation, Observer

T = TypeVar("T")


@attrs.frozen(kw_only=True)
class Usage:
    """Model calls and their tokens. `cost` is None where a price is unknown."""

    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    cost: float | None = None

    def __add__(self, other: "Usage") -> "Usage":
        if not self.calls or not other.calls:
            return self if self.calls else other
        return Usage(
            calls=self.calls + other.calls,
            prompt_tokens=self.prompt_tokens + other.prompt_tokens,
            completion_tokens=self.completion_tokens + other.completion_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            # Rounded so that the sum does not depend on the order of its terms.
            cost=None if self.cost is None or other.cost is None else round(self.cost + other.cost, 12),
        )


@attrs.frozen(kw_only=True)
class Turn:
    """One speech, with the reasons for its strategy where one was chosen."""

    round: int
    speaker: str
    strategy: Strategy | None = None
    text: str
    answer: str | None = None
    confidence: float | None = None
    model: str = ""
    evaluation: Evaluation | None = None
    payoffs: dict[Strategy, float] | None = None
    forecast: dict[Strategy, float] | None = None
    """What this speaker was forecast to play."""
    advantages: dict[str, float] | None = None
    """For each peer heard, the speaker's belief that the peer is the more capable."""
    expected_utilities: dict[Strategy, float] | None = None
    residual: float | None = None
    """How far the forecast is from a fixed point, with `forecast=equilibrium`."""
    regret: float | None = None
    epsilon: float | None = None
    brier: float | None = None


@attrs.frozen(kw_only=True)
class BeliefState:
    """One agent's belief about another at the end of a round."""

    round: int
    observer: str
    subject: str
    mean: dict[str, float]
    precision: dict[str, float]


@attrs.frozen(kw_only=True)
class Mechanism:
    """All that an audit needs, beside the turns, to recompute beliefs and choices."""

    dimensions: tuple[str, ...]
    observers: dict[str, Observer]
    game: StageGame
    policy: str
    forecast: str
    choice_temperature: float
    seed: str


@attrs.frozen(kw_only=True)
class Record:
    """One finished or failed episode: a case, played under one arm."""

    case: str
    arm: str
    repeat: int
    status: Literal["done", "failed"]
    turns: tuple[Turn, ...] = ()
    beliefs: tuple[BeliefState, ...] = ()
    outcome: dict[str, Any] = attrs.field(factory=dict)
    metrics: dict[str, float] = attrs.field(factory=dict)
    setup: dict[str, Any] = attrs.field(factory=dict)
    usage: Usage = Usage()
    notes: tuple[str, ...] = ()
    error: str | None = None
    mechanism: Mechanism | None = None


def _fallback(value: Any) -> Any:
    kind: type = type(value)
    if attrs.has(kind):
        return {name: getattr(value, name) for name in _field_names(kind)}
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError


@functools.cache
def _field_names(cls: type) -> tuple[str, ...]:
    return tuple(attrs.fields_dict(cls))


def to_json(value: Any) -> bytes:
    return orjson.dumps(value, default=_fallback, option=orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY)


def to_plain(value: Any) -> Any:
    """The value as it would be after being stored and read back."""
    return orjson.loads(to_json(value))


def from_json(text: str | bytes, cls: type[T]) -> T:
    return from_plain(orjson.loads(text), cls)


def from_plain(value: Any, cls: type[T]) -> T:
    structured: T = _converter().structure(value, cls)
    return structured


@functools.cache
def _converter() -> Any:
    import cattrs

    return cattrs.Converter(detailed_validation=False)
