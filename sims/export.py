"""Writing a run's episodes out."""

import contextlib
import itertools
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, TextIO

from beacof import InputError, Results
from beacof._analysis.results import flat_row
from beacof._store.store import FILE, Store
from sims.output import json_line, write_csv

ExportFormat = Literal["jsonl", "csv", "round1", "round2"]


def export(results: Results, format: ExportFormat, output: Path | None) -> None:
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
            from sims.influence import author_rows

            rows = author_rows(results, int(format[-1]))
            if not (first := next(rows, None)):
                raise InputError(f"{results.path} has no {format} rows. They come from peer_influence runs.")
            write_csv(file, list(first), (list(row.values()) for row in itertools.chain([first], rows)))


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
