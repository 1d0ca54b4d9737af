"""Rich display in a notebook. The renderer is found by its entry point, as the report's is."""

from typing import Any


def renderer() -> Any:
    """The module `sims.notebook`, unless this copy of beacof has not been installed."""
    from importlib.metadata import entry_points

    return next((point.load() for point in entry_points(group="beacof.notebook")), None)


class Displayed:
    __slots__ = ()

    def _repr_html_(self) -> str | None:
        return str(found.html_of(self)) if (found := renderer()) else None
