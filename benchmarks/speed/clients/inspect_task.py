"""The debate as an Inspect task, which writes its usual log."""

import os
from pathlib import Path
from typing import Any

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, ResponseSchema, get_model
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import json_schema

from benchmarks.speed.clients import script
from benchmarks.speed.clients.forms import FORMS

_CONFIGS = {
    role: GenerateConfig(response_schema=ResponseSchema(name=role, json_schema=json_schema(form)))
    for role, form in FORMS.items()
}


async def _ask(role: str, prompt: str) -> Any:
    if role not in FORMS:
        return (await get_model().generate(prompt)).completion
    output = await get_model().generate(prompt, config=_CONFIGS[role])
    return FORMS[role].model_validate_json(output.completion)


@solver
def court() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        state.output.completion = (await script.debate(state.input_text, _ask)).model_dump_json()
        return state

    return solve


def run(url: str, cases: Path, count: int, folder: Path) -> None:
    os.environ |= {"LOOPBACK_BASE_URL": url, "LOOPBACK_API_KEY": script.KEY}
    os.environ["XDG_DATA_HOME"] = str(folder.parent)  # for its trace files and sample buffers
    (log,) = inspect_ai.eval(
        inspect_ai.Task([Sample(case) for case in script.read_cases(cases, count)], solver=court()),
        model=f"openai-api/loopback/{script.MODEL}",
        max_connections=script.CONCURRENCY,
        log_dir=str(folder),
        display="none",
    )
    if log.status != "success":
        raise RuntimeError(f"The evaluation failed: {log.error}")
