"""The settings of a review, and of a monitor."""

from typing import Literal

import attrs
from attrs.validators import ge, gt, le


@attrs.frozen(kw_only=True)
class ReviewSettings:
    evaluator: str = attrs.field(default="auto", metadata={"sweep": True})
    """`json`, `probe`, `nli` or a function. By default `probe` on a self-hosted model, else `json`."""
    reader: Literal["auto", "json", "probe"] = "auto"
    """How the Meta-Agent answers: `json`, or `probe`, which is the default for a small model."""
    forgetting: float = attrs.field(default=0.95, validator=[gt(0), le(1)])
    """For each checked message. At 0.95, trust rests on about the last twenty."""
    prior_mean: float = attrs.field(default=0.5, validator=[ge(0), le(1)])
    """The mean of a belief before any evidence."""
    prior_precision: float = attrs.field(default=0.5, validator=ge(0))
    """How firmly that first belief is held. One sure evaluation has a weight of 1."""
    carry: bool = True
    """Whether a conversation's beliefs are the next one's priors. Without it they are reviewed at once."""
