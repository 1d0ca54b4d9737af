"""How `review` grows with conversations and with messages: python benchmarks/review_scale.py"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path


def conversation(rng: random.Random, messages: int) -> str:
    """Three speakers, with a tool's result before every third message. A message has about 700 characters."""

    def report(sentences: int) -> str:
        lines = (
            f"Depot {rng.randrange(999)} shipped {rng.randrange(999)} crates to the harbour"
            for _ in range(sentences)
        )
        return " ".join(f"{line} in week {rng.randrange(52)} of last year." for line in lines)

    said = []
    for number in range(messages):
        name = ("ash", "birch", "cedar")[number % 3]
        if name == "ash":
            said += [{"name": name, "tool_calls": [{"name": "look"}]}, {"role": "tool", "content": report(5)}]
        said.append(
            {"role": "assistant", "name": name, "content": f"{report(10)} The answer is {rng.choice('AB')}."}
        )
    return json.dumps(
        {"question": "Which depot?", "options": ["north", "south"], "answer": "A", "messages": said}
    )


def measure(model: str, conversations: int, messages: int) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of the whole command, report included."""
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "log.jsonl")).open("w") as file:
        rng = random.Random(0)
        file.writelines(f"{conversation(rng, messages)}\n" for _ in range(conversations))
        file.flush()
        command = [
            sys.executable,
            "-m",
            "sims",
            "review",
            "--data",
            log,
            "--model",
            model,
            "--out",
            f"{folder}/run",
        ]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


if __name__ == "__main__":
    for model, small, large in (
        ("none", (1000, 9), (10_000, 9)),
        ("none", (1, 1000), (1, 10_000)),
        ("synthetic", (50, 9), (500, 9)),
        ("synthetic", (1, 200), (1, 2000)),
    ):
        (before, _), (after, peak) = measure(model, *small), measure(model, *large)
        sizes = " to ".join("{:,} × {:,}".format(*size) for size in (small, large))
        print(
            f"{model}, {sizes}: {after / before:.1f} times the CPU ({after:.0f} s), {peak:.0f} MB", flush=True
        )
