"""The settings that every debate has."""

from typing import Any, Literal

import attrs
from attrs.validators import ge, gt, le, optional

from beacof._debate.topology import resolve_topology
from beacof._theory.reputation import FORGETTING


def _all_or_a_count(_: object, field: "attrs.Attribute[Any]", value: float | str) -> None:
    if value != "all" and float(value) < 0:
        raise ValueError(f"'{field.name}' must be all, or a number from 0: {value}")


@attrs.frozen(kw_only=True)
class DebateSettings:
    """What `--set` can change in any debate. Subclass it to add a scenario's own."""

    protocol: str = attrs.field(default="beacof", metadata={"sweep": True})
    """Who speaks when, and how the group decides: a built-in protocol's name, or a function."""
    policy: str = attrs.field(default="best-response", metadata={"sweep": True})
    """How an agent picks its strategy: `best-response`, `quantal`, `llm` or a function."""
    rounds: int = attrs.field(default=4, validator=[gt(0), le(1000)])
    """The most rounds in a debate."""
    forgetting: float = attrs.field(default=0.6, validator=[gt(0), le(1)])
    """The share of its precision that a belief keeps at each update. At 1 nothing is forgotten."""
    prior_mean: float = attrs.field(default=0.5, validator=[ge(0), le(1)])
    """The mean of a belief before any evidence."""
    prior_precision: float = attrs.field(default=0.5, validator=ge(0))
    """How firmly that first belief is held. One sure evaluation has a weight of 1."""
    forecast: Literal["meta", "equilibrium"] = "meta"
    """Who forecasts each agent's strategy: the Meta-Agent (`meta`), or the game's `equilibrium`."""
    choice_temperature: float = attrs.field(default=1.0, validator=gt(0))
    """How random the `quantal` policy and the equilibrium are."""
    reader: Literal["auto", "json", "probe"] = "auto"
    """How the Meta-Agent answers: `json`, or `probe`, which is the default for a small model."""
    early_stop: bool = True
    """Whether a debate ends once beliefs have settled."""
    topology: str = attrs.field(default="complete", metadata={"sweep": True, "_resolve": resolve_topology})
    """Who hears whom: `complete`, `ring`, `star` (round the first seat) or a network file."""
    temperature: float = attrs.field(default=0.4, validator=[ge(0), le(2)])
    """The sampling temperature of speeches. Judgements are made at 0."""
    sentences: int | None = attrs.field(default=None, validator=optional([gt(0), le(100)]))
    """The most sentences in a speech: by default 1 on a small model, and no limit elsewhere."""
    words: int = attrs.field(default=120, validator=[gt(0), le(10_000)])
    """The length that is asked of a speech, unless `sentences` is set."""
    tool_calls: int = attrs.field(default=3, validator=[ge(0), le(100)])
    """The most that an agent with tools makes before one speech."""
    decide: Literal["vote", "last"] = "vote"
    """Where no judge decides: a `vote`, or the `last` speaker."""
    votes: int = attrs.field(default=5, validator=[gt(0), le(1000)])
    """How many answer under the protocols `vote` and `reputation`."""
    evaluator: str = attrs.field(default="auto", metadata={"sweep": True})
    """`json`, `probe`, `nli` or a function. By default `probe` on a self-hosted model, else `json`."""
    checks: float | Literal["all"] = attrs.field(default="all", validator=_all_or_a_count)
    """The most claims that an episode has checked. A fraction is the chance of one more."""
    strike: bool = True
    """Whether later prompts lose refuted claims, and show unchecked ones with the listener's trust."""
    belief_rule: str = attrs.field(default="auto", metadata={"sweep": True})
    """A function to call in the place of `Belief.update`."""
    carry: bool = False
    """Whether each case's beliefs are the next one's priors."""
    feedback: float = attrs.field(default=1.0, validator=[ge(0), le(1)])
    """The share of cases whose gold answer an arm with a memory is told, after it has decided."""
    reputation_forgetting: float = attrs.field(default=FORGETTING, validator=[gt(0), le(1)])
    """The `forgetting` of a track record, for each gold answer that is fed back."""
