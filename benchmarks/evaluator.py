"""Does the Meta-Agent rank strong arguments above empty but fluent ones?

    python benchmarks/evaluator.py [MODEL [ARGUMENTS.json]]

Each argument is put to the court's own Meta-Agent as the opening speech of its case.
"""

import json
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

import beacof
from beacof import Turn
from scenarios.court import CourtDebate, CourtSettings


def auc(strong: Sequence[float], empty: Sequence[float]) -> float:
    gaps = np.subtract.outer(strong, empty)
    return float(np.mean((gaps > 0) + 0.5 * (gaps == 0)))


def main(model: str = "local", file: str = str(Path(__file__).parent / "data" / "arguments.json")) -> None:
    arguments = json.loads(Path(file).read_text("utf-8"))

    async def evaluate(discussion: beacof.Discussion) -> Mapping[str, Any]:
        argument = arguments[int(discussion.episode.case.id)]
        turn = Turn(round=1, speaker=argument["speaker"], text=argument["text"])
        discussion._transcript.put(discussion._transcript.hold(), turn)
        return (await discussion.evaluate(turn)).scores

    class Arguments(CourtDebate):
        demo = {}

        def load(self, data: Path | None, settings: CourtSettings) -> Sequence[beacof.Case]:
            cases = {case.id: case for case in super().load(None, settings)}
            return [attrs.evolve(cases[a["case"]], id=str(n), gold=None) for n, a in enumerate(arguments)]

    with tempfile.TemporaryDirectory() as out:
        results = beacof.run(Arguments, model=model, protocol=evaluate, out=out, report=False)
        scores = np.array([list(record.outcome.values()) for record in results.episodes()])
    strong = np.array([argument["kind"] == "strong" for argument in arguments])
    print(f"{model}: {strong.sum()} strong and {(~strong).sum()} empty arguments, all model-written")
    columns = dict(zip(CourtDebate.dimensions, scores.T, strict=True)) | {"mean of the five": scores.mean(1)}
    for name, values in columns.items():
        high, low = values[strong], values[~strong]
        print(f"{name:22} AUC {auc(high, low):.3f}   strong {high.mean():.2f}   empty {low.mean():.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
