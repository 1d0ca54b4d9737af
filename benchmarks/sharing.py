"""How many requests arms share.

python benchmarks/sharing.py [MEDQA_FILE]

The model is a function whose reply depends on the whole request, as a real one's does, so arms part as soon
as their prompts differ.
"""

import json
import random
import sys
import tempfile
from pathlib import Path
from typing import Any

import beacof

PAPER = Path(__file__).parents[1] / "examples" / "paper_medqa.toml"
SAMPLE = Path(__file__).parents[1] / "scenarios" / "medqa" / "sample.json"


def _value(schema: Any, rng: random.Random) -> Any:
    match schema:
        case {"enum": choices}:
            return rng.choice(choices)
        case {"type": "object", "properties": parts}:
            return {name: _value(part, rng) for name, part in parts.items()}
        case {"type": "array", "items": item}:
            return [_value(item, rng)]
        case {"type": "number"}:
            return rng.uniform(schema["minimum"], schema["maximum"])
    return f"Point {rng.getrandbits(40)} holds."


def measured(scenario: str, **options: Any) -> tuple[int, int, int]:
    """The arms, the requests that they would make alone, and those that the model got."""
    requests = []

    async def model(request: beacof.Request) -> str:
        requests.append(text := repr(request))
        value = _value(request.schema, random.Random(text))
        return json.dumps(value) if request.schema else value

    with tempfile.TemporaryDirectory() as out:
        arms = beacof.run(scenario, model=model, out=out, report=False, **options).summary["results"]
    return len(arms), sum(arm["usage"]["calls"] for arm in arms), len(requests)


if __name__ == "__main__":
    studies = {
        "`examples/paper_medqa.toml`": measured(
            "medqa", config=PAPER, data=[*sys.argv[1:], SAMPLE][0], limit=12
        ),
        "`debate_safety`: `vote`, `society` and `beacof`, with 0, 1 and 2 adversaries among 5": measured(
            "debate_safety", limit=12, protocol="vote,society,beacof", agents=5, adversaries="0,1,2"
        ),
    }
    print("| study, on 12 cases | arms | requests, each arm alone | sent | saved |\n|---|---|---|---|---|")
    for name, (arms, alone, sent) in studies.items():
        print(f"| {name} | {arms} | {alone:,} | {sent:,} | {1 - sent / alone:.0%} |")
