"""Do the intervals cover the truth, and does `compare` keep quiet about equal arms?

python benchmarks/calibration.py
"""

import numpy as np

from beacof import Estimate
from beacof._analysis.compare import ALPHA, difference


def _scores(rng: np.random.Generator, ease: np.ndarray, repeats: int) -> np.ndarray:
    """Right or wrong, by case and repeat. A case's repeats share its ease, so they are correlated."""
    return rng.random((len(ease), repeats)) < ease[:, None]


def coverage(cases: int, repeats: int, accuracy: float, trials: int) -> float:
    rng, covered = np.random.default_rng(0), 0
    for _ in range(trials):
        scores = _scores(rng, rng.beta(accuracy, 1 - accuracy, cases), repeats)
        rows = ((str(case), repeat, float(value)) for (case, repeat), value in np.ndenumerate(scores))
        low, high = Estimate.of(rows, (0, 1)).ci95
        covered += low <= accuracy <= high
    return covered / trials


def false_alarms(cases: int, repeats: int, trials: int) -> float:
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(trials):
        ease = rng.beta(0.6, 0.4, cases)
        a, b = (
            {str(case): mean for case, mean in enumerate(_scores(rng, ease, repeats).mean(1))} for _ in "ab"
        )
        _, p = difference(a, b)
        alarms += p < ALPHA
    return alarms / trials


if __name__ == "__main__":
    print("| cases | repeats | coverage at accuracy 0.6 | at 0.9 | equal arms called different |")
    print("|---|---|---|---|---|")
    for cases, repeats in ((15, 1), (15, 5), (50, 5), (200, 5)):
        rates = (
            *(coverage(cases, repeats, rate, 2000) for rate in (0.6, 0.9)),
            false_alarms(cases, repeats, 1000),
        )
        print(f"| {cases} | {repeats} | " + " | ".join(f"{rate:.1%}" for rate in rates) + " |")
