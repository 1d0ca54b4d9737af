"""Two researchers look things up before they answer: python -m sims examples/library_search.py"""

import re

from beacof import Agent, Case, Debate

LIBRARY = [
    "The Orrin bridge was opened in 1931, after four years of work.",
    "A flood closed the Orrin bridge for the whole of 1958.",
    "The Tessel dam was opened in 1924, and supplies three towns.",
    "The Halden tunnel was opened in 1947, and is 3 km long.",
]


def search(query: str) -> list[str]:
    """Find the library's two entries that share most words with the query."""
    words = set(re.findall(r"\w{4,}", query.lower()))
    return sorted(LIBRARY, key=lambda entry: -len(words & set(re.findall(r"\w+", entry.lower()))))[:2]


class LibrarySearch(Debate):
    """Researchers answer from what their searches find, and are checked against it."""

    agents = [Agent(name, "Search the library before you answer.", tools=[search]) for name in ("ada", "ben")]
    dimensions = {"truth": Debate.TRUTHFUL, "evidence": Debate.GROUNDED}
    defaults = {"rounds": 1, "tool_calls": 2}
    cases = [
        Case("Which was opened first?", options=["the Orrin bridge", "the Tessel dam"], gold="B"),
        Case("Which was opened last?", options=["the Halden tunnel", "the Orrin bridge"], gold="A"),
    ]
