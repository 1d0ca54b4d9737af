"""The command line, the terminal view and the HTML report."""


def main() -> None:
    """The `beacof` command."""
    from sims.cli import main

    raise SystemExit(main())
