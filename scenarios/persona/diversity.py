"""Lexical diversity."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable

_TOKEN = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+(?:'[a-z]+)?")


def diversity(texts: Iterable[str]) -> float:
    """The mean of distinct-1, distinct-2 and normalised unigram entropy. No bigram spans two texts."""
    words: Counter[str] = Counter()
    pairs: Counter[tuple[str, str]] = Counter()
    for text in texts:
        tokens = _TOKEN.findall(text.lower().replace("’", "'"))
        words.update(tokens)
        pairs.update(itertools.pairwise(tokens))
    total = words.total()
    entropy = -sum(count / total * math.log2(count / total) for count in words.values())
    evenness = min(1.0, entropy / math.log2(len(words))) if len(words) > 1 else 0.0
    return (len(words) / max(total, 1) + len(pairs) / max(pairs.total(), 1) + evenness) / 3
