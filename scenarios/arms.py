"""Finding the arm to compare another with."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import attrs


class Arms:
    """What tells a study's arms apart, besides their protocols."""

    def __init__(self, settings: Mapping[str, Any], ignores: Callable[[Any], Collection[str]]) -> None:
        self.settings = settings
        values = {name: attrs.asdict(own) for name, own in settings.items()}
        first = next(iter(values.values()))
        varied = [key for key in first if any(own[key] != first[key] for own in values.values())]
        self._swept = {
            name: {key: own[key] for key in varied if key not in ("protocol", *ignores(settings[name]))}
            for name, own in values.items()
        }

    def swept(self, arm: str, without: str = "") -> dict[str, Any]:
        """The swept settings that the arm has a use for."""
        return {key: value for key, value in self._swept[arm].items() if key != without}

    def counterpart(self, arm: str, among: Iterable[str], protocol: str, without: str = "") -> str | None:
        """The arm of that protocol whose swept settings `arm` shares. It may have fewer."""
        own = self.swept(arm, without).items()
        others = (other for other in among if other != arm and self.settings[other].protocol == protocol)
        return next((other for other in others if self.swept(other, without).items() <= own), None)
