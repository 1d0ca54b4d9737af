"""What `--set` can change, and the pairs that a run compares."""

import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Literal

import attrs
from attrs.validators import ge, gt, le, lt, optional

from beacof import InputError

Normalise = Literal["pooled", "item"]
_SHARED = {"sweep": False}  # round 1 serves every arm, so what shapes it has one value
_LIST = {"sweep": False, "listed": True}


@attrs.frozen(kw_only=True)
class InfluenceSettings:
    task: Literal["commonsense", "sentiment", "sarcasm"] | None = attrs.field(default=None, metadata=_SHARED)
    """`commonsense`, `sentiment` or `sarcasm`; by default it is recognised from the labels."""
    question: str | None = attrs.field(default=None, metadata=_SHARED)
    """The question of a task of your own. Alone, it rewords a built-in task."""
    label0: str | None = attrs.field(default=None, metadata=_SHARED)
    """The first label of a task of your own."""
    label1: str | None = attrs.field(default=None, metadata=_SHARED)
    """Its second label."""
    samples: int = attrs.field(default=10, validator=[gt(0), le(1000)], metadata=_SHARED)
    """How often each model labels each item alone."""
    words: int = attrs.field(default=30, validator=[gt(0), le(500)], metadata=_SHARED)
    """The longest explanation. A longer one is cut."""
    pairs: str | None = attrs.field(default=None, metadata=_LIST)
    """JUDGE:PEER,… by place (`1:2`), by name or by a name's last part; by default every pair."""
    variant: Literal["standard", "memoryless", "no-explanation", "swap", "agreeing"] = "standard"
    """What the judge sees: `standard`, `memoryless`, `no-explanation`, `swap` or `agreeing`."""
    peer_temperature: float | None = attrs.field(default=None, validator=optional([ge(0), le(2)]))
    """Have the peer label the items again, at this temperature."""
    estimator: Literal["sampled", "logprob"] = "sampled"
    """`sampled`, or `logprob`, which reads the judge's new label from its probability."""
    draws: int | None = attrs.field(default=None, validator=optional([gt(0), le(1000)]))
    """Pairs of explanations for each item and direction; by default `samples`."""
    cap: int | None = attrs.field(default=None, validator=optional(gt(0)))
    """The most items for each pair and match case; by default 7,000, or 1,000 for `agreeing`."""
    precision: float | None = attrs.field(default=None, validator=optional([gt(0), lt(1)]))
    """Stop once a pair's interval reaches no further than this on each side."""
    normalise: Literal["pooled", "item"] = attrs.field(default="pooled", metadata=_SHARED)
    """`pooled` over the items, or within each `item`."""
    clean: bool = attrs.field(default=False, metadata=_SHARED)
    """Drop short texts, and the shorter of two like-labelled neighbours where one starts the other."""
    min_words: int | None = attrs.field(default=None, validator=optional(ge(0)), metadata=_SHARED)
    """Drop shorter texts; by default 6 with `clean`."""
    keywords: str | None = attrs.field(default=None, metadata=_LIST)
    """Drop texts with any of these comma-separated words, in any letter case."""

    @property
    def replies(self) -> int:
        return self.draws or self.samples

    @property
    def most_items(self) -> int:
        return self.cap or (1000 if self.variant == "agreeing" else 7000)


def short_names(models: Iterable[str]) -> dict[str, str]:
    """Each model without its route and traits, where that still tells it from the others."""
    names = {model: re.sub("^[^<>]*/", "", model.partition("?")[0]) for model in models}
    taken = list(names.values())
    return {model: name if name and taken.count(name) == 1 else model for model, name in names.items()}


def choose_pairs(wanted: str | None, models: Sequence[str]) -> list[tuple[str, str]]:
    """(judge, peer) pairs. A model is named in full, by its short name, or by its place from 1."""
    roster = list(dict.fromkeys(models))
    if wanted is None:
        return list(itertools.product(roster, roster))
    known = {str(place): model for place, model in enumerate(roster, 1)}
    known |= {name.casefold(): model for model, name in short_names(roster).items()}
    known |= {model.casefold(): model for model in roster}
    pairs = []
    for entry in wanted.strip(", ").split(","):
        # A name may hold a colon too, as in ollama_chat/gemma3:4b.
        splits = [(entry[:at], entry[at + 1 :]) for at, mark in enumerate(entry) if mark == ":"]
        sides = [(judge.strip().casefold(), peer.strip().casefold()) for judge, peer in splits]
        found = {(known[judge], known[peer]) for judge, peer in sides if judge in known and peer in known}
        if len(found) != 1:
            raise InputError(
                f"pairs: '{entry.strip()[:200]}' is not JUDGE:PEER. Give each by its place among the "
                f"models, as in 1:2, or by name: {', '.join(short_names(roster).values())}."
            )
        pairs.append(found.pop())
    return list(dict.fromkeys(pairs))
