"""Writing a run's episodes out."""

import contextlib
import itertools
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from beacof import InputError, Results
from beacof._analysis.results import flat_row
from beacof._store.store import FILE, Store
from sims.extras import blaming, extras_for
from sims.output import json_line, write_csv


def export(results: Results, format: str, output: Path | None, scenario: str | None = None) -> None:
    with _destination(output, "utf-8" if format != "csv" else "utf-8-sig") as file:
        if format == "jsonl":
            with Store.open(results.path) as store:
                file.writelines(f"{json_line(body)}\n" for body in store.bodies())
        elif format == "csv":
            columns = list(dict.fromkeys(key for record in results.episodes() for key in flat_row(record)))
            write_csv(
                file, columns, (list(map(flat_row(record).get, columns)) for record in results.episodes())
            )
        else:
            _write_own(results, format, file, scenario)


def _write_own(results: Results, format: str, file: TextIO, scenario: str | None) -> None:
    if format not in (own := extras_for(results, scenario).exports):
        raise InputError(
            f"A run of {results.summary['scenario']} has no format '{format:.80}'. Choose from "
            f"{', '.join(['jsonl', 'csv', *own])}, or name the file that defines it with --scenario."
        )
    with blaming():
        rows = iter(own[format](results))
        if not (first := next(rows, None)):
            raise InputError(f"{results.path} has no {format} rows.")
        write_csv(file, list(first), (list(map(row.get, first)) for row in itertools.chain([first], rows)))


@contextlib.contextmanager
def _destination(output: Path | None, encoding: str) -> Iterator[TextIO]:
    """Stdout, or a file that is replaced only once it is whole."""
    if output is None:
        yield sys.stdout
        return
    if output.name.startswith(FILE):
        raise InputError(f"--output would overwrite a run's {FILE}. Choose another name.")
    output.parent.mkdir(parents=True, exist_ok=True)
    if output.exists() and not output.is_file():  # a device or a pipe cannot be replaced
        with output.open("w", encoding=encoding, newline="") as file:
            yield file
        return
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        with (draft := Path(scratch, output.name)).open("w", encoding=encoding, newline="") as file:
            yield file
        draft.replace(output)
