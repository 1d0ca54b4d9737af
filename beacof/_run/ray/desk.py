"""The driver's answers to one worker. Every call passes through the run's own limits and ledger."""

import asyncio
import math
from collections.abc import Callable
from typing import Any

import anyio
import anyio.abc
import attrs

from beacof._calls.budget import Budget
from beacof._calls.pool import ModelPool
from beacof._errors import BeacofError, StopRun
from beacof._models.interface import Cue, Reply, Request
from beacof._models.retry import Endpoint
from beacof._plan.options import Functions
from beacof._plan.plan import Plan
from beacof._run.ray.link import Answer, Batch, Verb
from beacof._run.ray.worker import Kit
from beacof._scenario.watcher import Watcher
from beacof._store.store import Call


class Dispatch(ModelPool):
    """The run's endpoints, with routes that have a worker do the sending."""

    def __init__(self, plan: Plan, functions: Functions, log: Callable[..., Any]) -> None:
        # Workers time their own requests, so that no place is given away while its request is open.
        untimed = attrs.evolve(plan, operation=attrs.evolve(plan.operation, timeout=math.inf))
        super().__init__(untimed, functions, lambda _: None, log)

    def _make(self, name: str) -> Endpoint:
        endpoint = super()._make(name)
        for index, replica in enumerate(endpoint.replicas):
            replica.route = _Relay(index)
        return endpoint


@attrs.frozen
class _Relay:
    replica: int

    async def start(self) -> None:
        """The worker keeps the connections."""

    async def send(self, request: Request, cue: Cue) -> Reply:
        errand: _Errand = cue.hints["errand"]
        return await errand.send(self.replica)

    async def close(self) -> None:
        """The worker keeps the connections."""


@attrs.define
class _Errand:
    """One of a worker's calls, through all its attempts."""

    ledger: Budget
    answer: Callable[[int, Any], None]
    asked: int
    """The number of the message whose answer the worker is waiting for."""
    scope: anyio.CancelScope = attrs.field(factory=anyio.CancelScope)
    lost: bool = False
    _outcome: asyncio.Future[Call | Exception] = attrs.field(init=False)
    _call: Call = attrs.field(init=False)

    async def send(self, replica: int) -> Reply:
        self._outcome = asyncio.get_running_loop().create_future()
        self.answer(self.asked, replica)
        if isinstance(outcome := await self._outcome, Exception):
            raise outcome
        self._call = outcome
        return outcome.reply

    def report(self, number: int, outcome: Call | Exception) -> None:
        self.asked = number
        if not self._outcome.done():
            self._outcome.set_result(outcome)

    async def admit(self, most: float) -> None:
        await self.ledger.admit(most)

    async def release(self, most: float) -> None:
        if self.lost:
            self.ledger.write_off(most)
        await self.ledger.release(most)

    async def commit(self, most: float, reply: Reply) -> None:
        await self.ledger.commit(most, self._call)


@attrs.define
class Desk:
    kit: Kit
    dispatch: Dispatch
    ledger: Budget
    watcher: Watcher
    log: Callable[..., Any]
    group: anyio.abc.TaskGroup
    _life: int | None = None
    _errands: dict[int, _Errand] = attrs.field(factory=dict)
    _answers: list[Answer] = attrs.field(factory=list)
    _answered: asyncio.Event = attrs.field(factory=asyncio.Event)

    async def take(self, batch: Batch) -> None:
        if self._life not in (None, batch.life):
            self.log("worker_restarted", calls=len(self._errands))
            self.watcher.status("A Ray worker died. Its episodes go on from their stored replies.")
            self.abandon()
        self._life = batch.life
        for number, verb, arguments in batch.messages:
            await self._handle(number, verb, *arguments)

    def abandon(self) -> None:
        """Give up the calls of a worker that has died."""
        for errand in self._errands.values():
            errand.lost = True
            errand.scope.cancel()

    async def answers(self) -> list[Answer]:
        """Wait for answers, and take all that there are."""
        await self._answered.wait()
        self._answered.clear()
        answers, self._answers = self._answers, []
        return answers

    def _answer(self, number: int, value: Any) -> None:
        self._answers.append((number, value))
        self._answered.set()

    async def _handle(self, number: int, verb: Verb, *arguments: Any) -> None:
        match verb:
            case "open":
                self._errands[number] = errand = _Errand(self.ledger, self._answer, number)
                self.group.start_soon(self._run, errand, *arguments)
            case "outcome":
                self._errands[arguments[0]].report(number, arguments[1])
            case "drop":
                if dropped := self._errands.get(arguments[0]):
                    dropped.scope.cancel()
            case "recall":
                self._answer(number, await self.ledger.recall(*arguments))
            case "kit":
                self._answer(number, self.kit)
            case "sync":
                self._answer(number, None)
            case "replayed":
                self.ledger.replayed()
            case "halt":
                self.ledger.halt(StopRun(*arguments))
            case "status" | "turn" | "beliefs":
                getattr(self.watcher, verb)(*arguments)

    async def _run(self, errand: _Errand, model: str, request: Request, affinity: int, suspect: bool) -> None:
        number, cue = errand.asked, Cue(hints={"errand": errand})
        try:
            with errand.scope:
                await self.dispatch.endpoint(model).call(request, cue, affinity, errand, suspect)
                self._answer(errand.asked, None)
        except BeacofError as error:
            if isinstance(error, StopRun):
                self.ledger.halt(error)
            self._answer(errand.asked, error)
        finally:
            del self._errands[number]
