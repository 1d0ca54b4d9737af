"""The command line, the terminal view and the HTML report."""

import importlib.util
import sys
from pathlib import Path


def main() -> None:
    """The `beacof` command."""
    found, ours = importlib.util.find_spec("scenarios"), Path(__file__).parents[1] / "scenarios"
    if found and found.origin and not Path(found.origin).is_relative_to(ours):
        print(f"{found.origin} hides beacof's own `scenarios`. Rename it, or run `beacof`.", file=sys.stderr)
        raise SystemExit(2)
    from sims.cli import main

    raise SystemExit(main())
