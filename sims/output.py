"""Writing text that came from users and models, so that it stays text."""

import csv
import os
import re
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TextIO

import orjson
import rich.box
import rich.table
from rich.cells import cell_len
from rich.console import Console

from beacof import Table
from beacof._json import to_plain
from beacof._text import safe

Format = Literal["table", "markdown", "csv", "latex"]
WIDTH = 100
"""Of tables and prose, where the screen is no narrower."""
_FOLDED = 26  # prose is broken into lines of this length, before its column is moved to another panel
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
    """A console that interprets no markup."""
    out = _Console(file=stream, markup=False, emoji=False, highlight=False)
    out.width = min(out.width, WIDTH) if stream.isatty() else WIDTH
    return out


def print_prose(out: Console, text: str, style: str = "", indent: str = "") -> None:
    """Lines broken between words. A command stays whole, so that it can be copied."""
    for line in safe(text).split("\n"):
        parts = textwrap.wrap(line, out.width - len(indent), break_long_words=False, break_on_hyphens=False)
        for part in [line] if line.startswith("python -m sims") or not parts else parts:
            out.print(indent + part if part else "", style=style, soft_wrap=True)


def figure(value: float) -> str:
    """To two decimals, unless that would hide a small value or spell out a vast one."""
    return f"{value:.2g}" if value and not 0.005 <= abs(value) < 1e15 else f"{value:,.2f}"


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
    print_prose(out, f"\n{title}", "bold")
    if caption:
        print_prose(out, caption, "dim")
    box, least = rich.box.SIMPLE_HEAD if out.is_terminal else None, _least_widths([header, *rows])
    for number, columns in enumerate(_panels([header, *rows], out.width)):
        out.line(bool(number))
        grid = rich.table.Table(box=box, show_edge=False, pad_edge=False)
        roomy = sum(least[index] + 3 for index in columns) <= out.width + 3
        for index in columns:
            style, narrowest = "cyan" if index == 0 else None, least[index] if roomy else None
            grid.add_column(header[index], overflow="fold", style=style, min_width=narrowest)
        for row in rows:
            grid.add_row(*(row[index] for index in columns))
        out.print(grid)


def fits(table: Table) -> bool:
    """Whether it is printed in one piece."""
    return len(_panels([table.columns, *table.rows], console(sys.stdout).width)) == 1


def _least_widths(rows: Sequence[Sequence[str]]) -> list[int]:
    """Of each column. A figure is never broken, and a word only if it would fill half of the screen."""

    def least(line: str) -> int:
        if _SIGNED_NUMBER.match(line) or line[:1].isdigit():
            return min(cell_len(line), WIDTH // 2)
        return min(max([min(cell_len(line), _FOLDED), *map(cell_len, line.split())]), WIDTH // 2)

    columns = zip(*rows, strict=True)
    return [max(least(line) for cell in column for line in cell.split("\n")) for column in columns]


def _panels(rows: Sequence[Sequence[str]], width: int) -> list[list[int]]:
    """The columns in groups that fit the screen, each led by the first."""
    widths = [least + 3 for least in _least_widths(rows)]
    panels = [[0]]
    for index in range(1, len(widths)):
        if len(panels[-1]) > 1 and sum(widths[i] for i in (*panels[-1], index)) > width + 3:
            panels.append([0])
        panels[-1].append(index)
    return panels
