"""Data that a program passes in memory. It goes through the same reader as a file."""

import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson

from beacof._errors import InputError
from beacof._scenario.case import Case
from beacof._scenario.scenario import Scenario

IN_MEMORY = "(records from Python)"
"""What stands for them in the plan."""


def is_in_memory(data: object) -> bool:
    return isinstance(data, Iterable) and not isinstance(data, str | bytes | os.PathLike)


def load_records(scenario: Scenario[Any], data: Any, settings: Any) -> Sequence[Case]:
    """From mappings, cases or a data frame."""
    if (rows := _rows(data)) and all(isinstance(row, Case) for row in rows):
        return rows
    with as_file(rows, "data", " or cases") as file:
        return list(scenario.load(file, settings))


def _rows(data: Any) -> list[Any]:
    if hasattr(data, "to_dicts"):  # Polars
        data = data.to_dicts()
    elif hasattr(data, "iloc") and hasattr(data, "columns"):
        if data.columns.has_duplicates:
            raise InputError(
                f"Two columns of the data are called {data.columns[data.columns.duplicated()][0]}."
            )
        named = data.index.name is not None and data.index.name not in data.columns
        data = (data.reset_index() if named else data).to_dict("records")
    return list(data) if isinstance(data, Iterable) else []


@contextlib.contextmanager
def as_file(data: Any, option: str, also: str = "") -> Iterator[Path]:
    """Mappings or a data frame, in a file that errors call by the option's name."""
    if not (rows := _rows(data)) or not all(isinstance(row, Mapping) for row in rows):
        raise InputError(
            f"`{option}` must be a file, a data frame, or a list of one or more dictionaries{also}."
        )
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch, "data.jsonl")).write_bytes(b"\n".join(map(_line, rows)))
        try:
            yield file
        except InputError as error:
            raise InputError(
                str(error).replace(f"{scratch}{os.sep}", "").replace(file.name, option)
            ) from None


def _line(row: Mapping[Any, Any]) -> bytes:
    try:
        return orjson.dumps(row, default=_plain, option=orjson.OPT_NON_STR_KEYS)
    except TypeError as error:
        raise InputError(f"A record of the data holds what JSON cannot: {error}.") from None


def _plain(value: Any) -> Any:
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else value.isoformat()
