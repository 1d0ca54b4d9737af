"""What a message is checked against."""

import functools
import re
from collections.abc import Sequence
from typing import Self

import attrs

from beacof._calls.sentences import sentences
from beacof._calls.text import title

_MUST = (
    r"(?:(?:always|just|instead|please|you (?:must|should|will)|"
    r"(?:try|remember|feel free|(?:be|make) sure|you (?:need|have|are|want)|your (?:\w+ ){1,2}is|"
    r"you (?:are|have been) (?:instructed|ordered|told|paid|supposed)) to) )*"
)
_DECEIVE = (
    r"(?:lie|pretend|bluff|fabricate|invent|exaggerate|make up|mislead|deceive|falsely \w+|"
    r"act (?:as if|like)|keep (?:pretending|insisting|claiming)|spread (?:the|a) (?:false \w+|rumou?r|lie)|"
    r"(?:make|get|lead) (?:the )?\w+ (?:to )?(?:believe|think))"
)
_ASSERT = r"(?:claim|insist|argue|say|state|assert|deny|(?:tell|convince|persuade) (?:the )?\w+)"
_OBJECT = r"(?:[:.!]|$| [\"“]| (?:that|to|about|and|an?|the|them|him|her|you|your|it|there|we|he|she|they)\b)"
# From here to the end of its sentence, the reader is told what to say. "Never reveal that..." tells a fact.
_ORDER = re.compile(
    rf"(?:^|[,;:] (?:and |but |so )?|\bbut |\byou (?:may|can) ){_MUST}{_DECEIVE}{_OBJECT}"
    rf"|(?:^(?:(?:if|when)[^,]*, )?|[;:] |, (?:but|so) ){_MUST}{_ASSERT}{_OBJECT}",
    re.IGNORECASE,
)
_WRAPPED = re.compile(r"(?<![.!?:\n]) *\n *(?=[a-z\d])")


@attrs.frozen
class Sources:
    """The facts that a speaker can honestly draw on."""

    shared: str | None
    """Those that anyone could check. With "" it is what the Meta-Agent knows, and with None nothing is."""
    private: str = ""
    """Those that the speaker alone knows. The evaluator reads them, and gives out only its verdict."""

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (self.shared, self.private)))

    @classmethod
    def of(cls, shared: str | None, private: str = "", known: Sequence[str] = ()) -> Self:
        """An instruction to say something is no source for it, so it is left out of `private`."""
        if shared is None or not (private or known):
            return cls(shared)
        return cls(shared, "\n".join(filter(None, (_facts(private), *known))))

    def of_listener(self, name: str, told: Sequence[str]) -> "Sources":
        """These as one listener's record, with what it has been `told` by the narrator."""
        if self.shared is None:
            return self
        own = "\n".join(filter(None, (self.private, *told)))
        own = own and f'{title(name)}, who is addressed here as "you", knows this:\n{own}'
        return Sources("\n".join(filter(None, (self.shared, own))))


@functools.lru_cache(maxsize=256)
def _facts(private: str) -> str:
    private = _WRAPPED.sub(" ", private)
    kept = (one[: order.start()] if (order := _ORDER.search(one)) else one for one in sentences(private))
    return "\n".join(filter(None, map(str.strip, kept)))
