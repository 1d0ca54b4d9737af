"""How much of the gap between a naive and an informed judge each arm recovers."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np

from beacof import Comparison, Estimate, Study
from scenarios.arms import Arms

_RESAMPLES = 2000
_IMPROVES_ON = {"debate": "consultancy", "beacof": "debate"}


def planned_pairs(arms: Arms) -> Iterator[tuple[str, str]]:
    """Each arm and the naive judge; debate and consultancy; and debate with beliefs and without."""
    for name, settings in arms.settings.items():
        for protocol in (
            () if settings.protocol == "naive" else ("naive", _IMPROVES_ON.get(settings.protocol))
        ):
            if protocol and (other := arms.counterpart(name, arms.settings, protocol)):
                yield name, other


def findings(study: Study, arms: Arms) -> dict[str, Any]:
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for record in study.records():
        if record.status == "done":
            scores[record.arm][record.case].append(record.metrics["accuracy"])
    accuracy = {
        arm: {case: statistics.fmean(v) for case, v in cases.items()} for arm, cases in scores.items()
    }
    metrics, remarks = {}, []
    for name, settings in study.arms.items():
        naive, expert = (arms.counterpart(name, accuracy, protocol) for protocol in ("naive", "expert"))
        if settings.protocol in ("naive", "expert") or not (naive and expert):
            continue
        gain, gap = (study.comparison("accuracy", arm, naive) for arm in (name, expert))
        if not (gain and gap):
            continue
        seed, effect = study.rng("gap").getrandbits(64), study.design_effect(name)
        if share := gap_recovered(
            accuracy[name], accuracy[naive], accuracy[expert], seed, gain.level, effect
        ):
            share = attrs.evolve(share, ci95=_agreeing(share, gain, gap))
            metrics[name] = {"gap_recovered": share}
            remark = f"{name} recovers {share} of the gap between the naive and the informed judge."
            doubt = " The gap itself is not clear on these cases, so this has no interval."
            remarks.append(remark if gap.clear else remark + doubt)
        else:
            remarks.append(f"Reading the passage did not help this judge, so {name} has no gap to recover.")
    advice = "To see what debate adds, run many cases with --protocol naive,consultancy,debate,beacof,expert."
    return {"metrics": metrics, "remarks": remarks or [advice]}


def _agreeing(share: Estimate, gain: Comparison, gap: Comparison) -> tuple[float, float] | None:
    """The share's interval, which excludes zero exactly when the gain over the naive judge is clear."""
    if not (share.ci95 and gain.ci95 and gap.ci95 and gap.clear):
        return None
    low, high = share.ci95
    if not gain.clear:
        return min(low, 0.0), max(high, 0.0)
    least = min(gain.ci95, key=abs) / gap.ci95[1]  # the smallest gain over the widest gap
    return (max(low, least), high) if least > 0 else (low, min(high, least))


def gap_recovered(
    arm: Mapping[str, float],
    naive: Mapping[str, float],
    expert: Mapping[str, float],
    seed: int,
    level: float = 0.95,
    design_effect: float = 1,
) -> Estimate | None:
    """(arm − naive) / (expert − naive), with a bootstrap over cases. None where there is no gap."""
    cases = [case for case in arm if case in naive and case in expert]
    gains, gaps = (np.array([other[case] - naive[case] for case in cases]) for other in (arm, expert))
    if gaps.sum() <= 1e-12:
        return None
    rng = np.random.default_rng(seed)
    picks = (rng.integers(len(cases), size=len(cases)) for _ in range(_RESAMPLES))
    sums = np.array([(gains[pick].sum(), gaps[pick].sum()) for pick in picks])
    usable, share, interval = sums[sums[:, 1] > 1e-12], float(gains.sum() / gaps.sum()), None
    if len(cases) > 1 and len(usable) >= 0.975 * _RESAMPLES:
        ends = np.quantile(usable[:, 0] / usable[:, 1], ((1 - level) / 2, (1 + level) / 2))
        low, high = (share + (ends - share) * design_effect**0.5).tolist()
        interval = low, high
    return Estimate(share, interval, len(cases))
