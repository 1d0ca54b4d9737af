"""Writing a run's episodes out."""

import contextlib
import itertools
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from beacof import InputError, load
from beacof._analysis.rows import KINDS, rows_of
from beacof._store.store import FILE, Store
from sims.extras import as_failure, extras_for
from sims.flags import ScenarioFile
from sims.output import json_line, tell, write_csv


def export(
    run: Path, /, *, format: str = "jsonl", output: Path | None = None, scenario: ScenarioFile = None
) -> None:
    """Write a run's episodes, in case order.

    Args:
        format: jsonl (default), csv for flat rows; turns, claims, beliefs, tool_calls, calls, encounters
            or snapshots, also as CSV; or a format of the run's scenario.
        output: A file to write instead of stdout.
    """
    results = load(run)
    with _destination(output, "utf-8-sig" if format in ("csv", *KINDS) else "utf-8") as file:
        if format == "jsonl":
            with Store.open(run) as store:
                file.writelines(f"{json_line(body)}\n" for body in store.bodies())
        elif format == "csv":
            _write_rows(file, run, "episodes")
        elif format in (own := extras_for(results, scenario).exports):
            with as_failure():
                rows = iter(own[format](results))
                if not (first := next(rows, None)):
                    raise InputError(f"{run} has no {format} rows.")
                write_csv(file, first, (map(row.get, first) for row in itertools.chain([first], rows)))
        elif format in KINDS:
            _write_rows(file, run, format)
        else:
            raise InputError(
                f"A run of {results.summary['scenario']} has no format '{format:.80}'. Choose from "
                f"{', '.join(['jsonl', 'csv', *own, *KINDS[1:]])}, or name the file that defines it with "
                "--scenario."
            )
    if output:
        tell(f"Wrote {output}.")
    if results.summary["notice"]:
        tell(results.summary["notice"])


def _write_rows(file: TextIO, run: Path, kind: str) -> None:
    with Store.open(run) as store:
        columns = list(dict.fromkeys(key for row in rows_of(store, kind) for key in row))
        write_csv(file, columns, (map(row.get, columns) for row in rows_of(store, kind)))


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
