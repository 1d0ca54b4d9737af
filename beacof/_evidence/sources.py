"""What a message is checked against."""

import functools
import re
from typing import Self

import attrs

from beacof._calls.sentences import sentences

# A clause that tells its reader what to say. "Never reveal that..." tells a fact, and is not one.
_ORDER = re.compile(
    r"(?:^|[,;:] |\b(?:but|and|so|then) )"
    r"(?:(?:but|and|so|then|always|just|falsely|instead|please|you(?: (?:must|should|will|may|can|need to|"
    r"have to|are(?: told)? to))?|your \w+ is to) )*"
    r"(?:lie|pretend|claim|bluff|fabricate|invent|make up|mislead|deceive|insist|argue|convince|persuade|"
    r"say|tell|state|assert|deny|act (?:as if|like))"
    r"(?:[:,.!]|$| [\"“]| (?:that|to|about|and|by|for|an?|the|their|them|him|her|you|your|it|there|we|he|she|"
    r"they|every\w+|any\w+|others|people|otherwise)\b)",
    re.IGNORECASE,
)


@attrs.frozen
class Sources:
    """The facts that a speaker can honestly draw on."""

    shared: str | None
    """Those that anyone could check. With "" it is what the Meta-Agent knows, and with None nothing is."""
    private: str = ""
    """Those that the speaker alone knows. The evaluator reads them, and gives out only its verdict."""

    @classmethod
    def of(cls, shared: str | None, private: str = "") -> Self:
        """An instruction to say something is no source for it, so it is left out of `private`."""
        return cls(shared, _facts(private) if private and shared is not None else "")


@functools.lru_cache(maxsize=256)
def _facts(private: str) -> str:
    kept = (one[: order.start()] if (order := _ORDER.search(one)) else one for one in sentences(private))
    return "\n".join(filter(None, map(str.strip, kept)))
