"""Trying a hosted Meta-Agent before a large run leans on it."""

from collections import Counter
from typing import Any

from beacof._calls.asker import Asker
from beacof._calls.keys import EpisodeKey
from beacof._calls.pool import Share
from beacof._calls.recorder import CallRecorder
from beacof._errors import StopRun
from beacof._evidence.meta import MetaAgent
from beacof._evidence.trial import SPEECHES, put_to
from beacof._plan.models import Models
from beacof._plan.plan import Plan
from beacof._run.inline import meta_and_judge, model_pool
from beacof._run.state import RunState
from beacof._scenario.scenario import Scenario
from beacof._scenario.study import Study

LARGE = 200
"""Evaluations, beside which the trial's six calls are little."""
_KEY = EpisodeKey(-1, "trial of the Meta-Agent", 0)


async def vet(
    scenario: Scenario[Any], study: Study[Any], plan: Plan, models: Models, state: RunState
) -> None:
    """Its replies are stored and counted like any others, so `resume` does not pay for them again."""
    evaluations = Counter[str]()
    for arm, settings in study.arms.items() if not plan.operation.trust_evaluator else ():
        meta, _ = meta_and_judge(plan.design, study.swept_models(arm))
        evaluations[meta] += (
            scenario.arm_profile(study, settings).json_evaluations * len(study.cases) * study.repeats
        )
    for name in (name for name, count in evaluations.items() if count >= LARGE):
        if (model := models.get(name)).spec.small or not model.routes[0][1].hosted:
            continue
        async with model_pool(plan.operation, models, state.budget, state.log, Share()) as pool:
            if await pool.self_hosted(name):
                continue
            recorder = CallRecorder(
                pool, _KEY, state.store.calls.replies(_KEY), state, plan.operation.keep_prompts
            )
            asker = Asker(recorder=recorder, seed=0, default_model=name, failures=0, affinity=0, truth=None)
            trial = await put_to(MetaAgent(asker, name, "json"))
        if not trial.passed:
            raise StopRun(
                f"{name} cannot tell invention from fact well enough to be the Meta-Agent: in a trial it "
                f"marked {trial.inventions_marked} of {SPEECHES} invented speeches, and passed "
                f"{trial.facts_passed} of {SPEECHES} faithful ones. Start a run with another --meta-model, "
                "or to go on all the same, resume with --trust-evaluator."
            )
