"""The executor that spreads episodes over Ray actors."""

import contextlib
import os
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from typing import Any

import anyio
import attrs

from beacof._blame import blame
from beacof._calls.budget import Budget
from beacof._errors import BeacofError, InputError, StopRun
from beacof._plan.options import Prepared
from beacof._run.inline import Job
from beacof._run.ray.connection import connected
from beacof._run.ray.desk import Desk, Dispatch
from beacof._run.ray.shipping import collect
from beacof._run.ray.worker import Kit, Worker
from beacof._scenario.records import Record
from beacof._scenario.watcher import Watcher
from beacof._version import VERSION

_USUAL_WORKERS = 8
_EPISODE_RETRIES = 5  # so that an episode which kills its worker cannot do so for ever


@attrs.define
class _Post:
    """One worker, as the driver sees it."""

    actor: Any
    desk: Desk
    episodes: int = 0

    async def serve(self) -> None:
        async with anyio.create_task_group() as group:
            group.start_soon(self._guarded, self._fetch)
            group.start_soon(self._guarded, self._deliver)

    async def _guarded(self, work: Callable[[], Any]) -> None:
        try:
            await work()
        except Exception as error:
            self.desk.ledger.halt(_stop(error))
            self.desk.abandon()

    # One call is open in each direction, so batches grow with the load.
    async def _fetch(self) -> None:
        seen = None
        while True:
            batch = await self.actor.fetch.remote(seen)
            seen = batch.last
            await self.desk.take(batch)

    async def _deliver(self) -> None:
        while True:
            await self.actor.deliver.remote(await self.desk.answers())


@attrs.frozen
class Pool:
    _posts: Sequence[_Post]
    _capacity: int

    def capacity(self) -> int:
        return self._capacity

    async def play(self, job: Job, failures: int) -> Record:
        post = min(self._posts, key=lambda post: post.episodes)
        post.episodes += 1
        try:
            play = post.actor.play.options(max_task_retries=_EPISODE_RETRIES)
            outcome: Record | StopRun = await play.remote(_pickled(job), failures)
        except Exception as error:
            raise _stop(error) from error
        finally:
            post.episodes -= 1
        if isinstance(outcome, StopRun):
            raise outcome
        return outcome


@contextlib.asynccontextmanager
async def pool(
    prepared: Prepared, models: Sequence[str], ledger: Budget, watcher: Watcher, log: Callable[..., Any]
) -> AsyncIterator[Pool]:
    """Workers for one sitting. They are gone when it ends, and so is the cluster if it was started for it."""
    plan, operation = prepared.plan, prepared.plan.operation
    dispatch = Dispatch(plan, prepared.functions, log)
    for name in models:
        dispatch.endpoint(name)
    capacity = dispatch.episodes_at_once()
    most = operation.workers or min(_USUAL_WORKERS, capacity)
    watcher.status(f"Starting Ray workers on {operation.ray_address or 'this machine'}.")
    async with connected(operation.ray_address, operation.workers or min(most, os.cpu_count() or 1)):
        import ray

        work = _pickled((prepared.scenario, plan, prepared.functions))
        kit = Kit(VERSION, collect(), work, narrate=len(prepared.cases[: plan.design.limit]) == 1)
        count = operation.workers or max(1, min(most, int(ray.cluster_resources().get("CPU", 1))))
        with _actors(count, capacity) as actors:
            log("workers_started", workers=count)
            async with anyio.create_task_group() as group:
                posts = [_Post(actor, Desk(kit, dispatch, ledger, watcher, log, group)) for actor in actors]
                for post in posts:
                    group.start_soon(post.serve)
                yield Pool(posts, capacity)
                group.cancel_scope.cancel()


@contextlib.contextmanager
def _actors(count: int, capacity: int) -> Iterator[list[Any]]:
    import ray

    kind = ray.remote(
        num_cpus=0,  # with nothing reserved, the workers of a lost node can restart on any other
        scheduling_strategy="SPREAD",
        max_restarts=-1,
        max_task_retries=-1,
        max_concurrency=capacity + 8,  # episodes must never crowd out the messages that they wait for
        enable_task_events=False,
    )(Worker)
    actors = [kind.remote() for _ in range(count)]
    try:
        yield actors
    finally:
        for actor in actors:
            ray.kill(actor)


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
    return StopRun(str(error) if isinstance(error, BeacofError) else blame(error))
