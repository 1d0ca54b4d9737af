"""Requests, tokens and scores of the cheap influence settings against the full procedure.

python -m benchmarks.influence_requests commonsense.csv
"""

import argparse
import statistics
import tempfile
from pathlib import Path
from typing import Any

import beacof

MODELS = [
    "synthetic/a?susceptibility=0.4&accuracy=0.8",
    "synthetic/b?susceptibility=0.6&accuracy=0.7",
    "synthetic/c?susceptibility=0.8&accuracy=0.6",
]
CHEAP = {"estimator": "logprob", "draws": 2, "precision": 0.02}


def one_by_one(results: beacof.Results) -> tuple[int, int]:
    """The requests and tokens that the same generations take when each has a request of its own."""
    requests, tokens = 0, 0.0
    for record in results.episodes():
        used = record.usage
        replies = len(record.outcome.get("replies", ())) + sum(map(len, record.outcome.get("adopted", ())))
        requests += replies
        tokens += used.prompt_tokens * replies / used.calls + used.completion_tokens
    return requests, round(tokens)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--limit", type=int)
    shared: dict[str, Any] = vars(parser.parse_args()) | {
        "model": MODELS,
        "keep_prompts": False,
        "report": False,
    }
    with tempfile.TemporaryDirectory() as folder:
        full = beacof.run("peer_influence", out=Path(folder, "full"), **shared)
        cheap = beacof.run("peer_influence", out=Path(folder, "cheap"), **shared, **CHEAP)
        requests, tokens = one_by_one(full)
        print(f"{len(full.cases()):,} items. {full.summary['notice']}")
    costs = {"one request per generation": (requests, tokens)}
    for name, run in {"default settings": full, "cheap settings": cheap}.items():
        costs[name] = run.usage.calls, run.usage.prompt_tokens + run.usage.completion_tokens
    for name, (calls, used) in costs.items():
        print(f"{name}: {calls:,} requests ({requests / calls:.1f}x), {used:,} tokens ({tokens / used:.1f}x)")
    pairs = zip(full.summary["pairs"], cheap.summary["pairs"], strict=True)
    gaps = [abs(one["influence"] - other["influence"]) for one, other in pairs]
    print(f"influence differs by {statistics.fmean(gaps):.4f} on average, and by {max(gaps):.4f} at most")


if __name__ == "__main__":
    main()
