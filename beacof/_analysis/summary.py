"""The summary of a run, from its stored episodes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, Self

import attrs
import numpy as np

from beacof._analysis.gaps import losses, on_shared, unevenness
from beacof._analysis.units import digests_by_unit, unit_of
from beacof._calls.usage import Usage
from beacof._json import OPTIONAL, from_plain, to_plain
from beacof._models.synthetic import NOTICE
from beacof._scenario.findings import Findings
from beacof._stats.intervals import Estimate, Observation, design_effect_of
from beacof._store.about import About
from beacof._store.store import Store

_EXAMPLES = 5
_ENOUGH_EVALUATIONS = 6
_ENOUGH_SENTENCES = 8
_FLAT = 0.03


@attrs.frozen
class ArmResult:
    arm: str
    metrics: dict[str, Estimate]
    episodes: Counter[str]
    """How many are `done`, and how many `failed`."""
    usage: Usage
    cases: int
    """How many it finished."""
    missing: dict[str, int] = attrs.field(factory=dict, metadata=OPTIONAL)
    shared: dict[str, Estimate] = attrs.field(factory=dict, metadata=OPTIONAL)
    """Where arms finished different cases, its scores on those that all did."""


@attrs.frozen(kw_only=True)
class Summary:
    """The engine's own part of what `--json` prints. The scenario's findings stand beside it."""

    scenario: str
    run: str | None = None
    status: Literal["complete", "partial"]
    episodes: dict[str, int]
    usage: Usage
    results: list[ArmResult]
    stopped: str | None
    errors: list[dict[str, Any]]
    notes: list[dict[str, Any]]
    notice: str | None

    @classmethod
    def read(cls, printed: Mapping[str, Any]) -> Self:
        return from_plain(printed, cls)


def findings_in(printed: Mapping[str, Any]) -> Findings:
    own = attrs.fields_dict(Summary)
    return Findings.of({key: value for key, value in printed.items() if key not in own})


def beside(own: Mapping[str, Any], findings: Mapping[str, Any]) -> dict[str, Any]:
    """Both in one mapping. A finding whose name is taken becomes `finding_NAME`."""
    both = dict(own)
    for name, value in sorted(findings.items(), key=lambda finding: finding[0] in own):
        while name in both:
            name = f"finding_{name}"
        both[name] = value
    return both


@attrs.define
class _Arm:
    episodes: Counter[str] = attrs.field(factory=lambda: Counter(done=0, failed=0))
    finished: set[tuple[str, int]] = attrs.field(factory=set)
    missing: Counter[str] = attrs.field(factory=Counter)
    verdicts: Counter[str] = attrs.field(factory=Counter)
    usage: Usage = attrs.field(factory=Usage)
    evaluations: list[float] = attrs.field(factory=list)
    values: dict[str, list[Observation]] = attrs.field(factory=lambda: defaultdict(list))
    revealed: list[bool] = attrs.field(factory=list)
    """In an arm with a memory, whether it was told each finished episode's gold."""


def summarise(store: Store, findings: Findings, finished: bool, stopped: str | None) -> dict[str, Any]:
    """What `--json` prints. `finished` says that every stage was planned and played."""
    arms: dict[str, _Arm] = defaultdict(_Arm)
    seen: dict[str, list[float]] = defaultdict(list)
    errors: Counter[str] = Counter()
    notes: Counter[str] = Counter()
    for (_, name, repeat), digest in digests_by_unit(store):
        arm = arms[name]
        arm.usage += digest.usage
        arm.episodes["failed" if digest.error else "done"] += 1
        arm.evaluations += digest.evaluations
        arm.verdicts.update(digest.verdicts)
        arm.missing.update(digest.missing)
        notes.update(digest.notes)
        if digest.error:
            errors[digest.error] += 1
        else:
            arm.finished.add((digest.case, repeat))
            if digest.memory:
                arm.revealed.append(digest.revealed)
        for metric, value in digest.metrics.items():
            arm.values[metric].append((digest.case, repeat, value))
            seen[metric].append(value)
    about = store.about()
    # Over all arms, so that a count is not taken for a rate in an arm where it happens to stay small.
    bounds = {metric: bounds_of(values, about.ranges.get(metric)) for metric, values in seen.items()}
    values = {name: arm.values for name, arm in arms.items()}
    # A scenario that scores in its own way may have given its arms different cases on purpose.
    comparable = (errors or not finished) and not findings.replaces_scores
    finishes = {
        name: arm.finished for name, arm in arms.items() if comparable and (arm.values or not arm.finished)
    }
    effects = {name: design_effect_of(arm.revealed) if arm.revealed else 1.0 for name, arm in arms.items()}
    results, shared = [], on_shared(values, finishes, bounds, effects)
    for name, arm in arms.items():
        metrics = {
            metric: Estimate.of(rows, bounds[metric], design_effect=effects[name])
            for metric, rows in arm.values.items()
        }
        cases = len({case for case, _ in arm.finished})
        for metric, pooled in findings.metrics.get(name, {}).items():
            metrics[metric] = attrs.evolve(pooled, n=pooled.n or cases)
            # The scenario's own method cannot be applied to fewer cases.
            shared.get(name, {}).pop(metric, None)
        results.append(
            ArmResult(name, metrics, arm.episodes, arm.usage, cases, dict(arm.missing), shared.get(name, {}))
        )
    done, failed = sum(arm.episodes["done"] for arm in results), errors.total()
    summary = Summary(
        scenario=store.get("plan")["scenario"],
        status="complete" if finished and not failed else "partial",
        episodes={"total": max(store.get("planned", 0), done + failed), "done": done, "failed": failed},
        usage=store.calls.paid(),
        results=results,
        stopped=stopped,
        errors=[{"error": text, "episodes": count} for text, count in errors.most_common(_EXAMPLES)],
        notes=[{"note": text, "episodes": count} for text, count in notes.most_common(_EXAMPLES)],
        notice=" ".join(_notices(about)) or None,
    )
    printed = beside(to_plain(summary), findings.plain)
    printed["usage"]["replayed"] = store.get("replayed", 0)
    if summary.usage.cost and (saving := store.calls.cache_saving()):
        printed["usage"]["cache_saving"] = saving
    if (saved := store.calls.saved()).calls:
        printed["usage"]["saved"] = to_plain(saved)
    episodes, missing = (
        {one.arm: one.episodes for one in results},
        {name: arm.missing for name, arm in arms.items()},
    )
    warnings = [*unevenness(finishes, unit_of(store)), *losses(values, episodes, missing)]
    warnings += [warning for name, arm in arms.items() for warning in _if_flat(name, arm.evaluations)]
    if about.synthetic != about.models:
        warnings += [warning for name, arm in arms.items() for warning in _if_credulous(name, arm.verdicts)]
    if 0 < (earlier := store.get("earlier", {}).get("done", 0)) < done:
        warnings.append(
            f"{earlier:,} of the {done:,} episodes were played by an earlier version of beacof, whose "
            "prompts and evaluator may differ. The scores mix the two; start a new run for figures to "
            "publish."
        )
    if (primary := store.get("comparisons", {}).get("metric")) and seen and primary not in seen:
        warnings.append(
            f"No episode has the primary metric {primary}, so `compare` tests another of: {', '.join(seen)}."
        )
    if strays := [name for name, metrics in findings.metrics.items() if metrics and name not in arms]:
        printed["metrics"] = to_plain({name: findings.metrics[name] for name in strays})
        why = f"only kept as data for {', '.join(strays)}: no such arm was played"
        warnings.append(f"The finding `metrics` is {why}.")
    return printed | {"remarks": [*findings.remarks, *warnings]} if warnings else printed


def _notices(about: About) -> Iterator[str]:
    if synthetic := about.synthetic:
        some = f"No language model ran as {', '.join(synthetic)}: `synthetic` is a statistical stand-in."
        yield NOTICE if synthetic == about.models else some
    if recorded := about.recorded:
        yield f"The answers of {', '.join(recorded)} were recorded earlier, and read from a table."


def _if_flat(arm: str, scores: Sequence[float]) -> Iterator[str]:
    if len(scores) >= _ENOUGH_EVALUATIONS and (deviation := float(np.std(scores))) < _FLAT:
        yield (
            f"The {len(scores):,} evaluations in {arm} hardly vary (mean {np.mean(scores):.2f}, SD "
            f"{deviation:.2f}), so beliefs cannot tell speakers apart. Run evaluator_check on it."
        )


def _if_credulous(arm: str, verdicts: Counter[str]) -> Iterator[str]:
    if verdicts["supported"] == verdicts.total() >= _ENOUGH_SENTENCES:
        yield (
            f"The Meta-Agent marked all {verdicts.total():,} sentences in {arm} as supported, and none "
            "even as an opinion, so it may be passing anything. Run evaluator_check on it."
        )


def bounds_of(values: Iterable[float], declared: Sequence[float | None] | None) -> tuple[float, float] | None:
    """A metric's declared range, or else 0 to 1, if its values keep to it. JSON stores infinity as None."""
    low, high = declared or (0.0, 1.0)
    if low is None or high is None or not all(low <= value <= high for value in values):
        return None
    return low, high
