"""The settings that every population has."""

from typing import Literal

import attrs
from attrs.validators import ge, gt, le, optional

from beacof._population.edge_lists import read_network
from beacof._population.people import read_people, settled_by

USUAL_SIZE = 20
_MOST_AGENTS = 1_000_000


@attrs.frozen(kw_only=True)
class PopulationSettings:
    """What `--set` can change in any population. Subclass it to add a scenario's own."""

    rule: Literal["model", "voter", "degroot", "minimal"] = attrs.field(
        default="model", metadata={"_arm": True}
    )
    """The scenario's own encounter (`model`), or `voter`, `degroot` or `minimal`, which call no model."""
    agents: int | None = attrs.field(default=None, validator=optional([ge(2), le(_MOST_AGENTS)]))
    """How many: by default all of `people` or the network, or else 20. A short list is repeated."""
    people: str | None = attrs.field(
        default=None,
        metadata={"sweep": False, "_attach": read_people, "_counts": "agents", "_settles": settled_by},
    )
    """A table or a list of the people."""
    network: str = attrs.field(
        default="small-world", metadata={"sweep": True, "_attach": read_network, "_counts": "agents"}
    )
    """`complete`, `ring`, `small-world`, `scale-free`, `random`, or a file or graph of your own."""
    degree: int | None = attrs.field(default=None, validator=optional(ge(1)))
    """The mean number of neighbours: by default 4, and 2 on a ring."""
    rewire: float = attrs.field(default=0.1, validator=[ge(0), le(1)])
    """The share of a small world's ties that lead somewhere at random."""
    group_size: int = attrs.field(default=2, validator=[ge(2), le(100)])
    """How many meet at once: a person, and the rest from its neighbours or, if they are too few, theirs."""
    committed: float = attrs.field(default=0.0, validator=[ge(0), le(1)])
    """The share of people, drawn by seed, whose opinion never changes."""
    rounds: int = attrs.field(default=10, validator=[gt(0), le(1_000_000)])
    """A round is as many encounters as there are agents."""
    memory: int = attrs.field(default=5, validator=[ge(0), le(1000)])
    """How many things each agent remembers."""
    beliefs: bool = True
    """With `false` nothing is evaluated, beliefs stay at the prior, and everyone is heeded."""
    forgetting: float = attrs.field(default=0.6, validator=[gt(0), le(1)])
    """The share of its precision that a belief keeps at each update. At 1 nothing is forgotten."""
    prior_mean: float = attrs.field(default=0.5, validator=[ge(0), le(1)])
    """The mean of a belief before any evidence."""
    prior_precision: float = attrs.field(default=0.5, validator=ge(0))
    """How firmly that first belief is held. One sure evaluation has a weight of 1."""
    caution: float = attrs.field(default=1.0, validator=ge(0))
    """What heeding an unreliable speaker loses, where heeding a reliable one gains 1."""
    reader: Literal["auto", "json", "probe"] = "auto"
    """How the Meta-Agent answers: `json`, or `probe`, which is the default for a small model."""
    evaluator: str = attrs.field(default="auto", metadata={"sweep": True})
    """`json`, `probe`, `nli` or a function. By default `probe` on a self-hosted model, else `json`."""
    temperature: float = attrs.field(default=0.7, validator=[ge(0), le(2)])
    """The sampling temperature of speeches and choices."""
    words: int = attrs.field(default=60, validator=[gt(0), le(10_000)])
    """The length that is asked of a speech. A small model says one sentence."""
