"""Saying which line of the user's code an exception came from."""

import sysconfig
import traceback
from pathlib import Path


def blame(error: BaseException) -> str:
    """The error with the innermost line that is neither beacof's nor a library's."""
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: {type(error).__name__}: {error.msg}"
    libraries = (
        str(Path(__file__).parent),
        *map(sysconfig.get_path, ("stdlib", "purelib")),
        "<attrs",
        "<frozen",
    )
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith(libraries)] or frames
    where = f"{theirs[-1].filename}, line {theirs[-1].lineno}: " if theirs else ""
    return f"{where}{type(error).__name__}: {error}"
