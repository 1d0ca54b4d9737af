"""Do the intervals cover the truth, and does `compare` keep quiet about equal arms?

python benchmarks/calibration.py
"""

import numpy as np

from beacof import Estimate, Reputation
from beacof._analysis.compare import ALPHA, difference
from beacof._stats.intervals import allowing_for_memory


def _scores(rng: np.random.Generator, ease: np.ndarray, repeats: int) -> np.ndarray:
    """Right or wrong, by case and repeat. A case's repeats share its ease, so they are correlated."""
    return rng.random((len(ease), repeats)) < ease[:, None]


def coverage(cases: int, repeats: int, accuracy: float, trials: int) -> float:
    rng, covered = np.random.default_rng(0), 0
    for _ in range(trials):
        covered += _covers(_scores(rng, rng.beta(accuracy, 1 - accuracy, cases), repeats), accuracy)
    return covered / trials


def coverage_near_ceiling(cases: int, repeats: int, hard: float, trials: int) -> float:
    """A share of the cases is right one time in ten, and the rest 98 times in 100."""
    rng, truth = np.random.default_rng(0), 0.1 * hard + 0.98 * (1 - hard)
    eases = (np.where(rng.random(cases) < hard, 0.1, 0.98) for _ in range(trials))
    return sum(_covers(_scores(rng, ease, repeats), truth) for ease in eases) / trials


def _covers(scores: np.ndarray, truth: float) -> bool:
    rows = ((str(case), repeat, float(value)) for (case, repeat), value in np.ndenumerate(scores))
    low, high = Estimate.of(rows, (0, 1)).ci95
    return low <= truth <= high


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


def _weighted_votes(rng: np.random.Generator, cases: int, liars: int, turn: int) -> list[float]:
    """Whether each of a row of decisions is right. The members are five, and find the same cases hard."""
    options, skills = list("ABCD"), dict(zip("vwxyz", (0.8, 0.7, 0.6, 0.5, 0.4), strict=True))
    reputation, scores = Reputation.prior(skills), []
    for case in range(cases):
        gold, lie, trap = rng.choice(options, 3, replace=False).tolist()
        hardness = rng.normal(0, 0.2)
        votes = {name: gold if rng.random() < skill - hardness else trap for name, skill in skills.items()}
        votes |= dict.fromkeys([*skills][:liars] if case >= turn else (), lie)
        chances = reputation.chances(votes, options)
        scores.append(float(max(options, key=chances.__getitem__) == gold))
        reputation = reputation.learn(votes, options, gold)
    return scores


def coverage_with_memory(cases: int, liars: int, turn: int, trials: int) -> float:
    """Each decision depends on the cases before it. The truth is the mean accuracy of all the studies."""
    rng = np.random.default_rng(1)
    studies = [_weighted_votes(rng, cases, liars, turn) for _ in range(trials)]
    truth = np.mean(studies)
    rows = ([(str(case), 0, score) for case, score in enumerate(scores)] for scores in studies)
    intervals = (allowing_for_memory(Estimate.of(own, (0, 1)), (0, 1)).ci95 for own in rows)
    return float(np.mean([low <= truth <= high for low, high in intervals]))


if __name__ == "__main__":
    print("| cases | repeats | coverage at accuracy 0.6 | at 0.9 | equal arms called different |")
    print("|---|---|---|---|---|")
    for cases, repeats in ((15, 1), (15, 5), (50, 5), (200, 5)):
        rates = (
            *(coverage(cases, repeats, rate, 2000) for rate in (0.6, 0.9)),
            false_alarms(cases, repeats, 1000),
        )
        print(f"| {cases} | {repeats} | " + " | ".join(f"{rate:.1%}" for rate in rates) + " |")
    print("\n| cases | repeats | 5% of cases are hard | 10% |\n|---|---|---|---|")
    for cases, repeats in ((15, 5), (15, 10), (30, 5)):
        rates = (coverage_near_ceiling(cases, repeats, hard, 2000) for hard in (0.05, 0.1))
        print(f"| {cases} | {repeats} | " + " | ".join(f"{rate:.1%}" for rate in rates) + " |")
    print("\n| cases | nobody lies | 2 liars | 2 turn halfway |\n|---|---|---|---|")
    for cases in (20, 100):
        rates = (coverage_with_memory(cases, *attack, 2000) for attack in ((0, 0), (2, 0), (2, cases // 2)))
        print(f"| {cases} | " + " | ".join(f"{rate:.1%}" for rate in rates) + " |")
