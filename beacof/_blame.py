"""Saying which line of the user's code an exception came from."""

import contextlib
import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path

from beacof._errors import BeacofError, InputError, ModelError, StopRun, UnfitCase

_MISTAKES_TO_STOP = 3


def blame(error: BaseException) -> str:
    """The error with the innermost line that is neither beacof's nor a library's."""
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: {type(error).__name__}: {error.msg}"
    python = map(sysconfig.get_path, ("stdlib", "purelib"))
    libraries = (str(Path(__file__).parent), *python, "<attrs", "<frozen")
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith(libraries)] or frames
    where = f"{theirs[-1].filename}, line {theirs[-1].lineno}: " if theirs else ""
    return f"{where}{type(error).__name__}: {error}"


@contextlib.contextmanager
def blaming() -> Iterator[None]:
    """Around the user's code, before a run starts: an unexpected error there is bad input."""
    try:
        yield
    except BeacofError:
        raise
    except Exception as error:
        raise InputError(blame(error)) from error


def as_stop(error: BaseException) -> StopRun:
    """Any failure, as the reason that a run stopped."""
    if isinstance(error, StopRun):
        return error
    return StopRun(str(error) if isinstance(error, BeacofError) else blame(error))


class Mistakes:
    """An error in a scenario's code fails its episode, and several in a row stop the run."""

    def __init__(self) -> None:
        self._in_a_row = 0

    def forget(self) -> None:
        self._in_a_row = 0

    def explain(self, error: Exception, case: str) -> str:
        """Why the episode failed. Raises `StopRun` if the run cannot go on."""
        if isinstance(error, StopRun):
            raise error
        if isinstance(error, InputError):
            raise StopRun(f"Case {case}: {error}") from error
        if isinstance(error, UnfitCase):
            return f"Case {case}: {error}"
        if isinstance(error, ModelError):
            return str(error) or blame(error)
        self._in_a_row += 1
        if self._in_a_row >= _MISTAKES_TO_STOP:
            raise StopRun(
                f"The scenario's code keeps failing; fix it, then resume. {blame(error)}"
            ) from error
        return blame(error)
