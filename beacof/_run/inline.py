"""Playing episodes in this process."""

import contextlib
import functools
import gc
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import attrs

from beacof._blame import Mistakes
from beacof._calls.asker import Asker
from beacof._calls.budget import Budget
from beacof._calls.parts import Parts, StoredParts
from beacof._calls.pool import ModelPool, Share
from beacof._calls.recorder import CallRecorder, CallStore
from beacof._calls.sharing import Groups, SharedReplies, group_of
from beacof._errors import ModelError
from beacof._evidence.losses import Losses
from beacof._json import to_plain
from beacof._models.human import HUMAN
from beacof._models.retry import RetryPolicy
from beacof._plan.models import Models
from beacof._plan.plan import Design, Plan, RunOptions
from beacof._run.scheduler import Attempt, Played
from beacof._scenario.attachments import Attachments
from beacof._scenario.case import view_of
from beacof._scenario.episode import Episode, Runtime
from beacof._scenario.golds import GoldTally
from beacof._scenario.projection import with_events
from beacof._scenario.records import Record
from beacof._scenario.scenario import Scenario
from beacof._scenario.watcher import Watcher
from beacof._seeds import derive
from beacof._tasks import WeightedLimit, awaited

_OBJECTS = 50_000
_MOST_AGENTS = 20_000  # of populations in play: one large one fills the servers, and each takes memory


@contextlib.contextmanager
def collecting_rarely() -> Iterator[None]:
    """Calls that wait their turn hold many objects and make few cycles, so scanning them often is waste."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < _OBJECTS:  # switched off, or raised by the user or by another run
        yield
        return
    gc.set_threshold(_OBJECTS, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def model_pool(
    options: RunOptions,
    models: Models,
    budget: Budget,
    log: Callable[..., Any],
    share: Share,
    awaits_restarts: bool = True,
) -> ModelPool:
    policy = RetryPolicy(
        timeout=options.timeout,
        attempts=options.attempts,
        backoff=options.backoff,
        awaits_restarts=awaits_restarts,
    )
    capped = options.max_cost is not None
    pool = ModelPool(model=models.get, budget=budget, cost_capped=capped, policy=policy, log=log, share=share)
    for name in models.names():
        pool.wrap(name)
    return pool


def meta_and_judge(design: Design, swept: Mapping[str, Sequence[str]]) -> tuple[str, str]:
    """An arm's models for those two. A person is neither unless named so."""
    usual = next((name for name in swept.get("model", design.model) if name != HUMAN), "local")
    (meta,) = swept.get("meta_model", [design.meta_model or usual])
    (judge,) = swept.get("judge_model", [design.judge_model or usual])
    return meta, judge


@attrs.frozen
class InlineExecutor:
    _scenario: Scenario[Any]
    _plan: Plan
    _golds: GoldTally
    _pool: ModelPool
    _calls: CallStore
    _watcher: Watcher
    _groups: Groups
    _stored_parts: StoredParts | None = None
    _agents: WeightedLimit = attrs.field(factory=lambda: WeightedLimit(_MOST_AGENTS), init=False)
    _losses: Losses = attrs.field(factory=Losses, init=False)
    _mistakes: Mistakes = attrs.field(factory=Mistakes, init=False)

    def capacity(self) -> int:
        return self._pool.episodes_at_once()

    async def play(self, attempt: Attempt) -> Played:
        return (await self._played(attempt, offline=False))[0]

    async def replay(self, attempt: Attempt) -> tuple[Played, CallRecorder]:
        """With no call. The recorder knows which it would have made next."""
        return await self._played(attempt, offline=True)

    async def _played(self, attempt: Attempt, offline: bool) -> tuple[Played, CallRecorder]:
        key, replies, keep_prompts = attempt.job.key, dict(attempt.replies), self._plan.operation.keep_prompts
        with self._groups.joined(group_of(key)) as shared:
            recorder = CallRecorder(self._pool, key, replies, self._calls, keep_prompts, shared, offline)
            episode = self._episode(attempt, recorder, shared)
            try:
                outcome = await awaited(self._scenario.play(episode))
                if not isinstance(outcome, Mapping):
                    raise TypeError(f"play() must return a dictionary, not {outcome!r:.60}")
                record = _record(episode, status="done", outcome=to_plain(outcome))
            except Exception as error:
                cause = self._mistakes.explain(error, episode.case.id)
                reason = (isinstance(error, ModelError) and error.general) or type(error).__name__
                return Played(_record(episode, status="failed", error=cause), reason), recorder
            finally:
                self._pool.ended(key)
        self._mistakes.forget()
        recorder.finish()
        return Played(record), recorder

    def _episode(self, attempt: Attempt, recorder: CallRecorder, shared: SharedReplies) -> Episode[Any]:
        job, design = attempt.job, self._plan.design
        case, (position, arm, repeat) = job.case, job.key
        models = tuple(job.models.get("model", design.model))
        meta_model, judge_model = meta_and_judge(design, job.models)
        asker = Asker(
            recorder=recorder,
            seed=derive(design.seed, case.id, repeat),
            default_model=next((name for name in models if name != HUMAN), HUMAN),
            failures=attempt.failures,
            affinity=position + derive(arm, repeat),  # neighbouring cases alternate
            truth=case.gold,
            seats={"meta": meta_model, "judge": judge_model},
        )
        usual_gold = functools.partial(self._golds.without, case.gold)
        parts = Parts(asker, job.key, self._groups, self._stored_parts, shared.known)
        return Episode(
            case=view_of(case),
            arm=arm,
            repeat=repeat,
            settings=job.settings,
            setup=job.setup,
            models=models,
            meta_model=meta_model,
            judge_model=judge_model,
            runtime=Runtime(
                asker,
                self._watcher,
                usual_gold,
                job.inherited,
                parts,
                Attachments(self._plan.attached),
                self._agents,
                self._losses,
            ),
        )


def _record(episode: Episode[Any], **ending: Any) -> Record:
    recorder = episode.runtime.asker.recorder
    record = Record(
        case=episode.case.id,
        arm=episode.arm,
        repeat=episode.repeat,
        setup=to_plain(episode.setup),
        usage=recorder.usage,
        notes=tuple(sorted(recorder.notes)),
        missing=dict(sorted(recorder.missing.items())),
        **ending,
    )
    return with_events(record, episode.runtime.log)
