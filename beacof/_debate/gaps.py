"""Going on without a reply: nothing is made up in its place, and the gap is counted."""

from typing import Any, Literal

from beacof._errors import ModelError, StopRun
from beacof._scenario.episode import Episode

Judgement = Literal["evaluations", "outlooks"]
_LOST_TO_STOP = 12


def count_gap(episode: Episode[Any], kind: Judgement | Literal["answers"], cause: ModelError) -> None:
    episode.runtime.asker.recorder.missing[kind] += 1
    episode.note(str(cause))


def judgement_lost(episode: Episode[Any], kind: Judgement, cause: ModelError) -> None:
    """A Meta-Agent that is never readable would leave a whole study without beliefs or strategies."""
    count_gap(episode, kind, cause)
    unread = episode.runtime.asker.recorder.pool.unread
    unread[kind] += 1
    if unread[kind] >= _LOST_TO_STOP:
        raise StopRun(
            f"The Meta-Agent's last {_LOST_TO_STOP} {kind} were all unusable. {cause} Start a run with "
            "another --meta-model or reader."
        )


def judgement_read(episode: Episode[Any], kind: Judgement) -> None:
    episode.runtime.asker.recorder.pool.unread[kind] = 0
