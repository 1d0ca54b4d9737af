"""Print the speed table in Markdown: python -m benchmarks.speed [ROW ...]"""

import argparse
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.speed.bench import Bench
from benchmarks.speed.embedded import embedded
from benchmarks.speed.engine import baseline, ray
from benchmarks.speed.latency import depth, wall
from benchmarks.speed.peers import cpu, start
from benchmarks.speed.populations import busy, population, rules
from benchmarks.speed.processes import Failed
from benchmarks.speed.scale import resume, scale
from benchmarks.speed.table import Line, hardware, markdown

ROWS: dict[str, Callable[[Bench], Iterator[Line]]] = {
    row.__name__: row
    for row in (cpu, baseline, ray, wall, depth, start, scale, resume, population, busy, rules, embedded)
}
_SMALL_MODEL = "local/HuggingFaceTB/SmolLM2-135M-Instruct"


def _row(name: str) -> str:
    if name not in ROWS:
        raise argparse.ArgumentTypeError(f"choose from {', '.join(ROWS)}")
    return name


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("it must be a whole number above 0")
    return int(text)


def _python(name: str) -> str:
    if not (found := shutil.which(name)):
        raise argparse.ArgumentTypeError(f"{name} is not a program")
    return os.path.abspath(found)  # noqa: PTH100  # resolving the link would leave the virtual environment


def _checkout(name: str) -> Path:
    if not Path(name, "beacof").is_dir():
        raise argparse.ArgumentTypeError(f"{name} is not a checkout of beacof")
    return Path(name)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", type=_row, metavar="ROW", help=f"{', '.join(ROWS)}; by default all")
    add("--quick", action="store_true", help="tiny sizes, once each, to see that everything runs")
    add("--repeats", type=_count, help="runs behind each median (default 3)")
    add("--long-repeats", type=_count, default=1, help="of the million calls and the embedded debate (1)")
    add("--peers-python", type=_python, action="append", default=[], help="has peers installed; repeatable")
    add("--embedded-model", help="by default `local`, or the smallest model with --quick")
    add("--baseline", type=_checkout, help="a checkout of an earlier release")
    return parser.parse_args()


def main() -> int:
    given = _arguments()
    bench = Bench(
        quick=given.quick,
        repeats=given.repeats or (1 if given.quick else 3),
        long_repeats=given.long_repeats,
        pythons=(*given.peers_python, sys.executable),
        embedded_model=given.embedded_model or (_SMALL_MODEL if given.quick else "local"),
        baseline=given.baseline,
    )
    load, failed = os.getloadavg()[0], False
    lines: list[Line] = []
    for name in dict.fromkeys(given.rows or ROWS):
        try:
            lines += ROWS[name](bench)
        except (Failed, KeyboardInterrupt) as error:  # the rows already measured are still printed
            print(f"{name}: {str(error) or 'interrupted'}", file=sys.stderr)
            lines.append(Line(name, "**not measured**", 0))
            failed = True
            if isinstance(error, KeyboardInterrupt):
                break
    print(markdown(lines, judged=not bench.quick))
    print(f"\n{hardware()}. Load average at the start: {load:.1f}.")
    if bench.quick:
        print("With --quick the sizes are too small for the figures to mean anything.")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
