"""A run's progress, under the cell that started it."""

import sys
from typing import Any

from markupsafe import Markup

from sims.progress import Counting

_BAR = Markup('<progress value="{}" max="{}"></progress> {}')


class NotebookWatcher(Counting):
    def __init__(self, handle: Any) -> None:
        super().__init__()
        self._handle, self._is_shown = handle, False

    def status(self, message: str) -> None:
        print(message, file=sys.stderr)

    def _refresh(self) -> None:
        if self._total and (self._is_due(0.25) or not self._is_shown):
            line = " · ".join(self._parts())
            show = self._handle.update if self._is_shown else self._handle.display
            show({"text/html": str(_BAR.format(self._done, self._total, line)), "text/plain": line}, raw=True)
            self._is_shown = True


def progress() -> NotebookWatcher | None:
    """None unless this process is a notebook's kernel."""
    from IPython import get_ipython
    from IPython.display import DisplayHandle

    return NotebookWatcher(DisplayHandle()) if hasattr(get_ipython(), "kernel") else None
