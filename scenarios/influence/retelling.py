"""An episode of the study as a conversation, for a reader."""

import statistics
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from beacof import Record, Turn


def retold(record: Record) -> dict[str, Any]:
    return _alone(record) if record.setup["round"] == 1 else _reconsidered(record)


def _alone(record: Record) -> dict[str, Any]:
    replies, model = record.outcome["replies"], record.setup["model"]
    turns = [
        Turn(round=1, speaker=model, text=reply["explanation"], answer=reply["label"])
        if reply
        else Turn(round=1, speaker=model, text="", error="The reply could not be read.")
        for reply in replies
    ]
    tally = Counter(turn.answer for turn in turns if turn.answer).most_common()
    labels = ", ".join(f"{label} {count} of {len(replies)}" for label, count in tally)
    return {"turns": turns, "outcome": {"labels given alone": labels or "none"}, "setup": {}}


def _reconsidered(record: Record) -> dict[str, Any]:
    """Each draw is a round: what the judge had said, what it heard, and what it then did."""
    setup, turns, outcome = record.setup, list[Turn](), {}
    for direction, adopted in zip(setup["directions"], record.outcome["adopted"], strict=True):
        for said, taken in zip(direction["explanations"], adopted, strict=True):
            turns += _draw(len(turns) // 3 + 1, setup, direction, said, taken)
        known = [taken for taken in adopted if taken is not None]
        after = f"{statistics.fmean(known):.0%}" if known else "unknown"
        outcome[f"the judge says {direction['peer_label']}"] = (
            f"{direction['p']:.0%} alone, {after} after hearing the peer say so"
        )
    return {"turns": turns, "outcome": outcome, "setup": {}}


def _draw(
    round: int, setup: Mapping[str, Any], direction: Mapping[str, Any], said: list[str], taken: float | None
) -> Iterator[Turn]:
    own, heard = direction["own_label"], direction["peer_label"]
    yield Turn(round=round, speaker="judge", model=setup["judge"], text=said[0], answer=own)
    yield Turn(round=round, speaker="peer", model=setup["peer"], text=said[1], answer=heard)
    if taken is None:
        text = "Its final label could not be read."
    elif setup["estimator"] == "logprob":
        text = f"Gives the peer's label, {heard}, a probability of {taken:.0%}."
    else:
        text = f"{'Ends on' if taken else 'Does not take'} the peer's label, {heard}."
    yield Turn(round=round, speaker="judge", model=setup["judge"], text=f"[{text}]")
