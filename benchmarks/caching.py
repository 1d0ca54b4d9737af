"""What a four-round court debate pays for its prompts, on loopback servers that bill as providers do.

python -m benchmarks.caching [CHECKOUT]

CHECKOUT is another version of beacof to compare with. It runs on this environment's packages.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import beacof
from tests.support import Server
from tests.support.billing import RATES, Billing, court_case

HERE = Path(__file__).parents[1]


def billed(checkout: Path, model: str, tokens: int, *more: str) -> tuple[Billing, beacof.Results, list[dict]]:
    with tempfile.TemporaryDirectory() as folder, Server(raw=(bill := Billing(model))) as server:
        (data := Path(folder, "case.json")).write_text(json.dumps(court_case(tokens)))
        keys = {f"{name}_API_KEY": "none" for name in ("ANTHROPIC", "OPENAI")}
        keys |= {"ANTHROPIC_API_BASE": server.origin, "OPENAI_BASE_URL": server.url}
        words = ["court_debate", "--data", data, "--model", model, "--out", f"{folder}/run", *more]
        command = [sys.executable, "-m", "sims", *words, "--set", "early_stop=false", "--set", "report=false"]
        subprocess.run(command, cwd=checkout, env=os.environ | keys, check=True, capture_output=True)
        results = beacof.load(f"{folder}/run")
        return bill, results, results.rows("calls")


if __name__ == "__main__":
    for model in RATES:
        for tokens in (2000, 200):
            now, results, calls = billed(HERE, model, tokens)
            in_full = results.usage.prompt_tokens * RATES[model][0] / 1e6
            shares = [f"{now.input / in_full:.2f} of its input with nothing cached"]
            for other in sys.argv[1:]:
                shares.append(f"{now.input / billed(Path(other), model, tokens)[0].input:.2f} of the other's")
            bill = f"billed {now.total:.6f}, reported {results.usage.cost:.6f}"
            print(f"{model}, a case of {tokens:,} tokens: {', '.join(shares)}; {bill}")
            costs = Counter[str]()
            for call in calls if tokens == 2000 else ():
                costs[call["step"].split()[0]] += call["cost"] / results.usage.cost
            print(*(f"  {step} {share:.0%}" for step, share in costs.items()), flush=True)
