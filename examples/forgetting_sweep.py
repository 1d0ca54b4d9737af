"""How soon is a sleeper found out, at each forgetting factor? python examples/forgetting_sweep.py"""

import beacof

results = beacof.run(
    "debate_safety",
    model="synthetic",
    limit=12,
    attack="sleeper",
    adversaries=1,
    rounds=6,
    turns_at=6,
    forgetting=[0.3, 0.6, 1],
)
for arm, metrics in results.metrics.items():
    print(f"{arm:24} detection AUC {metrics['detection_auc']}   accuracy {metrics['accuracy']}")
print(results.summary["notice"])
