"""The executor that spreads episodes over Ray actors."""

import asyncio
import collections
import contextlib
import itertools
import math
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any

import anyio
import attrs

from beacof._blame import as_stop
from beacof._calls.keys import CallKey, EpisodeKey
from beacof._calls.pool import Share
from beacof._calls.recorder import StoredCall
from beacof._calls.sharing import Group, Known, group_of
from beacof._errors import InputError, StopRun
from beacof._plan.models import Models
from beacof._plan.options import Prepared
from beacof._run.ray.connection import connected
from beacof._run.ray.shipping import runtime_env
from beacof._run.ray.worker import Capacity, Finished, Lease, LeaseEnd, Message, Setup, Told, Worker
from beacof._run.reuse import KnownReplies
from beacof._run.scheduler import Attempt, Played
from beacof._run.state import RunState
from beacof._scenario.study import Study
from beacof._scenario.watcher import Watcher
from beacof._tasks import gather
from beacof._version import VERSION

_USUAL_WORKERS = 8
_LOSSES_TO_STOP = 6  # so that whatever kills a worker cannot do so for ever
_BACKLOG = 256  # episodes that may wait for each worker
_LARGEST_LEASE = 2000  # calls


@attrs.define
class _Pending:
    attempt: Attempt
    played: asyncio.Future[Played]
    losses: int = 0


@attrs.define
class _Remote:
    """A worker, as the driver sees it."""

    actor: Any
    start: Callable[[], Awaitable[object]]
    capacity: Capacity
    playing: dict[EpisodeKey, _Pending] = attrs.field(factory=dict)
    groups: collections.Counter[Group] = attrs.field(factory=collections.Counter)
    """Of the episodes that it is playing, or that wait for it."""
    passed_on: list[_Pending] = attrs.field(factory=list)
    """Episodes that wait for it, so that they can share with others of their group."""
    last: LeaseEnd = attrs.field(factory=LeaseEnd)
    calls: int = 0
    finished: int = 0
    """In its last lease."""


class RayExecutor:
    def __init__(
        self,
        workers: Sequence[_Remote],
        senders: int,
        study: Study[Any],
        state: RunState,
        known: KnownReplies,
        apart: bool,
    ) -> None:
        """Arms that are `apart` go to any worker, even if they then cannot share their requests."""
        self._known, self._apart = known, apart
        self._workers, self._senders, self._arms, self._state = workers, senders, study.arms, state
        self._queue: collections.deque[_Pending] = collections.deque()
        self._queued, self._turns = asyncio.Event(), anyio.Semaphore(senders)
        self._numbers = itertools.count()

    def capacity(self) -> int:
        return sum(worker.capacity.episodes_at_once + _BACKLOG for worker in self._workers)

    async def play(self, attempt: Attempt) -> Played:
        if attempt.job.settings is self._arms.get(attempt.job.key.arm, ...):  # workers have those
            attempt = attempt._replace(job=attrs.evolve(attempt.job, settings=...))
        self._queue.append(pending := _Pending(attempt, asyncio.get_running_loop().create_future()))
        self._queued.set()
        return await pending.played

    async def serve(self, worker: _Remote) -> None:
        """Where a server allows fewer requests than there are workers, they take turns."""
        try:
            while True:
                while not (worker.playing or worker.passed_on or self._queue):
                    self._queued.clear()
                    await self._queued.wait()
                async with self._turns:
                    await self._lease(worker, spend=True)
                    while worker.last.in_flight:
                        await self._lease(worker, spend=not self._turns.statistics().tasks_waiting)
        except Exception as error:
            self._state.budget.halt(_stop(error))

    async def _lease(self, worker: _Remote, spend: bool) -> None:
        budget, last = self._state.budget, worker.last
        spend = spend and not budget.stopped
        calls = self._calls_for(worker) if spend else 0
        if holds := bool(calls or last.in_flight):
            budget.take(calls, calls * last.most)
        elif spend and last.waiting:
            budget.fall_short(last.most)
        lease: Lease | None = Lease(self._episodes_for(worker), calls, calls * last.most, budget.stopped)
        worker.finished, end = 0, None
        while end is None:
            exchange = worker.actor.exchange.remote(next(self._numbers), lease)
            try:
                batch, lease = await exchange, None
            except anyio.get_cancelled_exc_class():
                with anyio.move_on_after(0.5, shield=True), contextlib.suppress(Exception):  # paid for
                    self._receive(worker, await exchange or ())
                raise
            end = await self._restarted(worker) if batch is None else self._receive(worker, batch)
        (budget.settle if holds else budget.add)(end.calls, end.cost)
        worker.last = end

    def _calls_for(self, worker: _Remote) -> int:
        """A lease is lost with its worker, so it is a small part of what is spent and of what is left."""
        budget, last = self._state.budget, worker.last
        wanted = max(worker.capacity.calls_at_once, min(worker.calls // 16, _LARGEST_LEASE)) - last.in_flight
        left = min(budget.calls, budget.cost / last.most if last.most else math.inf)
        return int(max(0, min(wanted, left, max(left / (4 * self._senders), last.waiting))))

    def _episodes_for(self, worker: _Remote) -> bytes:
        """Enough to last a lease, and no more than its share of those there are."""
        episodes = len(self._queue) + sum(len(other.playing) for other in self._workers)
        share = math.ceil(episodes / len(self._workers))
        count = min(share, worker.capacity.episodes_at_once + 2 * worker.finished) - len(worker.playing)
        taken: list[tuple[_Pending, dict[CallKey, Known]]] = [(pending, {}) for pending in worker.passed_on]
        worker.passed_on.clear()
        while self._queue and len(taken) < count:
            group = group_of((pending := self._queue.popleft()).attempt.job.key)
            home = next((other for other in self._workers if other.groups[group] and not self._apart), worker)
            if home is worker:
                taken.append((pending, {} if worker.groups[group] else self._known.known(group)))
            else:
                home.passed_on.append(pending)
                self._queued.set()
            home.groups[group] += 1
        worker.playing |= {pending.attempt.job.key: pending for pending, _ in taken}
        return _pickled([(pending.attempt, known) for pending, known in taken])

    def _receive(self, worker: _Remote, batch: Sequence[Message]) -> LeaseEnd | None:
        state, end = self._state, None
        state.add(*(calls := [message for message in batch if isinstance(message, StoredCall)]))
        worker.calls += sum(not call.source for call in calls)
        for message in batch:
            match message:
                case Finished(key, played):
                    worker.finished += 1
                    worker.groups[group := group_of(key)] -= 1
                    if not worker.groups[group]:
                        del worker.groups[group]
                    if not (waiter := worker.playing.pop(key).played).done():
                        waiter.set_result(played)
                case Told(method, arguments, fields):
                    told = state.watcher if hasattr(Watcher, method) else state
                    getattr(told, method)(*arguments, **fields)
                case StopRun():
                    state.budget.halt(message)
                case LeaseEnd():
                    end = message
        return end

    async def _restarted(self, worker: _Remote) -> LeaseEnd:
        """Nothing of its lease comes back, since a server may charge for calls whose replies were lost."""
        self._state.log("worker_restarted", episodes=len(worker.playing))
        self._state.watcher.status("A Ray worker died. Its episodes go on from their stored replies.")
        await worker.start()
        self._queue.extendleft(reversed(worker.passed_on))
        worker.passed_on.clear()
        worker.groups.clear()
        for key in reversed(list(worker.playing)):
            self._queue.appendleft(pending := worker.playing.pop(key))
            pending.attempt = pending.attempt._replace(replies=self._state.store.calls.replies(key))
            pending.losses += 1
            if pending.losses >= _LOSSES_TO_STOP:
                raise StopRun(
                    f"An episode has lost its Ray worker {pending.losses} times. Does it run out of memory?"
                )
        self._queued.set()
        return LeaseEnd()


@contextlib.asynccontextmanager
async def ray_executor(
    prepared: Prepared, study: Study[Any], models: Models, state: RunState, known: KnownReplies
) -> AsyncIterator[RayExecutor]:
    """Its workers are gone when it ends, and so is the cluster if it was started for them."""
    plan, options, names = prepared.plan, prepared.plan.operation, models.names()
    tables = (spec.concurrency for spec in plan.models.values() if spec.concurrency)
    narrowest = min(*(models.get(name).concurrency for name in names), *tables, math.inf)
    most = options.workers or int(min(_USUAL_WORKERS, narrowest))
    state.watcher.status(f"Starting Ray workers on {options.ray_address or 'this machine'}.")
    async with connected(options.ray_address, options.workers or min(most, os.cpu_count() or 1)):
        import ray

        bare = attrs.evolve(prepared, cases=())
        setup = _pickled(Setup(bare, study.arms, study.golds, names, narrate=len(study.cases) == 1))
        count = options.workers or max(1, min(most, int(ray.cluster_resources().get("CPU", 1))))
        senders = int(min(count, narrowest))
        kind = ray.remote(
            num_cpus=0,  # with nothing reserved, the workers of a lost node can restart on any other
            scheduling_strategy="SPREAD",
            max_restarts=-1,
            max_task_retries=-1,
            enable_task_events=False,
            runtime_env=runtime_env(),
        )(Worker)
        actors = [kind.remote() for _ in range(count)]
        try:
            workers = await gather(
                *(_started(actor, setup, Share(n, senders, count)) for n, actor in enumerate(actors))
            )
            state.log("workers_started", workers=count)
            apart = prepared.scenario.engine_profile.in_parts and len(study.cases) * study.repeats < count
            executor = RayExecutor(workers, senders, study, state, known, apart)
            async with anyio.create_task_group() as group:
                for worker in workers:
                    group.start_soon(executor.serve, worker)
                yield executor
                group.cancel_scope.cancel()
        finally:
            for actor in actors:
                ray.kill(actor)


async def _started(actor: Any, setup: bytes, share: Share) -> _Remote:
    async def start() -> Capacity:
        method = actor.start.options(max_task_retries=_LOSSES_TO_STOP - 1)
        try:
            answer: Capacity | StopRun = await method.remote(VERSION, setup, share)
        except Exception as error:
            raise _stop(error) from error
        if isinstance(answer, StopRun):
            raise answer
        return answer

    return _Remote(actor, start, await start())


def _pickled(value: object) -> bytes:
    from ray import cloudpickle

    try:
        return bytes(cloudpickle.dumps(value))
    except Exception as error:
        raise InputError(
            f"The scenario, its settings or a function cannot be sent to Ray workers ({error}). "
            "Create such objects where they are used, or at the top of an imported module."
        ) from error


def _stop(error: Exception) -> StopRun:
    from ray.exceptions import RayError

    if isinstance(error, RayError):
        said = " ".join(str(error).split())
        return StopRun(f"A Ray worker failed, and Ray has stopped retrying: {said[-600:]}")
    return as_stop(error)
