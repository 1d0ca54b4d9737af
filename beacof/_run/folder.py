"""A run's folder: making it, holding it against other writers, and never overwriting it."""

import contextlib
import hashlib
import itertools
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock

from beacof._errors import InputError
from beacof._json import from_plain, to_json
from beacof._plan.options import Prepared
from beacof._plan.plan import Plan
from beacof._store.store import FILE, Store

_LOCK = ".lock"


@contextlib.contextmanager
def claimed(prepared: Prepared, about: Mapping[str, Any]) -> Iterator[tuple[Path, Store]]:
    """The folder and its store, new or resumed, for this process alone."""
    with contextlib.ExitStack() as stack:
        try:
            folder = prepared.out or _new_folder(prepared.plan.scenario)
            folder.mkdir(parents=True, exist_ok=True)
            names = {path.name for path in folder.iterdir()}
            if FILE not in names and names - {_LOCK, f"{FILE}.partial", ".DS_Store"}:
                raise InputError(
                    f"{folder} holds other files and is not a run. Give --out a new or empty folder."
                )
            stack.enter_context(filelock.FileLock(folder / _LOCK, timeout=0))
        except filelock.Timeout:
            raise InputError(f"Another process is writing {folder}. Wait for it, or stop it first.") from None
        except OSError as error:
            raise InputError(f"Cannot make the run's folder {error.filename}: {error.strerror}.") from None
        data = hashlib.sha256(to_json(prepared.cases)).hexdigest()
        if (folder / FILE).exists():
            with Store.open(folder) as stored:
                changes = from_plain(stored.get("plan"), Plan).differences(prepared.plan)
                changes = changes or (["the data has changed"] if stored.get("data_sha256") != data else [])
            if changes:
                raise InputError(
                    f"{folder} holds a run with other settings: {'; '.join(changes)}. "
                    "Choose another --out, or finish that run with `resume`."
                )
            store = Store.open(folder, writable=True)
        else:
            meta = {"plan": prepared.plan, "about": about, "data_sha256": data}
            store = Store.create(folder, meta, prepared.cases)
        yield folder, stack.enter_context(store)


def _new_folder(scenario: str) -> Path:
    stem = f"{scenario}-{time.strftime('%Y%m%d-%H%M%S')}"
    Path("runs").mkdir(exist_ok=True)
    for count in itertools.count(1):
        with contextlib.suppress(FileExistsError):
            (folder := Path("runs", stem if count == 1 else f"{stem}-{count}")).mkdir()
            break
    return folder


def event_log(path: Path) -> Callable[..., None]:
    """A function that appends one structlog event to a JSON Lines file."""
    import structlog

    processors: list[Any] = [structlog.processors.TimeStamper("iso"), structlog.processors.JSONRenderer()]

    def log(event: str, **fields: Any) -> None:
        # A full disk is reported by the store, whose writes matter.
        with contextlib.suppress(OSError), path.open("a", encoding="utf-8") as file:
            logger = structlog.wrap_logger(structlog.WriteLogger(file), processors, structlog.BoundLogger)
            logger.info(event, **fields)

    return log
