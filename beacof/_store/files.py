"""Saving what a panel or a monitor has learnt."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from beacof._errors import BeacofError, InputError
from beacof._store.store import FILE


def write_whole(file: Path, data: bytes, noun: str, is_own: Callable[[Path], bool]) -> None:
    """Whole or not at all, and never over a file that is something else."""
    try:
        if file.name.startswith(FILE) or (file.exists() and not is_own(file)):
            raise InputError(f"{file} is not a saved {noun}, and would be overwritten. Choose another name.")
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
            with (draft := Path(scratch, file.name)).open("wb") as out:
                out.write(data)
                out.flush()
                os.fsync(out.fileno())
            draft.replace(file)
    except OSError as error:
        raise BeacofError(f"Cannot write {file}: {error.strerror}. The {noun} is still in memory.") from None
