"""Users' own functions, given as options. A run stores their names, so they are passed again to resume it."""

import functools
from collections.abc import Callable
from typing import Any

from beacof._code import code_hash, values_hash


class Named(str):
    """A setting's value that stands for a function. It reads as the name; unlike a name, it is `callable`."""

    function: Callable[..., Any]

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "Named":
        if isinstance(function, Named):
            return function
        named = cls(getattr(function, "__name__", type(function).__name__))
        named.function = function
        return named

    @functools.cached_property
    def code(self) -> str | None:
        """A hash that changes when the function is edited."""
        return code_hash([self.function], files=False)

    @functools.cached_property
    def values(self) -> str | None:
        """A hash of the dictionaries and other values that it reads, as they were when the run began."""
        return values_hash([self.function])

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)


def names_in(value: Any) -> list[Named]:
    """The functions in an option's value."""
    return [
        Named.of(item) for item in (value if isinstance(value, list | tuple) else [value]) if callable(item)
    ]
