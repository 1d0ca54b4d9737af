"""What one agent alone knows."""

from collections.abc import Iterable, Sequence


def facts(given: Iterable[str] | str) -> tuple[str, ...]:
    """A converter for `knows`. One text is one fact."""
    listed = (given,) if isinstance(given, str) else tuple(given)
    for fact in (fact for fact in listed if not isinstance(fact, str)):
        raise TypeError(f"`knows` is a list of texts, and holds {fact!r:.60}")
    return tuple(fact.strip() for fact in listed if fact.strip())


def as_told(known: Sequence[str]) -> str:
    """For its own prompts. One line each, so that no document can pass for several."""
    return "\n- ".join(["Only you know this:", *(" ".join(fact.split()) for fact in known)]) if known else ""
