"""Having Ray carry the user's own modules to workers that may not see the driver's disk."""

import contextlib
import importlib.util
import site
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from beacof._plan.lookup import installed

_PACKAGE = "_beacof_shipped"


def runtime_env() -> dict[str, Any]:
    """Every imported module that is not part of an installed library, and the modules beside it."""
    from ray._private.runtime_env.py_modules import upload_py_modules_if_needed

    imported, nearby = _own_modules()
    roots = {name.partition(".")[0] for name in imported}
    with tempfile.TemporaryDirectory() as scratch:
        (package := Path(scratch, _PACKAGE)).mkdir()
        for name, path in (nearby | imported).items():
            parts = (*name.split("."), *(["__init__"] if path.stem == "__init__" else []))
            copy = package.joinpath("imported" if parts[0] in roots else "nearby", *parts).with_suffix(".py")
            copy.parent.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(OSError):  # a worker that needs it will say so
                # It keeps its name, so that errors point to the user's own file.
                code = f"__file__ = {str(path)!a}\nexec(compile({path.read_bytes()!r}, __file__, 'exec'))"
                copy.write_bytes(code.encode())
        if not any(package.iterdir()):
            return {}
        # Ray's public way to upload is `ray.init`, which the user's program may have called already.
        return dict(upload_py_modules_if_needed({"py_modules": [str(package)]}, False, scratch))


def unpack() -> None:
    """On a worker. A module that the driver had not imported must not hide a library."""
    spec = importlib.util.find_spec(_PACKAGE)
    for folder in (spec and spec.submodule_search_locations) or ():
        sys.path[:] = [f"{folder}/imported", *sys.path, f"{folder}/nearby"]


def _own_modules() -> tuple[dict[str, Path], dict[str, Path]]:
    """Those that are imported, and those that could still be, from inside a function."""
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
    return imported, nearby


def _modules(folder: Path, package: str) -> Iterator[tuple[str, Path]]:
    prefix = f"{package}." if package else ""
    for path in folder.glob("*.py"):
        if path.stem.isidentifier() and not path.stem.startswith("__"):
            yield prefix + path.stem, path
    for path in folder.glob("*/__init__.py"):
        if not path.parent.is_symlink():
            yield prefix + path.parent.name, path
            yield from _modules(path.parent, prefix + path.parent.name)
