"""The route to a user's own async function."""

import inspect

import attrs

from beacof._blame import blame
from beacof._errors import BeacofError, StopRun
from beacof._functions import Named
from beacof._models.interface import Call, Reply, Route, Transient, with_usage
from beacof._models.spec import redact


class Custom(Route):
    def __init__(self, model: Named) -> None:
        self._model = model

    async def send(self, call: Call) -> Reply:
        try:
            pending = self._model(call.request)
            if not inspect.isawaitable(pending):
                raise StopRun(f"The model {self._model} must be an `async def` function.")
            reply = await pending
        except BeacofError:
            raise
        except (ConnectionError, TimeoutError) as error:
            raise Transient(redact(blame(error))) from error
        except Exception as error:
            raise StopRun(f"The model {self._model} raised an error: {redact(blame(error))}") from error
        reply = Reply(reply) if isinstance(reply, str) else reply
        if not isinstance(reply, Reply) or not reply.texts:
            raise StopRun(f"The model {self._model} must return a string or a Reply, not {reply!r:.60}.")
        # It is copied, since the function may keep its reply or return it again.
        counted = reply.prompt_tokens or reply.completion_tokens
        return attrs.evolve(reply) if counted else with_usage(reply, call.request)
