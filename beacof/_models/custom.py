"""The route to a user's own async function."""

import inspect

from beacof._blame import blame
from beacof._errors import BeacofError, StopRun
from beacof._models.calls import Cue, Model, Reply, Request, Transient
from beacof._models.spec import ModelSpec, redact


class Custom:
    def __init__(self, name: str, model: Model) -> None:
        self._name, self._model = name, model

    async def start(self) -> None:
        """The function keeps its own resources."""

    async def send(self, request: Request, cue: Cue) -> Reply:
        try:
            pending = self._model(request)
            if not inspect.isawaitable(pending):
                raise StopRun(f"The model {self._name} must be an `async def` function.")
            reply = await pending
        except BeacofError:
            raise
        except (ConnectionError, TimeoutError) as error:
            raise Transient(redact(blame(error), ModelSpec())) from error
        except Exception as error:
            cause = redact(blame(error), ModelSpec())
            raise StopRun(f"The model {self._name} raised an error: {cause}") from error
        if isinstance(reply, str):
            return Reply(reply)
        if not isinstance(reply, Reply) or not reply.texts:
            raise StopRun(f"The model {self._name} must return a string or a Reply, not {reply!r:.60}.")
        return reply

    async def close(self) -> None:
        """The function keeps its own resources."""
