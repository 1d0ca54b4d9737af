"""Telling whether a user's code has changed. Only a hash is kept, since source can hold secrets."""

import collections
import contextlib
import dataclasses
import datetime
import dis
import enum
import functools
import hashlib
import importlib.util
import inspect
import numbers
import re
import sys
import sysconfig
import types
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs

HASHED_IF_SET = {"hashed_if_set": True}
"""Metadata for a field that one of our classes gains, so that stored runs do not take it for an edit."""
_OURS = ("beacof", "scenarios")
_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_CONSTANT = (str, bytes, int, float, type(None))
_PRINTED = (numbers.Number, range, enum.Enum, re.Pattern, datetime.date, datetime.timedelta)


def code_hash(roots: Iterable[object], files: bool = True) -> str | None:
    """Of the user's own classes and functions that `roots` reach, or None if there are none."""
    return _hashed(list(roots), files, values=False)


def values_hash(roots: Iterable[object]) -> str | None:
    """Of the same, with what they reach that can change as a program runs: dictionaries, lists, objects."""
    return _hashed(list(roots), files=False, values=True)


def _hashed(roots: list[object], files: bool, values: bool) -> str | None:
    walk = _Walk({_module_name(root).partition(".")[0] for root in roots}.difference(_OURS), files, values)
    parts = [part for root in roots if walk.is_own(root) for part in walk.parts(root)]
    return hashlib.sha256(repr(parts).encode()).hexdigest() if parts else None


def _module_name(value: object) -> str:
    return str(value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", ""))


@attrs.define
class _Walk:
    _packages: set[str]
    """Those that are the user's even if they are installed."""
    _files: bool
    _values: bool
    _seen: dict[int, object] = attrs.field(factory=dict)
    _digests: dict[int, bytes] = attrs.field(factory=dict)

    def is_own(self, value: object) -> bool:
        if isinstance(value, functools.partial):
            return self.is_own(value.func)
        if (package := (name := _module_name(value)).partition(".")[0]) in (*_OURS, *sys.stdlib_module_names):
            return False
        file = getattr(sys.modules.get(name), "__file__", None) or ""
        return package in self._packages or not file.startswith(_LIBRARIES)

    def parts(self, value: Any, state: bool = False) -> Iterator[object]:
        if isinstance(value, _CONSTANT):
            yield repr(value)
        elif self._values:
            yield self._digest(value)
        elif id(value) not in self._seen:
            self._seen[id(value)] = value
            yield from self._within(value, state)

    def _digest(self, value: Any) -> bytes:
        """Each object has its own, so that nesting counts, and so does a second mention."""
        if id(value) not in self._seen:
            self._seen[id(value)], self._digests[id(value)] = value, b"itself"
            self._digests[id(value)] = hashlib.sha256(repr([*self._within(value, False)]).encode()).digest()
        return self._digests[id(value)]

    def _within(self, value: Any, state: bool) -> Iterator[object]:
        inner: Iterable[object] = ()
        if self._values:
            yield from self._contents(value)
        match value:
            case types.CodeType():
                yield value.co_code, value.co_names
                inner = value.co_consts
            case frozenset():
                yield sorted(repr(item) for item in value if isinstance(item, _CONSTANT))
            case list() | Mapping() if state:
                return
            case tuple() | list():
                inner = value
            case Mapping():
                inner = value.items()
            case staticmethod() | classmethod() | types.MethodType():
                inner = [value.__func__]
            case property():
                inner = [value.fget]
            case functools.partial():
                inner, state = (value.func, *value.args, *value.keywords.items()), True
            case types.FunctionType() if self.is_own(value):
                yield from self._file_of(value)
                inner, state = (value.__code__, value.__defaults__, *_reached(value)), True
            case type() if self.is_own(value):
                yield from self._file_of(value)
                inner, state = (*value.__bases__, *_attributes(value)), False
            case types.ModuleType() if self.is_own(value):
                yield from self._file_of(value)
            case type() | types.FunctionType() | types.ModuleType():
                return
            case _ if attrs.has(type(value)) and not state:
                held = ((field, getattr(value, field.name, None)) for field in attrs.fields(type(value)))
                inner = [part for field, part in held if part or field.metadata != HASHED_IF_SET]
            case _ if self.is_own(type(value)):
                yield from self.parts(type(value))
                inner, state = () if state else _attributes(value), True
        for item in inner:
            yield from self.parts(item, state)

    def _contents(self, value: Any) -> Iterator[object]:
        """What only `values_hash` looks at."""
        if isinstance(value, _PRINTED):
            yield repr(value)
        elif isinstance(value, set):
            yield sorted(repr(item) for item in value if isinstance(item, (*_CONSTANT, *_PRINTED, tuple)))
        elif isinstance(value, collections.deque):
            yield from self.parts(list(value))
        elif dataclasses.is_dataclass(value) and not isinstance(value, type) and self.is_own(type(value)):
            yield from self.parts([getattr(value, one.name, None) for one in dataclasses.fields(value)])
        elif isinstance(value, types.SimpleNamespace):
            yield from self.parts(vars(value))
        elif isinstance(value, types.FunctionType) and self.is_own(value):
            yield from self._imported_by(value)
        elif type(value).__module__.partition(".")[0] in ("numpy", "pandas", "polars"):
            for method in ("tolist", "to_dict"):
                if hasattr(type(value), method):
                    yield from self.parts(getattr(value, method)())
                    break

    def _imported_by(self, function: types.FunctionType) -> Iterator[object]:
        """What it takes from the user's modules, as `config.PRICES` or by an import in its own body."""
        codes = _codes(function)
        modules = [one for one in _reached(function) if inspect.ismodule(one)]
        for name in (
            i.argval for code in codes for i in dis.get_instructions(code) if i.opname == "IMPORT_NAME"
        ):
            with contextlib.suppress(Exception):  # the function itself will meet the failure
                spec = importlib.util.find_spec(name.partition(".")[0])
                if spec and spec.has_location and not str(spec.origin).startswith(_LIBRARIES):
                    modules.append(importlib.import_module(name))
        names = [name for code in codes for name in code.co_names]
        for module in modules:
            for name in names if self.is_own(module) else ():
                if inspect.ismodule(part := vars(module).get(name)) and part not in modules:
                    modules.append(part)
                yield from self.parts(part)

    def _file_of(self, value: object) -> Iterator[bytes]:
        file = getattr(module := sys.modules.get(_module_name(value)), "__file__", None)
        if self._files and file and id(file) not in self._seen:
            self._seen[id(file)] = module
            with contextlib.suppress(OSError):
                yield hashlib.sha256(Path(file).read_bytes()).digest()


def _attributes(value: object) -> list[tuple[str, object]]:
    named = getattr(value, "__dict__", {}).items()
    return [(name, part) for name, part in named if name == "__call__" or not name.startswith("__")]


def _reached(function: types.FunctionType) -> Iterator[object]:
    """The values of its free variables, and of the globals that it or any code within it names."""
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):
            yield cell.cell_contents
    for code in _codes(function):
        yield from (function.__globals__[name] for name in code.co_names if name in function.__globals__)


def _codes(function: types.FunctionType) -> list[types.CodeType]:
    codes = [function.__code__]
    for code in codes:
        codes += [part for part in code.co_consts if isinstance(part, types.CodeType)]
    return codes
