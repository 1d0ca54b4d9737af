"""Telling a study's arms apart, and finding the one to compare another with."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

import attrs

from beacof import DebateSettings, InputError, Study

VOTE_IGNORES: tuple[str, ...] = (
    *("rounds", "policy", "forgetting", "topology", "carry", "checks", "strike", "evaluator", "belief_rule"),
)
"""The settings that a scenario's own `vote` has no use for."""


def plays(settings: DebateSettings, *protocols: str) -> bool:
    """Whether the arm's protocol is one of these, and not a user's function of the same name."""
    return settings.protocol in protocols and not callable(settings.protocol)


def check_pairs(study: Study[Any]) -> None:
    """For a population whose encounter is written for two."""
    for size in (
        arm.group_size for arm in study.arms.values() if arm.rule == "model" and arm.group_size != 2
    ):
        raise InputError(f"In this scenario people meet in pairs, so group_size cannot be {size}.")


class Arms:
    """What tells a study's arms apart, besides their protocols."""

    def __init__(self, study: Study[Any], ignores: Callable[[Any], Collection[str]]) -> None:
        self.settings, self._ignores, self._models = study.arms, ignores, study.swept_models
        first, *rest = map(attrs.asdict, study.arms.values())
        self._varied = [key for key in first if any(other[key] != first[key] for other in rest)]

    def _swept(self, arm: str, without: str) -> dict[str, Any]:
        """The swept models, and the swept settings that the arm has a use for."""
        unused = ("protocol", without, *self._ignores(settings := self.settings[arm]))
        models = {key: "+".join(names) for key, names in self._models(arm).items()}
        return models | {key: getattr(settings, key) for key in self._varied if key not in unused}

    def name(self, arm: str, without: str) -> str:
        """What the arm would be called if that setting were not swept."""
        rest = ",".join(f"{key}={_typed(value)}" for key, value in self._swept(arm, without).items())
        return f"{self.settings[arm].protocol}{f'[{rest}]' if rest else ''}"

    def counterpart(self, arm: str, among: Iterable[str], protocol: str, without: str = "") -> str | None:
        """The arm of that protocol whose swept settings `arm` shares. It may have fewer."""
        own = self._swept(arm, without).items()
        others = (other for other in among if other != arm and self.settings[other].protocol == protocol)
        return next((other for other in others if self._swept(other, without).items() <= own), None)


def _typed(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return value if isinstance(value, str) else str(value).lower()
