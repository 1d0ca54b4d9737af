"""A run as programs get it, and the ways of reading it that a scenario adds."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

import attrs

from beacof._analysis.results import StoredRun, read_run
from beacof._analysis.summary import findings_in
from beacof._display import Displayed
from beacof._plan.lookup import ScenarioLike
from beacof._run.branch import branched
from beacof._run.launch import blocking, run_to_the_end
from beacof._scenario.findings import View


@attrs.frozen(repr=False)
class Results(StoredRun, Displayed):
    """A run as it stood when it was loaded. Episodes are read from its folder on demand."""

    def __repr__(self) -> str:
        done = "{done:,} of {total:,} episodes".format_map(self.summary["episodes"])
        return f"<Results of {self.summary['scenario']}: {self.status}, {done}, in {self.path}>"

    @classmethod
    def of(cls, run: StoredRun) -> Self:
        """Internal."""
        return cls(run.path, run.summary)

    @property
    def views(self) -> list[View]:
        """The scenario's tables and charts, each of which a notebook draws."""
        return findings_in(self.summary).views

    def branch(
        self,
        case: str | int,
        *,
        round: int,
        speaker: str,
        text: str | None,
        repeats: int = 1,
        scenario: ScenarioLike | None = None,
        **options: Any,
    ) -> "Results":
        """Play an episode on from one speech, in other words (None for none), beside an unedited control.

        It is a new run, with the arms `control` and `edited`. `arm` and `repeat` say which episode of the
        case, `speech` which of the speaker's in that round, and `answer` what the new words vote for. The
        other options are `out`, and those of `resume`.
        """
        options |= {"round": round, "speaker": speaker, "text": text, "repeats": repeats}
        prepared = blocking(lambda: branched(self.path, str(case), options, scenario))
        return Results.of(blocking(lambda: run_to_the_end(prepared)))


@attrs.frozen(kw_only=True)
class Extras:
    """A scenario's own commands and formats, under its attribute `extras`. Findings are as in `summarise`."""

    commands: Mapping[str, Callable[..., Mapping[str, Any]]] = attrs.field(factory=dict)
    """Each takes its command's arguments, and returns findings."""
    exports: Mapping[str, Callable[[Results], Iterable[Mapping[str, Any]]]] = attrs.field(factory=dict)
    """For `export --format NAME`: the rows of a CSV file."""
    compare: Callable[[Sequence[Results]], Mapping[str, Any]] | None = None
    """Findings over several runs of this scenario, for `compare`."""


def load(run: str | os.PathLike[str]) -> Results:
    """Open a run's folder for reading. It needs neither the scenario's code nor the data file."""
    return Results.of(read_run(run))
