"""Stopping a run whose episodes all fail for one reason, before the rest are paid for."""

import re

from beacof._errors import StopRun

_FIRST = 8
_PARTICULAR = re.compile(r" as .*? at .*?(?=[:.] )|\d+")


class FirstEpisodes:
    """It goes by the first to start. Failures end sooner, so the first to end would not be a fair sample."""

    def __init__(self) -> None:
        self._errors: dict[int, str | None] = {}
        self._sound = False

    def started(self, sequence: int) -> None:
        if len(self._errors) < _FIRST:
            self._errors[sequence] = None

    def ended(self, sequence: int, error: str | None, left: int) -> None:
        """`left` is how many of the stage's episodes have not ended."""
        self._sound |= not error
        if self._sound or sequence not in self._errors:
            return
        self._errors[sequence] = error
        reasons = {one and _PARTICULAR.sub("", one) for one in self._errors.values()}
        if len(self._errors) == _FIRST and len(reasons) == 1 and left >= _FIRST:
            raise StopRun(f"Every episode so far has failed, the first {_FIRST} for one reason: {error}")
