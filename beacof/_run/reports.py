"""Having the installed report writers draw a run."""

from pathlib import Path

from beacof._errors import BeacofError
from beacof._scenario.watcher import Watcher


def write_reports(folder: Path, watcher: Watcher) -> None:
    from importlib.metadata import entry_points

    for point in entry_points(group="beacof.reports"):
        try:
            point.load()(folder)
        except (OSError, BeacofError) as error:
            watcher.status(f"The report was not written ({error}). The run itself is stored.")
