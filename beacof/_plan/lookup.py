"""Finding a scenario by its name or its file."""

import contextlib
import importlib.util
import inspect
import pkgutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from beacof._blame import blame, blaming
from beacof._data.fetch import DataSet, fetched
from beacof._errors import InputError, unknown
from beacof._scenario.scenario import Scenario
from beacof._seeds import derive

ScenarioLike = str | Path | Scenario[Any] | type[Scenario[Any]]


def installed() -> dict[str, str]:
    """Each installed scenario's `module:name`. The entry point `built-in` holds a whole such table."""
    from importlib.metadata import entry_points

    found: dict[str, str] = {}
    for point in entry_points(group="beacof.scenarios"):
        found |= point.load() if point.name == "built-in" else {point.name: point.value}
    return found


def find(wanted: ScenarioLike, known: Mapping[str, str] | None = None) -> tuple[Scenario[Any], str | None]:
    """The scenario, and the name or path that finds it again. `known` spares a search of entry points."""
    if not isinstance(wanted, str | Path):
        return _instance(wanted), None
    if (name := str(wanted)).endswith(".py"):
        path = Path(name).expanduser().resolve()
        return _from_file(path), str(path)
    table = known if known and name in known else {**installed(), **(known or {})}
    if name not in table:
        raise unknown("scenario", name, table)
    try:
        return _instance(pkgutil.resolve_name(table[name])), name
    except ImportError as error:
        raise InputError(f"The scenario {name} could not be imported: {blame(error)}") from error


def every(known: Mapping[str, str] | None = None) -> Iterator[Scenario[Any]]:
    """Each installed scenario that can be imported."""
    for name in (table := {**(known or {}), **installed()}):
        with contextlib.suppress(Exception):
            yield find(name, table)[0]


def data_sets(scenarios: Iterable[Scenario[Any]]) -> dict[str, DataSet]:
    """By name; the first to list one keeps it. Anything else called `data_sets` is the scenario's own."""
    found: dict[str, DataSet] = {}
    for listed in (getattr(type(scenario), "data_sets", ()) for scenario in scenarios):
        for data in listed if isinstance(listed, list | tuple) else ():
            if isinstance(data, DataSet):
                found.setdefault(data.name, data)
    return found


def data_file(data: str | None, scenario: Scenario[Any]) -> Path | None:
    """What `--data` means: a file, the scenario's data set, or that of any installed scenario."""
    if data is None:
        return None
    if (path := Path(data).expanduser()).is_file():
        return path
    if not (found := data_sets([scenario]).get(data) or data_sets(every()).get(data)):
        return path
    if not (cached := fetched(found)):
        own = "" if data in data_sets(every()) else " --scenario FILE"
        raise InputError(f"The data set {data} has not been fetched. Run: python -m sims fetch {data}{own}")
    return cached


def _instance(found: Any) -> Scenario[Any]:
    scenario = found() if inspect.isclass(found) and issubclass(found, Scenario) else found
    if not isinstance(scenario, Scenario):
        raise InputError(f"{found!r:.80} is not a scenario. Subclass beacof.Debate or beacof.Scenario.")
    if type(scenario).play is Scenario.play:
        raise InputError(f"The scenario {scenario.name} needs `async def play(self, episode)`.")
    return scenario


def _from_file(path: Path) -> Scenario[Any]:
    spec = importlib.util.spec_from_file_location(f"_beacof_scenario_{derive(path):x}", path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise InputError(f"There is no scenario file at {path}.")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # so that it can import its neighbours
    with blaming():
        spec.loader.exec_module(module)
        own = {v for v in vars(module).values() if inspect.isclass(v) and v.__module__ == spec.name}
        found = [
            cls for cls in own if issubclass(cls, Scenario) and not own.intersection(cls.__subclasses__())
        ]
        if len(found) == 1:
            return _instance(found[0])
    raise InputError(
        f"{path} must define one subclass of beacof.Debate or beacof.Scenario; it has {len(found)}."
    )
