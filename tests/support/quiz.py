"""The smallest scenario that calls a model: a chain of questions for each case."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

import beacof
from beacof import Case, Episode, Field, Record, Results, Scenario

ANSWER = {"answer": Field.choice(["yes", "no"])}


@attrs.frozen
class QuizSettings:
    steps: int = 1


class Quiz(Scenario[QuizSettings]):
    Settings = QuizSettings
    cases = [Case(f"Case {number}.", gold="yes") for number in range(1, 201)]

    async def play(self, episode: Episode[QuizSettings]) -> Mapping[str, Any]:
        answers: list[str] = []
        for _ in range(episode.settings.steps):
            said = await episode.ask(f"{episode.case.text} So far: {answers}", ANSWER)
            answers.append(said["answer"])
        return {"answers": answers}

    def score(self, record: Record, gold: Any) -> Mapping[str, float]:
        return {"accuracy": float(record.outcome["answers"][-1] == gold)}


def quiz(out: Path, scenario: Any = Quiz, **options: Any) -> Results:
    """Run one case, with no report and next to no wait between attempts, unless `options` say otherwise."""
    usual = {"model": "openai/test", "limit": 1, "report": False, "backoff": 0.001}
    return beacof.run(scenario, out=out, **usual | options)


def stored_bytes(folder: Path) -> bytes:
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
