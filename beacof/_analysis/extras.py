"""What a scenario adds to the command line."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import attrs

from beacof._analysis.results import Results


@attrs.frozen(kw_only=True)
class Extras:
    """A scenario's own commands and formats, under its attribute `extras`. Findings are as in `summarise`."""

    commands: Mapping[str, Callable[..., Mapping[str, Any]]] = attrs.field(factory=dict)
    """Each takes its command's arguments, and returns findings."""
    exports: Mapping[str, Callable[[Results], Iterable[Mapping[str, Any]]]] = attrs.field(factory=dict)
    """For `export --format NAME`: the rows of a CSV file."""
    compare: Callable[[Sequence[Results]], Mapping[str, Any]] | None = None
    """Findings over several runs of this scenario, for `compare`."""
