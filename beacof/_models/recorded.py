"""The route to answers that a model gave earlier, which the user brings as a table."""

from beacof._data.answers import Answers
from beacof._errors import InputError, StopRun
from beacof._models.interface import Call, Reply, Route
from beacof._models.spec import Price

PREFIX = "recorded/"
ONLY_ANSWERS = "a recorded model has one answer for each case, so it cannot discuss, evaluate or judge"


class Recorded(Route):
    """It reads no prompt: a call names its case in its cue. The reply is a key, or empty."""

    kind = "recorded"
    price = Price(input=0, output=0)

    def __init__(self, name: str, answers: Answers | None) -> None:
        self._name, self._column = name, name.removeprefix(PREFIX)
        if answers is None:
            raise InputError(f"{name} needs the table of its answers: add --answers FILE.")
        if self._column not in answers.columns:
            raise InputError(
                f"{name} must be named before the run: in --model, or by the scenario's `check`."
            )
        self._answers = answers

    async def send(self, call: Call) -> Reply:
        if not (case := call.cue.case):
            raise StopRun(f"{self._name} was asked for '{call.step}' as {call.seat}, but {ONLY_ANSWERS}.")
        return Reply(self._answers.answer(self._column, case.id, case.options, case.open_answer) or "")
