"""Writing a run's episodes out."""

import contextlib
import itertools
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from beacof import InputError, load
from beacof._analysis.results import flat_row
from beacof._store.store import FILE, Store
from sims.extras import as_failure, extras_for
from sims.flags import ScenarioFile
from sims.output import json_line, tell, write_csv


def export(
    run: Path, /, *, format: str = "jsonl", output: Path | None = None, scenario: ScenarioFile = None
) -> None:
    """Write a run's episodes, in case order.

    Args:
        format: jsonl (default), csv for flat rows, or a format of the run's scenario.
        output: A file to write instead of stdout.
    """
    results = load(run)
    with _destination(output, "utf-8-sig" if format == "csv" else "utf-8") as file:
        if format == "jsonl":
            with Store.open(run) as store:
                file.writelines(f"{json_line(body)}\n" for body in store.bodies())
        elif format == "csv":
            columns = list(dict.fromkeys(key for record in results.episodes() for key in flat_row(record)))
            write_csv(file, columns, (map(flat_row(record).get, columns) for record in results.episodes()))
        elif format in (own := extras_for(results, scenario).exports):
            with as_failure():
                rows = iter(own[format](results))
                if not (first := next(rows, None)):
                    raise InputError(f"{run} has no {format} rows.")
                write_csv(file, first, (map(row.get, first) for row in itertools.chain([first], rows)))
        else:
            raise InputError(
                f"A run of {results.summary['scenario']} has no format '{format:.80}'. Choose from "
                f"{', '.join(['jsonl', 'csv', *own])}, or name the file that defines it with --scenario."
            )
    if output:
        tell(f"Wrote {output}.")
    if results.summary["notice"]:
        tell(results.summary["notice"])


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
