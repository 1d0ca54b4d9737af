"""What names an episode and a call in the store."""

import hashlib
from typing import NamedTuple

RESULT = "result"
"""The `sample` of what an evaluator computed. It is stored with the calls, and is not counted as one."""


class EpisodeKey(NamedTuple):
    """An episode: its case's position, its arm and its repeat."""

    position: int
    arm: str
    repeat: int


class CallKey(NamedTuple):
    """A call within its episode."""

    seat: str
    step: str
    sample: str
    fingerprint: str


def fingerprint(source: str, request: bytes) -> str:
    return hashlib.blake2b(source.encode() + request, digest_size=12).hexdigest()


def part_prefix(number: int) -> str:
    """What the steps of one part of an episode begin with."""
    return f"#{number} "
