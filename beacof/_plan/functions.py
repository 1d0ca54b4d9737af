"""Finding users' own functions among the options, and again when a run is resumed."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import attrs

from beacof._errors import InputError, ModelError
from beacof._functions import Named, names_in
from beacof._plan.values import by_key


def _kind(option: str) -> str:
    """These options' functions have names of their own. One given for any other option is a model."""
    return option if option in ("protocol", "policy", "evaluator", "belief_rule", "attack") else "model"


@attrs.frozen
class Functions:
    _found: dict[tuple[str, str], Named] = attrs.field(factory=dict)

    def take(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Keep the functions among the options. Return the options given, with names in their place."""
        given = by_key({key: value for key, value in options.items() if value is not None})
        for key, value in given.items():
            for named in names_in(value):
                hides = isinstance(value, list | tuple) and any(type(v) is str and v == named for v in value)
                kept = self._found.setdefault((_kind(key), named), named)
                if kept.function != named.function or (hides and _kind(key) != "model"):
                    raise InputError(f"Two different functions are called {named}. Give each its own name.")
        return {key: _plain(value) for key, value in given.items()}

    def get(self, option: str, value: Any) -> Any:
        """The function that an option's value names, or else the value."""
        return self._found.get((_kind(option), value), value) if isinstance(value, str) else value

    def shaping(self) -> list[Named]:
        """Those that decide how an episode is played. A model's replies are stored, whatever its code."""
        return [named for (kind, _), named in sorted(self._found.items()) if kind != "model"]

    def stand_in(self, listed: Sequence[str]) -> None:
        """For a run that is only read: put one that fails in the place of each that was not passed again."""
        for kind, _, name in (one.partition(" ") for one in listed):
            named = Named(name)
            named.function = _absent
            self._found.setdefault((kind, name), named)

    def among(self, values: Mapping[str, Any]) -> list[str]:
        """Those that the options' values name, as in `protocol society`."""
        listed = ((key, value if isinstance(value, list) else [value]) for key, value in values.items())
        return sorted(
            {f"{_kind(key)} {one}" for key, some in listed for one in some if callable(self.get(key, one))}
        )


def _absent(*_: object) -> NoReturn:
    raise ModelError("A function of your own was not passed again.")


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return str(Named.of(value)) if callable(value) else value
