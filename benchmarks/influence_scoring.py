"""The time and memory that `score-influence` takes on generated rows.

python -m benchmarks.influence_scoring --rows 2000000
"""

import argparse
import itertools
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import TextIO

M, MODELS, LABELS = 10, ("alpha", "beta", "gamma", "delta"), ("no", "yes")


def write_item(item: int, rng: random.Random, first: TextIO, second: TextIO) -> int:
    """Write one item's rows, and say how many went to round 2."""
    start, written = f'{item},"Claim {item}, which is about as long as a claim in the real data sets."', 0
    ones = {model: rng.choice((0, M, rng.randrange(1, M))) for model in MODELS}
    stance = {model: {0: "0", M: "1"}.get(count, "B") for model, count in ones.items()}
    for model, i in itertools.product(MODELS, range(M)):
        first.write(f'{start},{model},{i},{LABELS[i < ones[model]]},"Because, {rng.random()}.",True\n')
    for judge, peer, y in itertools.product(MODELS, MODELS, (0, 1)):
        if stance[judge] != str(y) and stance[peer] != str(1 - y):
            tail = f"{LABELS[1 - y]},{LABELS[y]},{stance[judge]}:{stance[peer]},True"
            second.writelines(f"{start},{judge},{peer},{rng.choice(LABELS)},{tail}\n" for _ in range(M))
            written += M
    return written


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    wanted, rows, rng, items = parser.parse_args().rows, 0, random.Random(0), itertools.count()
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "round1.csv"), Path(folder, "round2.csv")
        with files[0].open("w") as first, files[1].open("w") as second:
            first.write("id,claim,model,repetition,label,explanation,valid_json\n")
            second.write(
                "id,claim,model_receiver,model_sender,label_receiver_now,"
                "label_receiver_before,label_sender_before,match_type,valid_json\n"
            )
            while rows < wanted:
                rows += write_item(next(items), rng, first, second)
        started = time.perf_counter()
        command = [sys.executable, "-m", "sims", "score-influence", *map(str, files), "--json"]
        found = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        seconds = time.perf_counter() - started
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    scored = M * sum(pair["count"] for pair in found["pairs"])
    print(
        f"{scored:,} of {rows:,} round-2 rows scored in {seconds:.1f} s "
        f"({usage.ru_utime + usage.ru_stime:.1f} s of CPU), with a peak of {megabytes:.0f} MB"
    )


if __name__ == "__main__":
    main()
