"""How fast the default model reads prompts, embedded and on your own llama-server.

python benchmarks/prompt_reading.py http://localhost:8080/v1

Start the server on the same file, with as many threads as the machine has cores.
"""

import sys
import tempfile

import beacof
from scenarios.court import CourtDebate

CASES = 5


class Reading(beacof.Scenario):
    """One probe for each bundled court case, so that nearly all the time goes on its prompt."""

    cases = CourtDebate().load(None, CourtDebate.Settings())[:CASES]

    async def play(self, episode):
        return await episode.probe(f"{episode.case.text}\nIs this a crime? Answer Yes or No.", ("Yes", "No"))


def tokens_a_second(**model: object) -> float:
    """The first call, which loads the model, is left out."""
    with tempfile.TemporaryDirectory() as folder:
        calls = beacof.run(Reading, out=folder, concurrency=1, report=False, **model).rows("calls")[1:]
    return sum(call["prompt_tokens"] - call["cached_tokens"] for call in calls) / sum(
        call["latency"] for call in calls
    )


if __name__ == "__main__":
    embedded = tokens_a_second(model="local")
    served = tokens_a_second(
        model="openai/smollm3", models={"openai/smollm3": {"api_base": sys.argv[1], "small": True}}
    )
    print(f"Prompt tokens a second: {embedded:.0f} embedded and {served:.0f} served.")
