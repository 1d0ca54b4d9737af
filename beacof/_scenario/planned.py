"""The comparisons that a study sets out to make, fixed before any episode is played."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import attrs

from beacof._scenario.study import Study

Pair = tuple[str, str]


@attrs.frozen
class PlannedComparisons:
    """It is stored with the run. What is left empty is chosen from the scores, by `compare`."""

    metric: str = ""
    pairs: tuple[Pair, ...] = ()


def nearest_pairs(
    study: Study[Any], ignores: Callable[[Any], Collection[str]], order: Sequence[str]
) -> Iterator[Pair]:
    """Each arm but the first, with the earliest of those before it that differ from it in fewest settings."""

    def in_force(arm: str) -> dict[str, Any]:
        own = attrs.asdict(study.arms[arm], recurse=False) | dict(study.swept_models(arm))
        ignored = ignores(study.arms[arm])
        return {key: value for key, value in own.items() if key not in ignored or key == "protocol"}

    settings = {arm: in_force(arm) for arm in order}
    for place, arm in enumerate(order[1:], 1):
        own = settings[arm].items()
        distances = [
            sum(settings[other].get(key, value) != value for key, value in own) for other in order[:place]
        ]
        yield order[distances.index(min(distances))], arm
