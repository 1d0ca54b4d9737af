"""The route to a user's own async function."""

import inspect

import attrs

from beacof._blame import blame
from beacof._errors import BeacofError, StopRun
from beacof._models.interface import (
    NO_USAGE,
    Call,
    ModelFunction,
    Reply,
    Transient,
    rough_prompt_tokens,
    rough_tokens,
)
from beacof._models.spec import ModelSpec, redact


class Custom:
    def __init__(self, name: str, model: ModelFunction) -> None:
        self._name, self._model = name, model

    async def start(self) -> None:
        """The function keeps its own resources."""

    async def send(self, call: Call) -> Reply:
        try:
            pending = self._model(call.request)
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
        reply = Reply(reply) if isinstance(reply, str) else reply
        if not isinstance(reply, Reply) or not reply.texts:
            raise StopRun(f"The model {self._name} must return a string or a Reply, not {reply!r:.60}.")
        if reply.prompt_tokens or reply.completion_tokens:
            return reply
        return attrs.evolve(
            reply,
            prompt_tokens=rough_prompt_tokens(call.request),
            completion_tokens=sum(map(rough_tokens, reply.texts)),
            notes=(*reply.notes, NO_USAGE),
        )

    async def close(self) -> None:
        """The function keeps its own resources."""
