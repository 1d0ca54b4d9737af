"""Playing stored episodes again, with no model."""

import contextlib
from collections.abc import AsyncIterator
from typing import Any

import attrs

from beacof._calls.budget import Budget
from beacof._calls.keys import CallKey, EpisodeKey
from beacof._calls.pool import Share
from beacof._calls.recorder import Unkept
from beacof._calls.sharing import Groups
from beacof._plan.models import Models
from beacof._plan.options import Prepared
from beacof._run.inline import InlineExecutor, model_pool
from beacof._run.scheduler import Attempt, Played
from beacof._scenario.study import Study
from beacof._scenario.watcher import Watcher
from beacof._store.store import Store


@attrs.frozen
class Replay:
    """An executor that takes every reply from `store`, and writes nothing to it."""

    _inline: InlineExecutor
    _store: Store
    changed: set[EpisodeKey] = attrs.field(factory=set, init=False)
    """Unfinished episodes that now ask something else in the place of a stored request."""
    whole: set[EpisodeKey] = attrs.field(factory=set, init=False)
    """Those that lacked no reply."""

    def capacity(self) -> int:
        return 1

    async def play(self, attempt: Attempt) -> Played:
        key = attempt.job.key
        replies = self._store.calls.replies(key)
        played, recorder = await self._inline.replay(Attempt(attempt.job, self._store.failures(key), replies))
        if not (lacked := recorder.lacked):
            self.whole.add(key)
        elif not {one[:3] for one in lacked}.isdisjoint(one[:3] for one in replies):
            self.changed.add(key)
        return played

    async def used_by(self, attempt: Attempt) -> set[CallKey]:
        """Those of its replies that it takes."""
        _, recorder = await self._inline.replay(attempt)
        return attempt.replies.keys() - recorder.unused


@contextlib.asynccontextmanager
async def replaying(
    prepared: Prepared, study: Study[Any], store: Store, groups: Groups
) -> AsyncIterator[Replay]:
    plan, quiet = prepared.plan, Watcher()
    models = Models(plan, prepared.functions, quiet.status, None, offline=True)
    async with model_pool(plan.operation, models, Budget(), lambda *_, **__: None, Share()) as pool:
        yield Replay(
            InlineExecutor(prepared.scenario, plan, study.golds, pool, Unkept(), quiet, groups), store
        )
