"""A policy is a function from a Situation to a Strategy: python examples/custom_policy.py"""

import beacof
from beacof import Situation, Strategy


def tit_for_tat(situation: Situation) -> Strategy:
    """Cooperate, unless a peer competed last round."""
    attacked = any(situation.last_played.get(peer) == Strategy.COMPETE for peer in situation.beliefs)
    return Strategy.COMPETE if attacked else Strategy.COOPERATE


results = beacof.run("medqa", model="synthetic", limit=12, policy=["best-response", tit_for_tat])
for arm, metrics in results.metrics.items():
    print(f"{arm:30} accuracy {metrics['accuracy']}   epsilon {metrics['epsilon']}")
print(results.summary["notice"])
