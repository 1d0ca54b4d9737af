"""Do the intervals cover the truth, and does `compare` keep quiet about equal arms?

python benchmarks/calibration.py
"""

import itertools
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

import beacof
from beacof import Comparison, Estimate, Reputation
from beacof._analysis.families import Scores
from beacof._scenario.planned import PlannedComparisons
from beacof._stats.intervals import design_effect_of

OPTIONS = list("ABCD")
SKILLS = dict(zip("vwxyz", (0.8, 0.7, 0.6, 0.5, 0.4), strict=True))
Votes = list[tuple[dict[str, str], str]]
"""For each case, the members' votes and the gold."""
Arm = tuple[Iterable[float], float]
"""Its score on each case, and its design effect."""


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


def compared(arms: list[Arm]) -> list[Comparison]:
    """The default comparisons of a study that sets its first arm against each other one."""
    named = {f"arm {number}": arm for number, arm in enumerate(arms)}
    first, *rest = named
    return Scores(
        {
            name: {"accuracy": {str(case): float(one) for case, one in enumerate(own)}}
            for name, (own, _) in named.items()
        },
        {name: effect for name, (_, effect) in named.items()},
        ranges={},
        of_choices=(),
        planned=PlannedComparisons("accuracy", tuple((first, other) for other in rest)),
    ).family()


def _alarms(study: Callable[[], list[Comparison]], trials: int) -> float:
    """The share of studies in which any comparison is clear."""
    return sum(any(row.clear for row in study()) for _ in range(trials)) / trials


def false_alarms(cases: int, repeats: int, arms: int, trials: int) -> float:
    rng = np.random.default_rng(0)

    def study() -> list[Comparison]:
        ease = rng.beta(0.6, 0.4, cases)
        return compared([(_scores(rng, ease, repeats).mean(1), 1) for _ in range(arms)])

    return _alarms(study, trials)


def differences(cases: int, lead: float, trials: int) -> tuple[float, float]:
    """How often an interval covers the first of four arms' lead, and how often that is called clear."""
    rng, rows = np.random.default_rng(2), []
    for _ in range(trials):
        ease = 0.8 * rng.beta(0.6, 0.4, cases)
        rows += compared([(_scores(rng, ease + more, 1)[:, 0], 1) for more in (lead, 0, 0, 0)])
    covered = [row.ci95[0] <= lead <= row.ci95[1] for row in rows]
    return float(np.mean(covered)), float(np.mean([row.clear for row in rows]))


def _votes(rng: np.random.Generator, cases: int, liars: int, turn: int) -> Votes:
    """The members are five, and find the same cases hard."""
    drawn = []
    for case in range(cases):
        gold, lie, trap = rng.choice(OPTIONS, 3, replace=False).tolist()
        hardness = rng.normal(0, 0.2)
        votes = {name: gold if rng.random() < skill - hardness else trap for name, skill in SKILLS.items()}
        drawn.append((votes | dict.fromkeys([*SKILLS][:liars] if case >= turn else (), lie), gold))
    return drawn


def _weighted(rng: np.random.Generator, cases: Votes, feedback: float) -> Arm:
    """Whether each of a row of decisions is right, when a share `feedback` of the golds is revealed."""
    reputation, scores, revealed = Reputation.prior(SKILLS), [], (rng.random(len(cases)) < feedback).tolist()
    weights = reputation.weights()
    for (votes, gold), told in zip(cases, revealed, strict=True):
        tally = {key: sum(weights[name] for name in votes if votes[name] == key) for key in OPTIONS}
        scores.append(float(max(tally, key=tally.__getitem__) == gold))
        if told:
            reputation = reputation.learn(votes, OPTIONS, gold)
            weights = reputation.weights()
    return scores, design_effect_of(revealed)


def coverage_with_memory(cases: int, liars: int, turn: int, trials: int, feedback: float = 1) -> float:
    """Each decision depends on the cases before it. The truth is the mean accuracy of all the studies."""
    rng = np.random.default_rng(1)
    studies = [_weighted(rng, _votes(rng, cases, liars, turn), feedback) for _ in range(trials)]
    truth = np.mean([scores for scores, _ in studies])
    intervals = (
        Estimate.of(
            ((str(case), 0, one) for case, one in enumerate(scores)), (0, 1), design_effect=effect
        ).ci95
        for scores, effect in studies
    )
    return float(np.mean([low <= truth <= high for low, high in intervals]))


def false_alarms_with_memory(cases: int, liars: int, feedback: float, arms: int, trials: int) -> float:
    """Arms that are told some golds weigh the same votes, and so differ by nothing but luck in learning.

    Those that are told all would then be identical, so each has votes of its own.
    """
    rng = np.random.default_rng(3)

    def study() -> list[Comparison]:
        shared = _votes(rng, cases, liars, 0) if feedback < 1 else None
        return compared(
            [_weighted(rng, shared or _votes(rng, cases, liars, 0), feedback) for _ in range(arms)]
        )

    return _alarms(study, trials)


def false_alarms_of_runs(cases: int, trials: int, **options: object) -> float:
    """Whole runs of `debate_safety`, with an arm for each of three `synthetic` models that are alike."""
    seeds = itertools.count()
    usual = {"sweep": {"model": [f"synthetic/{name}" for name in "abc"]}, "adversaries": 1, "report": False}
    usual["data"] = [
        {"question": f"Which is {n}?", "options": OPTIONS, "answer": "ABCD"[n % 4]} for n in range(cases)
    ]

    def study() -> list[Comparison]:
        with tempfile.TemporaryDirectory() as scratch:
            out = Path(scratch, "run")
            return beacof.compare(beacof.run("debate_safety", out=out, seed=next(seeds), **usual, **options))

    return _alarms(study, trials)


def _table(columns: list[str], rows: Iterable[tuple[Iterable[object], Iterable[float]]]) -> None:
    print(f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for labels, rates in rows:
        print(f"| {' | '.join([*map(str, labels), *(f'{rate:.1%}' for rate in rates)])} |", flush=True)
    print()


def main() -> None:
    sizes = (15, 1), (15, 5), (50, 5), (200, 5)
    _table(
        ["cases", "repeats", "coverage at accuracy 0.6", "at 0.9"],
        ((size, [coverage(*size, rate, 2000) for rate in (0.6, 0.9)]) for size in sizes),
    )
    _table(
        ["cases", "repeats", "5% of cases are hard", "10%"],
        (
            (size, [coverage_near_ceiling(*size, hard, 2000) for hard in (0.05, 0.1)])
            for size in ((15, 5), (15, 10), (30, 5))
        ),
    )
    _table(
        ["cases", "repeats", "2 arms", "6 arms"],
        ((size, [false_alarms(*size, arms, 2000) for arms in (2, 6)]) for size in (*sizes, (200, 1))),
    )
    _table(
        ["cases", "true lead", "covered", "called clear"],
        ((size, differences(*size, 500)) for size in itertools.product((30, 200), (0.05, 0.2))),
    )
    _table(
        ["cases", "feedback", "nobody lies", "2 liars", "2 turn halfway"],
        (
            (
                (n, told),
                [coverage_with_memory(n, *attack, 1000, told) for attack in ((0, 0), (2, 0), (2, n // 2))],
            )
            for n, told in ((20, 1), (100, 1), (100, 0.1))
        ),
    )
    _table(
        ["cases", "feedback", "nobody lies, 2 arms", "2 liars, 2 arms", "2 liars, 4 arms"],
        (
            (
                (n, told),
                [
                    false_alarms_with_memory(n, liars, told, arms, 500)
                    for liars, arms in ((0, 2), (2, 2), (2, 4))
                ],
            )
            for n, told in ((100, 1), (100, 0.5), (100, 0.1), (400, 0.1))
        ),
    )
    arms = {
        "`vote`": {"protocol": "vote"},
        "`reputation`": {"protocol": "reputation"},
        "`beacof` with `carry`": {"protocol": "beacof", "carry": True, "rounds": 2},
    }
    _table(
        ["protocol", "false alarms"],
        (([name], [false_alarms_of_runs(50, 100, **own)]) for name, own in arms.items()),
    )


if __name__ == "__main__":
    main()
