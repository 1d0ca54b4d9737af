"""`--dry-run`: what a run would use, from a rehearsal in which a stand-in answers for every model."""

from collections.abc import Mapping
from typing import Any

import attrs

from beacof._errors import InputError
from beacof._plan.options import Prepared
from beacof._run.runner import Runner
from beacof._scenario.watcher import Watcher

_ENOUGH_CALLS = 4000


async def estimate(prepared: Prepared) -> dict[str, Any]:
    """Calls, tokens and cost for the whole run, scaled up from evenly spaced cases."""
    plan = prepared.plan
    cases = prepared.cases[: plan.design.limit]
    Runner(prepared, Watcher(), rehearsal=True)  # the checks of a real run

    async def rehearse(count: int) -> dict[str, Any]:
        chosen = dict.fromkeys(index * len(cases) // count for index in range(count))
        ordered = [cases[n] for n in chosen] + [c for n, c in enumerate(prepared.cases) if n not in chosen]
        unpaced: dict[str, Any] = {"requests_per_minute": None, "tokens_per_minute": None}
        uncapped = attrs.evolve(plan.operation, max_calls=None, max_cost=None, reuse=(), **unpaced)
        trial = attrs.evolve(
            plan,
            design=attrs.evolve(plan.design, limit=count, repeats=1),
            operation=attrs.evolve(uncapped, executor="inline", ray_address=None, keep_prompts=False),
            models={name: attrs.evolve(spec, **unpaced) for name, spec in plan.models.items()},
        )
        runner = Runner(attrs.evolve(prepared, plan=trial, cases=ordered), Watcher(), rehearsal=True)
        summary, _ = await runner.run_in_memory()
        if summary["status"] != "complete":
            raise InputError(summary["stopped"] or summary["errors"][0]["error"])
        return summary

    count = min(2, len(cases))
    summary = await rehearse(count)
    if (more := min(len(cases), count * _ENOUGH_CALLS // max(_asked(summary["usage"]), 10))) > count:
        count, summary = more, await rehearse(more)
    scale, usage = plan.design.repeats * len(cases) / count, summary["usage"]
    return {
        "scenario": plan.scenario,
        "dry_run": True,
        "episodes": {"total": round(summary["episodes"]["total"] * scale)},
        "usage": _scaled(usage, scale),
        "rehearsed_cases": count,
    }


def _scaled(usage: Mapping[str, Any], scale: float) -> dict[str, Any]:
    counts = {key: round(usage[key] * scale) for key in ("calls", "prompt_tokens", "completion_tokens")}
    saved: dict[str, Any] = {"saved": _scaled(usage["saved"], scale)} if "saved" in usage else {}
    saved |= {"cache_saving": usage["cache_saving"] * scale} if "cache_saving" in usage else {}
    return counts | saved | {"cost": None if usage["cost"] is None else usage["cost"] * scale}


def _asked(usage: Mapping[str, Any]) -> int:
    return int(usage["calls"] + usage.get("saved", {}).get("calls", 0))
