"""What the Meta-Agent's two parts, the coordinator and the evaluator, share. They see only public history."""

from typing import Any, Literal

from beacof._calls.question import Prompt
from beacof._scenario.episode import Episode

SEAT = "meta"


def reader(episode: Episode[Any]) -> Literal["json", "probe"]:
    """`json` makes one call for each judgement. `probe` is for models too small to write scores."""
    chosen = episode.settings.reader
    return (
        "probe"
        if chosen == "probe" or (chosen == "auto" and episode.embedded(episode.meta_model))
        else "json"
    )


async def yes(episode: Episode[Any], prompt: str | Prompt, step: str, **cue: str) -> tuple[float, float]:
    """The probability of yes against no, and the mass on the two."""
    odds = await episode.probe(prompt, ("Yes", "No"), model=episode.meta_model, seat=SEAT, step=step, cue=cue)
    mass = sum(odds.values())
    return odds["Yes"] / mass, min(mass, 1.0)
