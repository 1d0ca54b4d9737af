"""A user's function as a tool. Its signature and docstring describe it, and its arguments are checked."""

import functools
import inspect
import re
import typing
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import attrs

from beacof._calls.outside import name_of
from beacof._errors import InputError
from beacof._models.interface import ToolSpec

Function = Callable[..., Any]
NO_TOOL = "none"
_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")  # what providers allow


def checked_tools(given: Iterable[Function] | Function) -> tuple[Function, ...]:
    """A converter for `tools`."""
    functions = (given,) if callable(given) else tuple(given)
    for function in functions:
        if not callable(function):
            raise InputError(f"`tools` is a list of functions, and holds {function!r:.60}.")
        if not _NAME.fullmatch(name := name_of(function)) or name == NO_TOOL:
            raise InputError(
                f"A model calls a tool by its name, and '{name}' will not do. Write it with `def`."
            )
        if sum(name_of(other) == name for other in functions) > 1:
            raise InputError(f"Two of an agent's tools are called {name}. Give each its own name.")
        Tool.of(function)
    return functions


@attrs.frozen
class Tool:
    function: Function
    spec: ToolSpec
    _arguments: Any
    """The pydantic model of its parameters."""

    @classmethod
    def of(cls, function: Function) -> "Tool":
        return _cached(function) if isinstance(function, Hashable) else cls.described(function)

    @classmethod
    def described(cls, function: Function) -> "Tool":
        """Parameters that a `functools.partial` has filled are hidden from the model."""
        inner, name = (
            function.func if isinstance(function, functools.partial) else function,
            name_of(function),
        )
        try:
            signature = inspect.signature(function, eval_str=True)
            fixed = getattr(function, "keywords", ()) if inner is not function else ()
            parameters = tuple(one for one in signature.parameters.values() if one.name not in fixed)
            arguments, schema = _described(parameters)
        except Exception as error:
            cause = str(error).splitlines()[0]
            raise InputError(
                f"The parameters of the tool {name} cannot be put to a model: {cause}"
            ) from error
        return cls(function, ToolSpec(name, inspect.getdoc(inner) or "", schema), arguments)

    def checked(self, given: Any) -> dict[str, Any]:
        """The arguments as the function takes them. Raises `ValueError` in words for the model."""
        import pydantic

        try:
            made = self._arguments.model_validate(given)
        except pydantic.ValidationError as error:
            faults = (
                f"{'.'.join(map(str, one['loc'])) or 'the arguments'}: {one['msg']}" for one in error.errors()
            )
            raise ValueError("; ".join(faults)) from None
        return {field.alias: getattr(made, key) for key, field in self._arguments.model_fields.items()}


_cached = functools.lru_cache(maxsize=256)(Tool.described)


def _described(parameters: tuple[inspect.Parameter, ...]) -> tuple[Any, Mapping[str, Any]]:
    import pydantic

    fields: dict[str, Any] = {}
    for number, one in enumerate(parameters):
        if one.kind is one.POSITIONAL_ONLY:
            raise TypeError(f"{one.name} cannot be given by name.")
        if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            usual = str if one.default in (one.empty, None) else type(one.default)
            default = ... if one.default is one.empty else one.default
            # Under an alias, a parameter may have a name that pydantic keeps for itself.
            fields[f"p{number}"] = (
                usual if one.annotation is one.empty else one.annotation,
                pydantic.Field(default, alias=one.name),
            )
    model = pydantic.create_model("arguments", __config__=pydantic.ConfigDict(extra="forbid"), **fields)
    return model, typing.cast(Mapping[str, Any], model.model_json_schema())
