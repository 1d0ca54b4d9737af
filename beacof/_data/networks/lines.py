"""From a network's text to rows of cells: a table, or words with spaces or an arrow between them."""

import csv
import itertools
import re
from collections.abc import Sequence

from beacof._data.csv_files import read_grid
from beacof._data.limits import located
from beacof._data.networks.graph import Line

# Neither a tie between two hashtags nor a spreadsheet's error is a comment.
_COMMENT = re.compile(r"^[ \t]*(?:%|#(?!\w+[,;\t ]+#|N/A|[A-Z/0]+[!?][,;\t])).*", re.MULTILINE)
_REMARK = re.compile(r"[ \t]# +[^\d\s][^\"\n]*$", re.MULTILINE)
_ATTRIBUTES = re.compile(r"([ ,;\t])(\{(?:'[^{}\n]*)?\}) *$", re.MULTILINE)  # as NetworkX writes them
_WEIGHT = re.compile(r"'weight': (?:np\.\w+\()?([^,})]+)")
_ARROW = re.compile(r"(<--?>|-?-?>|<-?-?|[→←↔])")
_DASHED = re.compile(r"([\w.]+)-+([\w.]+)")


def lines_of(text: str, file: str) -> list[Line]:
    """The lines that are neither blank nor comments."""
    text = _ATTRIBUTES.sub(_weight_alone, _REMARK.sub("", _COMMENT.sub("", text.replace("\xa0", " "))))
    spaced = [Line(f"line {n}", [line]) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    marked = sum(bool(re.search(r"[,;|]|\S *\t\s*\S", re.sub('".*?"', "x", line))) for _, (line,) in spaced)
    if 2 * marked <= len(spaced):
        return [Line(place, _words(line, file, place)) for place, (line,) in spaced]
    rows = read_grid(text, file)
    return [Line(f"line {number}", [str(cell).strip() for cell in cells]) for number, cells in rows]


def _weight_alone(attributes: re.Match[str]) -> str:
    return attributes[1] + weight[1] if (weight := _WEIGHT.search(attributes[2])) else ""


def _words(line: str, file: str, place: str) -> list[str]:
    if dashed := _DASHED.fullmatch(line := line.strip()):
        return [dashed[1], dashed[2]]
    try:
        words = next(csv.reader([re.sub(r"\s", " ", line)], delimiter=" ", skipinitialspace=True))
    except csv.Error:
        raise located(file, place, "this line is too long for a tie") from None
    return [*words[:2], *itertools.takewhile(lambda word: not word.startswith("#"), words[2:])]


def without_arrow(cells: Sequence[str]) -> tuple[list[str], bool]:
    """A tie's cells with its source first, and whether an arrow between the first two gave it a direction."""
    first, *rest = cells
    if rest and re.fullmatch("[-–—]+", rest[0]):
        return [first, *rest[1:]], False
    if rest and _ARROW.fullmatch(rest[0]):
        parts = [first, *rest]
    elif len(parts := _ARROW.split(first)) == 3 and parts[0]:
        parts = [*filter(None, parts), *rest]
    elif rest and len(parts := _ARROW.split(rest[0])) == 3 and not parts[0]:
        parts = [first, *parts[1:], *rest[1:]]
    else:
        return [first, *rest], False
    source, arrow, *rest = map(str.strip, parts)
    forward, backward = arrow[-1] in ">→↔", arrow[0] in "<←↔"
    return [source, *rest] if forward else [*rest[:1], source, *rest[1:]], forward != backward
