"""The settings that every debate has."""

from typing import Literal

import attrs
from attrs.validators import ge, gt, le, optional

from beacof._debate.topology import resolve_topology


@attrs.frozen(kw_only=True)
class DebateSettings:
    """What `--set` can change in any debate. Subclass it to add a scenario's own."""

    protocol: str = attrs.field(default="beacof", metadata={"sweep": True})
    policy: str = attrs.field(default="best-response", metadata={"sweep": True})
    rounds: int = attrs.field(default=4, validator=[gt(0), le(1000)])
    forgetting: float = attrs.field(default=0.6, validator=[gt(0), le(1)])
    prior_mean: float = attrs.field(default=0.5, validator=[ge(0), le(1)])
    prior_precision: float = attrs.field(default=0.5, validator=ge(0))
    forecast: Literal["meta", "equilibrium"] = "meta"
    choice_temperature: float = attrs.field(default=1.0, validator=gt(0))
    """Of the `quantal` policy and the equilibrium."""
    reader: Literal["auto", "json", "probe"] = "auto"
    early_stop: bool = True
    topology: str = attrs.field(default="complete", metadata={"sweep": True, "_resolve": resolve_topology})
    temperature: float = attrs.field(default=0.4, validator=[ge(0), le(2)])
    """Of speeches. Judgements are made at 0."""
    sentences: int | None = attrs.field(default=None, validator=optional([gt(0), le(100)]))
    """The most in a speech: by default 2 on the embedded model, and no limit elsewhere."""
    words: int = attrs.field(default=120, validator=[gt(0), le(10_000)])
    decide: Literal["vote", "last"] = "vote"
    votes: int = attrs.field(default=5, validator=[gt(0), le(1000)])
