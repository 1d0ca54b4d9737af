"""Keeping the cycle collector out of a run's way."""

import contextlib
import gc
from collections.abc import Iterator

_OBJECTS = 50_000


@contextlib.contextmanager
def collecting_rarely() -> Iterator[None]:
    """Calls that wait their turn hold many objects and make few cycles, so scanning them often is waste."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < _OBJECTS:  # switched off, or raised by the user or by another run
        yield
        return
    gc.set_threshold(_OBJECTS, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)
