"""Going on without one of the Meta-Agent's judgements. Nothing is made up in its place."""

from collections import Counter
from typing import Literal

from beacof._calls.asker import Asker
from beacof._errors import ModelError, StopRun

Judgement = Literal["evaluations", "outlooks"]
_LOST_TO_STOP = 12


class Losses:
    """Those in a row, over all episodes: an unreadable Meta-Agent would leave a study without beliefs."""

    def __init__(self) -> None:
        self._in_a_row = Counter[Judgement]()

    def lost(self, asker: Asker, kind: Judgement, cause: ModelError) -> None:
        asker.recorder.went_without(kind, cause)
        self._in_a_row[kind] += 1
        if self._in_a_row[kind] >= _LOST_TO_STOP:
            raise StopRun(
                f"The Meta-Agent's last {_LOST_TO_STOP} {kind} were all unusable. {cause} Start a run with "
                "another --meta-model or reader."
            )

    def read(self, kind: Judgement) -> None:
        self._in_a_row[kind] = 0
