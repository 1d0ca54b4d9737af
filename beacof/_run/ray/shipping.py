"""Carrying the source of the user's own modules to workers that may not see the driver's disk."""

import contextlib
import importlib.abc
import importlib.util
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

import attrs

from beacof._plan.lookup import installed


@attrs.frozen
class Source:
    path: str
    """Where the driver has it. Workers keep the name, so that errors point to the user's own file."""
    text: bytes


@attrs.frozen
class Sources:
    """Modules by name."""

    imported: Mapping[str, Source]
    nearby: Mapping[str, Source]
    """Those that could still be imported, from inside a function."""

    def install(self) -> None:
        sys.meta_path.insert(0, _Importer(self.imported))
        sys.meta_path.append(_Importer(self.nearby))


def collect() -> Sources:
    """Every imported module that is not part of an installed library, and the modules beside it."""
    libraries = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    provided = {"beacof", *(target.partition(":")[0].partition(".")[0] for target in installed().values())}
    imported: dict[str, Path] = {}
    folders: dict[Path, str] = {}
    for name, module in list(sys.modules.items()):
        own = vars(module) if type(module) is ModuleType else {}
        file = str(own.get("__file__"))
        if not file.endswith(".py") or file.startswith(libraries) or name.partition(".")[0] in provided:
            continue
        if {"site-packages", "dist-packages"}.isdisjoint((path := Path(file)).parts):
            folders.setdefault(path.parent, own.get("__package__") or "")
            if name != "__main__":  # what a script defines is pickled whole, so that it is not run again
                imported[name] = path
    nearby = {
        name: path
        for folder, package in folders.items()
        for name, path in _modules(folder, package)
        if name not in imported and name.partition(".")[0] not in provided
    }
    return Sources(_read(imported), _read(nearby))


def _modules(folder: Path, package: str) -> Iterator[tuple[str, Path]]:
    prefix = f"{package}." if package else ""
    for path in folder.glob("*.py"):
        if path.stem.isidentifier() and not path.stem.startswith("__"):
            yield prefix + path.stem, path
    for path in folder.glob("*/__init__.py"):
        if not path.parent.is_symlink():
            yield prefix + path.parent.name, path
            yield from _modules(path.parent, prefix + path.parent.name)


def _read(paths: Mapping[str, Path]) -> dict[str, Source]:
    sources = {}
    for name, path in paths.items():
        with contextlib.suppress(OSError):  # a worker that needs it will say so
            sources[name] = Source(str(path), path.read_bytes())
    return sources


class _Importer(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, sources: Mapping[str, Source]) -> None:
        self._sources = sources

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if source := self._sources.get(name):
            file = Path(source.path)
            folders = [str(file.parent)] if file.stem == "__init__" else None
            return importlib.util.spec_from_file_location(
                name, file, loader=self, submodule_search_locations=folders
            )
        if any(other.startswith(f"{name}.") for other in self._sources):
            return ModuleSpec(name, None, is_package=True)  # a folder without __init__.py
        return None

    def exec_module(self, module: ModuleType) -> None:
        source = self._sources[module.__name__]
        exec(compile(source.text, source.path, "exec", dont_inherit=True), vars(module))
