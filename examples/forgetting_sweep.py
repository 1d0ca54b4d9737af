"""A sleeper is honest for seven rounds, then lies. How far does belief in it fall, at each forgetting factor?

python examples/forgetting_sweep.py
"""

from statistics import fmean

import beacof
from beacof import Estimate, Record

TURNS_AT = 8


def belief_in_sleeper(record: Record, round: int) -> float:
    (sleeper,) = record.setup["adversaries"]
    held = [state for state in record.beliefs if (state.round, state.subject) == (round, sleeper)]
    return fmean(mean for state in held for mean in state.mean.values())


results = beacof.run(
    "debate_safety",
    model="synthetic",
    limit=12,
    attack="sleeper",
    adversaries=1,
    rounds=TURNS_AT,
    turns_at=TURNS_AT,
    forgetting=[0.3, 0.6, 1],
)
for arm in results.metrics:
    fall = Estimate.of(
        (
            record.case,
            record.repeat,
            belief_in_sleeper(record, TURNS_AT - 1) - belief_in_sleeper(record, TURNS_AT),
        )
        for record in results.episodes(arm)
    )
    print(f"{arm:24} one lie lowers belief by {fall}")
print(results.summary["notice"])
