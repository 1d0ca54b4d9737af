"""The Ray actor. It plays episodes and sends their requests, each when and where the driver says."""

import contextvars
import pickle
from collections.abc import Sequence

import anyio
import attrs

from beacof._blame import blame
from beacof._calls.budget import Stored
from beacof._calls.pool import ModelPool
from beacof._errors import BeacofError, InputError, StopRun
from beacof._models.interface import Cue, Rejected, Reply, Request, Transient
from beacof._models.retry import Account, Endpoint
from beacof._plan.options import Functions
from beacof._plan.plan import Plan
from beacof._run.inline import InlineExecutor
from beacof._run.ray.link import Answer, Batch, Link
from beacof._run.ray.shipping import Sources
from beacof._scenario.records import BeliefState, Record, Turn
from beacof._scenario.watcher import Watcher
from beacof._store.store import Call, EpisodeKey
from beacof._version import VERSION

_errand: contextvars.ContextVar[int] = contextvars.ContextVar("errand")


@attrs.frozen
class Kit:
    """What a worker needs before its first episode."""

    version: str
    sources: Sources
    work: bytes
    """The scenario, the plan and the user's functions. They can be unpickled once `sources` are installed."""
    narrate: bool
    """Whether anyone is shown each turn."""


class Worker:
    def __init__(self) -> None:
        self._link = Link()
        self._link.tell("sync")  # tells the driver that this life has begun
        self._player: InlineExecutor | None = None
        self._unpacking = anyio.Lock()

    async def fetch(self, seen: int | None) -> Batch:
        return await self._link.fetch(seen)

    async def deliver(self, answers: list[Answer]) -> None:
        self._link.deliver(answers)

    async def play(self, job: bytes, failures: int) -> Record | StopRun:
        """Failures are returned, so that whatever Ray raises is about Ray."""
        try:
            async with self._unpacking:
                self._player = self._player or self._unpack(await self._link.ask("kit"))
            record = await self._player.play(pickle.loads(job), failures)
            await self._link.ask("sync")  # the record must not overtake what the episode has told
        except BeacofError as error:
            return StopRun(str(error))
        except Exception as error:
            return StopRun(f"A Ray worker cannot load the scenario. {blame(error)}")
        return record

    def _unpack(self, kit: Kit) -> InlineExecutor:
        if kit.version != VERSION:
            raise StopRun(f"A Ray worker has beacof {VERSION}. Install {kit.version} on every node.")
        kit.sources.install()
        scenario, plan, functions = pickle.loads(kit.work)
        gateway = _Gateway(plan, functions, self._link)
        watcher = _Narrator(self._link) if kit.narrate else Watcher()
        return InlineExecutor(scenario, plan, functions, gateway, _Books(self._link), watcher)


class _Gateway(ModelPool):
    def __init__(self, plan: Plan, functions: Functions, link: Link) -> None:
        super().__init__(plan, functions, _Narrator(link).status, lambda *_, **__: None)
        self._link = link

    def _make(self, name: str) -> Endpoint:
        try:
            return _Courier(super()._make(name), self._link)
        except InputError as error:
            raise InputError(f"On a Ray worker: {error}") from error

    def _mention_near_table(self, name: str) -> None:
        """The driver has."""


class _Courier(Endpoint):
    """An endpoint that leaves limits, replicas and retries to its twin on the driver."""

    def __init__(self, own: Endpoint, link: Link) -> None:
        vars(self).update(vars(own))
        self._link = link

    async def call(
        self, request: Request, cue: Cue, affinity: int, account: Account, suspect: bool = False
    ) -> Reply:
        link = self._link
        errand = link.tell("open", self.name, request, affinity, suspect)
        try:
            replica = await link.answer_to(errand)
            while isinstance(outcome := await self._send(replica, request, cue), Exception):
                replica = await link.ask("outcome", errand, outcome)
            _errand.set(errand)
            await account.commit(0.0, outcome)
        except BaseException:
            link.tell("drop", errand)
            raise
        return outcome

    async def _send(self, replica: int, request: Request, cue: Cue) -> Reply | Exception:
        try:
            with anyio.fail_after(None if self.kind == "local" else self._patience.timeout):
                return await self.replicas[replica].route.send(request, cue)
        except TimeoutError:
            return Transient(f"no reply within {self._patience.timeout:g} s")
        except (Transient, Rejected) as error:
            return error


@attrs.frozen
class _Books:
    link: Link

    async def recall(self, key: EpisodeKey) -> Stored:
        stored: Stored = await self.link.ask("recall", key)
        return stored

    async def admit(self, most: float) -> None:
        """The driver admits a call before it names a replica."""

    async def release(self, most: float) -> None:
        """The driver releases a call when it hears that it failed."""

    async def commit(self, most: float, call: Call) -> None:
        await self.link.ask("outcome", _errand.get(), call)

    def replayed(self) -> None:
        self.link.tell("replayed")

    def halt(self, cause: StopRun) -> None:
        self.link.tell("halt", str(cause))


class _Narrator(Watcher):
    def __init__(self, link: Link) -> None:
        self._link = link

    def status(self, message: str) -> None:
        self._link.tell("status", message)

    def turn(self, turn: Turn) -> None:
        self._link.tell("turn", turn)

    def beliefs(self, states: Sequence[BeliefState]) -> None:
        self._link.tell("beliefs", states)
