"""How much of the gap between a naive and an informed judge each arm recovers."""

import statistics
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from beacof import Estimate, Study
from scenarios.arms import Arms

_RESAMPLES = 2000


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
        ends = (arms.counterpart(name, accuracy, protocol) for protocol in ("naive", "expert"))
        naive, expert = (accuracy.get(end or "") for end in ends)
        if settings.protocol in ("naive", "expert") or not (naive and expert and name in accuracy):
            continue
        if share := gap_recovered(accuracy[name], naive, expert, study.rng("gap").getrandbits(64)):
            metrics[name] = {"gap_recovered": share}
            remark = f"{name} recovers {share} of the gap between the naive and the informed judge."
            doubt = " The gap itself is not clear on these cases, so this has no interval."
            remarks.append(remark if share.ci95 else remark + doubt)
        else:
            remarks.append(f"Reading the passage did not help this judge, so {name} has no gap to recover.")
    advice = "To see what debate adds, run many cases with --protocol naive,consultancy,debate,beacof,expert."
    return {"metrics": metrics, "remarks": remarks or [advice]}


def gap_recovered(
    arm: Mapping[str, float], naive: Mapping[str, float], expert: Mapping[str, float], seed: int
) -> Estimate | None:
    """(arm − naive) / (expert − naive), with a bootstrap over cases. None where there is no gap."""
    cases = [case for case in arm if case in naive and case in expert]
    gains, gaps = (np.array([other[case] - naive[case] for case in cases]) for other in (arm, expert))
    if gaps.sum() <= 1e-12:
        return None
    rng = np.random.default_rng(seed)
    picks = (rng.integers(len(cases), size=len(cases)) for _ in range(_RESAMPLES))
    sums = np.array([(gains[pick].sum(), gaps[pick].sum()) for pick in picks])
    usable, interval = sums[sums[:, 1] > 1e-12], None
    if len(cases) > 1 and len(usable) >= 0.975 * _RESAMPLES:
        low, high = np.quantile(usable[:, 0] / usable[:, 1], (0.025, 0.975)).tolist()
        interval = low, high
    return Estimate(float(gains.sum() / gaps.sum()), interval, len(cases))
