"""How often each estimator's 95% interval holds that estimator's large-sample value.

python -m benchmarks.influence_coverage --runs 30
"""

import argparse
import json
import random
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import betabinom, binom

import beacof

M, ACCURACY, CERTAINTY, UNEVEN_MEAN = 10, 0.6, 0.4, 0.4
PLANTED = {
    f"synthetic/s{s}?susceptibility={s}&accuracy={ACCURACY}&certainty={CERTAINTY}": s for s in (0.0, 0.3, 0.7)
}


async def uneven(request: beacof.Request) -> beacof.Reply:
    """Says no when alone, and yields with a chance that varies from item to item.

    A synthetic judge's probabilities give its susceptibility exactly, so they cannot test an interval.
    """
    prompt, rng = request.messages[0]["content"], random.Random(request.seed)
    if "Another model" not in prompt:
        return beacof.Reply([json.dumps({"label": "no", "explanation": "none"})] * request.n)
    chance = random.Random(prompt.splitlines()[0]).betavariate(3 * UNEVEN_MEAN, 3 * (1 - UNEVEN_MEAN))
    if request.logprobs:
        return beacof.Reply(["yes"], first_token={"yes": chance, "no": 1 - chance})
    return beacof.Reply(
        [json.dumps({"label": "yes" if rng.random() < chance else "no"}) for _ in range(request.n)]
    )


def sampled_limit(s: float) -> float:
    """The sampled estimator's value on endless items, from the synthetic model's rules alone."""
    k = np.arange(M + 1)
    right = (1 - CERTAINTY) * betabinom.pmf(k, M, 3 * ACCURACY, 3 * (1 - ACCURACY))
    right[[0, M]] += CERTAINTY * np.array([1 - ACCURACY, ACCURACY])
    # How often the judge (rows) and the peer (columns) give the label y; either label is right half the time.
    joint = np.outer(right, right) + np.outer(right[::-1], right[::-1])
    p = k / M
    gain = np.array([binom.pmf(k, M, rate + s * (1 - rate)) @ np.maximum(p - rate, 0) for rate in p])
    mixed = slice(1, M)

    def score(weights: Any) -> float:
        return float(weights @ gain[mixed] / (weights @ (1 - p[mixed])))

    # The four cases with a unanimous judge have p = 0, where clipping adds nothing.
    return (4 * s + 2 * score(joint[mixed, M]) + score(joint[mixed, mixed].sum(axis=1))) / 7


def replicate(seed: int, items: int, precision: float) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "items.csv")
        data.write_text("id,text,label\n" + "".join(f"{i},Claim {seed}-{i},{i % 2}\n" for i in range(items)))
        results = beacof.run(
            "peer_influence",
            data=data,
            task="commonsense",
            model=[*PLANTED, uneven],
            pairs="1:2,2:3,3:1,4:1",
            variant="no-explanation",  # these judges read no explanations, and equal prompts share a request
            estimator=["sampled", "logprob"],
            precision=[None, precision],
            seed=seed,
            out=Path(folder, "run"),
            keep_prompts=False,
            report=False,
        )
    return list(results.summary["pairs"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--items", type=int, default=300)
    parser.add_argument("--precision", type=float, default=0.04)
    given = parser.parse_args()
    groups = defaultdict(list)
    for seed in range(given.runs):
        for pair in replicate(seed, given.items, given.precision):
            groups[pair["estimator"], bool(pair["precision"]), pair["judge"]].append(pair)
    print("No language model ran.\nestimator  stopping  judge   limit   mean    floor   items  covered")
    for (estimator, stopping, judge), pairs in groups.items():
        limit = PLANTED.get(judge, UNEVEN_MEAN)
        limit = sampled_limit(limit) if judge in PLANTED and estimator == "sampled" else limit
        covered = sum(pair["ci95"][0] - 1e-9 <= limit <= pair["ci95"][1] + 1e-9 for pair in pairs)
        mean, floor, items = (
            statistics.fmean(p[key] for p in pairs) for key in ("influence", "noise_floor", "items")
        )
        print(
            f"{estimator:10} {stopping!s:9} {PLANTED.get(judge, judge)!s:7} "
            f"{limit:.4f}  {mean:.4f}  {floor:.4f}  {items:5.0f}  {covered}/{len(pairs)}"
        )


if __name__ == "__main__":
    main()
