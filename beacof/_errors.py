"""The failures that beacof expects. Each message names the cause and the way out."""

import difflib
from collections.abc import Iterable


class BeacofError(Exception):
    """Base class of every expected failure."""


class InputError(BeacofError, ValueError):
    """A bad setting, data file or scenario, found before any model is called."""


class ModelError(BeacofError):
    """A model gave no usable reply. It fails one episode; the run goes on."""

    general = ""
    """What went wrong, without the seat and the step, so that like failures can be counted together."""


class UnfitCase(BeacofError):
    """One case cannot be played as the scenario has set it up. It fails its episodes; the run goes on."""


class StopRun(BeacofError):
    """Nothing more can be done for now (a cap, a bad key, a full disk). The run stays resumable."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    names = sorted(valid)
    close = difflib.get_close_matches(name[:200].lower(), names, n=1, cutoff=0.5)
    hint = f"Did you mean '{close[0]}'?" if close else f"Choose from: {', '.join(names)}."
    return InputError(f"Unknown {kind} '{name[:200]}'. {hint}")
