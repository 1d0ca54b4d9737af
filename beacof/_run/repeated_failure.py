"""Stopping a run whose episodes all fail for one reason, before the rest are paid for."""

from beacof._errors import StopRun

_FIRST = 8


class FirstEpisodes:
    """It goes by the first to start. Failures end sooner, so the first to end would not be a fair sample."""

    def __init__(self) -> None:
        self._reasons: dict[int, str | None] = {}
        self._sound = False

    def started(self, sequence: int) -> None:
        if len(self._reasons) < _FIRST:
            self._reasons[sequence] = None

    def ended(self, sequence: int, error: str | None, reason: str, left: int) -> None:
        """`left` is how many of the stage's episodes have not ended."""
        self._sound |= not error
        if self._sound or sequence not in self._reasons:
            return
        self._reasons[sequence] = reason
        reasons = set(self._reasons.values())
        if len(self._reasons) == _FIRST and len(reasons) == 1 and left >= _FIRST:
            raise StopRun(f"Every episode so far has failed, the first {_FIRST} for one reason: {error}")
