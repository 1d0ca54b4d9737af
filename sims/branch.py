"""The command `branch`."""

from pathlib import Path

import anyio

from beacof._run.branch import branched
from scenarios import BUILT_IN
from sims.flags import Json, RunningFlags, TableFormat, options_of
from sims.running import run_in_terminal


def branch(
    run: Path,
    case: str,
    /,
    *,
    round: int,
    speaker: str,
    text: str,
    repeats: int = 1,
    arm: str | None = None,
    repeat: int = 0,
    speech: int | None = None,
    answer: str | None = None,
    out: Path | None = None,
    running: RunningFlags | None = None,
    json: Json = False,
    format: TableFormat = "table",
) -> int:
    """Play an episode on from one speech, in other words, beside an unedited control.

    Args:
        case: Its id.
        text: The new words, or "" to leave the speech out.
        repeats: How often each of the two is played on; by default 1.
        arm: Which arm's episode, if there are several.
        repeat: Which repeat's, from 0.
        speech: Which of the speaker's speeches in that round, from 1, if there are several.
        answer: What the new words vote for; by default what they state, or else what the old ones did.
        out: The new run's folder.
    """
    at = {"round": round, "speaker": speaker, "speech": speech, "arm": arm, "repeat": repeat}
    options = at | {"text": text, "answer": answer, "repeats": repeats, "out": out} | options_of(running)
    return run_in_terminal(anyio.run(branched, run, case, options, None, BUILT_IN), json, format)
