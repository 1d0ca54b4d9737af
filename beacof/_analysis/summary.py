"""The summary of a run, from its stored episodes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

from beacof._calls.usage import Usage
from beacof._json import to_plain
from beacof._models.synthetic import NOTICE
from beacof._stats.intervals import Estimate, Observation
from beacof._store.store import Store

_EXAMPLES = 5


@attrs.define
class _Arm:
    done: int = 0
    failed: int = 0
    usage: Usage = attrs.field(factory=Usage)
    values: dict[str, list[Observation]] = attrs.field(factory=lambda: defaultdict(list))


def summarise(
    store: Store, findings: Mapping[str, Any], finished: bool, stopped: str | None
) -> dict[str, Any]:
    """The `--json` summary. `finished` says that every stage was planned and played."""
    arms: dict[str, _Arm] = defaultdict(_Arm)
    errors: Counter[str] = Counter()
    notes: Counter[str] = Counter()
    for (_, name, repeat), digest in store.digests():
        arm = arms[name]
        arm.usage += Usage(**digest["usage"])
        notes.update(digest["notes"])
        if digest["error"]:
            arm.failed += 1
            errors[digest["error"]] += 1
        else:
            arm.done += 1
        for metric, value in digest["metrics"].items():
            arm.values[metric].append((digest["case"], repeat, value))
    about, findings = store.get("about"), dict(findings)
    pooled = findings.pop("metrics", {})
    # Over all arms, so that a count is not taken for a rate in an arm where it happens to stay small.
    bounds = {
        metric: bounds_of(
            (value for arm in arms.values() for _, _, value in arm.values.get(metric, ())),
            about["ranges"].get(metric),
        )
        for metric in {metric for arm in arms.values() for metric in arm.values}
    }
    results = [
        {
            "arm": name,
            "metrics": to_plain({m: Estimate.of(rows, bounds[m]) for m, rows in arm.values.items()})
            | pooled.get(name, {}),
            "episodes": {"done": arm.done, "failed": arm.failed},
            "usage": to_plain(arm.usage),
        }
        for name, arm in arms.items()
    ]
    done, failed = sum(arm.done for arm in arms.values()), sum(arm.failed for arm in arms.values())
    synthetic = about["synthetic"]
    some = f"No language model ran as {', '.join(synthetic)}: `synthetic` is a statistical stand-in."
    core = {
        "scenario": store.get("plan")["scenario"],
        "run": None,
        "status": "complete" if finished and not failed else "partial",
        "episodes": {"total": max(store.get("planned", 0), done + failed), "done": done, "failed": failed},
        "usage": to_plain(store.usage()) | {"replayed": store.get("replayed", 0)},
        "results": results,
        "stopped": stopped,
        "errors": [{"error": text, "episodes": count} for text, count in errors.most_common(_EXAMPLES)],
        "notes": [{"note": text, "episodes": count} for text, count in notes.most_common(_EXAMPLES)],
        "notice": (NOTICE if synthetic == about["models"] else some) if synthetic else None,
    }
    return core | {key: value for key, value in findings.items() if key not in core}


def bounds_of(values: Iterable[float], declared: Sequence[float | None] | None) -> tuple[float, float] | None:
    """A metric's declared range, or else 0 to 1, if its values keep to it. JSON stores infinity as None."""
    low, high = declared or (0.0, 1.0)
    if low is None or high is None or not all(low <= value <= high for value in values):
        return None
    return low, high
