"""Finding the arm to compare another with."""

from collections.abc import Iterable


def swept(arm: str, without: str = "") -> list[str]:
    """The `key=value` parts of an arm's name."""
    parts = arm.removesuffix("]").partition("[")[2].split(",")
    return [part for part in parts if part and part.partition("=")[0] != without]


def counterpart(arm: str, candidates: Iterable[str], without: str = "") -> str | None:
    """The candidate whose swept settings `arm` shares. It may have fewer, where it has no use for some."""
    own = set(swept(arm, without))
    return next((other for other in candidates if other != arm and set(swept(other, without)) <= own), None)
