"""Writing text that came from users and models, so that it stays text."""

import csv
import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TextIO

import orjson
import rich.box
import rich.table
from rich.console import Console

from beacof import Table
from beacof._json import to_plain
from beacof._text import safe as safe

Format = Literal["table", "markdown", "csv", "latex"]
_JSON_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"${sign}$" for sign in "<>|"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "–": "--"}
    | {"−": "$-$", "±": r"$\pm$", "λ": r"$\lambda$", "←": r"$\leftarrow$", "×": r"$\times$"}
)
_SIGNED_NUMBER = re.compile(r"[-+]\d+(\.\d+)?([eE][-+]?\d+)?")


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """The reader, such as `head`, has seen enough. A run goes on without it."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def console(stream: TextIO) -> Console:
    """A console that interprets no markup, and that does not wrap lines when piped."""
    width = None if stream.isatty() else 10_000
    return _Console(file=stream, markup=False, emoji=False, highlight=False, width=width)


def tell(text: object) -> None:
    """A line for the person, on stderr."""
    print(safe(text), file=sys.stderr, flush=True)


def json_line(text: str) -> str:
    """JSON in which nothing can act on a terminal or be taken for a line break."""
    return _JSON_UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def print_json(value: Any) -> None:
    print(json_line(orjson.dumps(to_plain(value), option=orjson.OPT_INDENT_2).decode()))


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    formula = value.lstrip().startswith(tuple("=+-@＝＋－＠")) or value.startswith(("\t", "\r"))
    return safe(f"'{value}" if formula and not _SIGNED_NUMBER.fullmatch(value) else value)


def write_csv(file: TextIO, columns: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """CSV in which no cell opens as a formula."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_cell, columns))
    writer.writerows(map(_cell, row) for row in rows)


def _markdown(text: str) -> str:
    return re.sub(r"([\\|<*`]|(?<=\])\()", r"\\\1", " ".join(text.split()))


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)


def _latex_table(title: str, rows: Sequence[Sequence[str]]) -> str:
    """For the package booktabs. A row's first cell is in braces, lest a bracket be read as an option."""
    header, *body = (" & ".join([f"{{{_latex(row[0])}}}", *map(_latex, row[1:])]) + r" \\" for row in rows)
    lines = [r"\begin{table}", r"\centering", *([rf"\caption{{{_latex(title)}}}"] if title.strip() else [])]
    lines += [rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}", r"\toprule", header, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])


def print_table(table: Table, format: Format = "table") -> None:
    if format == "csv":
        write_csv(sys.stdout, table.columns, table.rows)
        return
    title, caption = safe(table.title + f" ({table.arm})" * bool(table.arm)), safe(table.caption)
    header, *rows = ([safe("" if c is None else c) for c in row] for row in (table.columns, *table.rows))
    if format == "latex":
        print(_latex_table(f"{title}. {caption}" if caption else title, [header, *rows]))
        return
    if format == "markdown":
        cells = (header, ["---"] * len(header), *rows)
        lines = [f"| {' | '.join(map(_markdown, row))} |" for row in cells]
        heading = [f"**{_markdown(title)}** {_markdown(caption)}".strip(), ""] if title else []
        print("", *heading, *lines, sep="\n")
        return
    out = console(sys.stdout)
    out.print(f"\n{title}", style="bold")
    if caption:
        out.print(caption, style="dim")
    box = rich.box.SIMPLE_HEAD if out.is_terminal else None
    for columns in _panels([header, *rows], out.width):
        grid = rich.table.Table(box=box, show_edge=False, pad_edge=False)
        for index in columns:
            grid.add_column(header[index], overflow="fold", style="cyan" if index == 0 else None)
        for row in rows:
            grid.add_row(*(row[index] for index in columns))
        out.print(grid, "")


def _panels(rows: Sequence[Sequence[str]], width: int) -> list[list[int]]:
    """The columns in groups that fit the screen, each led by the first."""
    widths = [max(map(len, column)) + 3 for column in zip(*rows, strict=True)]
    panels = [[0]]
    for index in range(1, len(widths)):
        if len(panels[-1]) > 1 and sum(widths[i] for i in (*panels[-1], index)) > width + 3:
            panels.append([0])
        panels[-1].append(index)
    return panels
