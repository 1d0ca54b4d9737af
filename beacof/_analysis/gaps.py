"""What a run's scores leave out: failed episodes, missing replies, and cases that only some arms finished."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from beacof._stats.intervals import Bounds, Estimate, Observation

Values = Mapping[str, Mapping[str, Sequence[Observation]]]
"""By arm and metric."""
DoneByArm = Mapping[str, set[tuple[str, int]]]
"""Each arm's cases and repeats."""
_MEANING = {
    "evaluations": ("evaluation", "unusable, and moved no belief"),
    "outlooks": ("outlook", "unusable, so those rounds had no strategies"),
    "answers": ("answer", "missing, and the other members voted alone"),
    "encounters": ("encounter", "cut short by a reply that could not be used"),
    "refusals": ("request", "refused by a model or its content filter"),
}
_MOST_ARMS = 12


def on_shared(
    values: Values,
    finished: DoneByArm,
    bounds: Mapping[str, Bounds | None],
    design_effects: Mapping[str, float],
) -> dict[str, dict[str, Estimate]]:
    """The scores on what every arm finished. Empty if that is the same for all, or nothing."""
    shared = set.intersection(*finished.values()) if finished else set()
    if all(own == shared for own in finished.values()):
        return {}
    scores: dict[str, dict[str, Estimate]] = defaultdict(dict)
    for arm, metrics in values.items():
        for metric, rows in metrics.items():
            if kept := [row for row in rows if row[:2] in shared]:
                scores[arm][metric] = Estimate.of(kept, bounds[metric], design_effect=design_effects[arm])
    return dict(scores)


def unevenness(finished: DoneByArm, unit: str) -> Iterator[str]:
    shared = set.intersection(*finished.values()) if finished else set()
    if any(own != shared for own in finished.values()):
        count = len({case for case, _ in shared})
        remedy = f"Compare them on the {count:,} that they share" if count else "They share none"
        yield f"The arms finished different {unit}s, so their scores cannot be set side by side. {remedy}."


def losses(
    values: Values, episodes: Mapping[str, Counter[str]], missing: Mapping[str, Counter[str]]
) -> Iterator[str]:
    hit = [arm for arm in episodes if episodes[arm]["failed"] or missing[arm]]
    for arm in hit[:_MOST_ARMS]:
        done, failed = episodes[arm]["done"], episodes[arm]["failed"]
        scores = [value for _, _, value in values[arm].get("accuracy", ())]
        if failed and len(scores) == done > 0:
            yield (
                f"In {arm}, {sum(scores):,.10g} right of {done + failed:,} attempted: accuracy leaves out "
                f"the {failed:,} that failed, and is {sum(scores) / (done + failed):.2f} if they count as "
                "wrong."
            )
        for kind, (noun, meaning) in _MEANING.items():
            if count := missing[arm][kind]:
                yield f"In {arm}, {count:,} {noun}{' was' if count == 1 else 's were'} {meaning}."
    if len(hit) > _MOST_ARMS:
        yield f"{len(hit) - _MOST_ARMS:,} more arms lack episodes or replies; --json has the counts."
