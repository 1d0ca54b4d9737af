"""Seeds derived from names, so that no draw depends on the order in which tasks finish."""

import hashlib
import random


def derive(*parts: object) -> int:
    """A 63-bit seed that depends on `parts` alone, on every platform."""
    text = "\x1f".join(map(str, parts)).encode("utf-8", "replace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest()) >> 1


def generator(*parts: object) -> random.Random:
    return random.Random(derive(*parts))
