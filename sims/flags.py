"""The options of the commands that call models."""

from pathlib import Path
from typing import Annotated, Any, Literal

import attrs
from cyclopts import Parameter

from beacof import InputError
from beacof._plan.values import key_of
from sims.output import Format


@Parameter(name="*", group="Data")
@attrs.frozen(kw_only=True)
class DataFlags:
    data: str | None = None
    """Your cases (JSON, JSON Lines, CSV, TSV, xlsx or Parquet), or the name of a fetched data set."""
    field: list[str] | None = None
    """ROLE=NAME names the question, passage, options, answer, distractors or id; repeatable."""
    answer_base: Literal["0", "1", "text"] | None = None
    """Whether answers count the options from 0 or from 1, or are their texts."""
    labels: list[str] | None = None
    """The classes, as A,B,C in the order of their numbers; or none, for open answers."""
    limit: int | None = None
    """Take the first N cases."""
    seed: int | None = None
    """By default 0."""


@Parameter(name="*", group="Study")
@attrs.frozen(kw_only=True)
class StudyFlags:
    answers: str | None = None
    """A table with `id` and a column for each model, which --model recorded/COLUMN answers from."""
    model: list[str] | None = None
    """local (default), synthetic, human, none, recorded/COLUMN, openai/NAME or a litellm name; one a seat."""
    meta_model: str | None = None
    """The Meta-Agent's model; by default the first --model."""
    judge_model: str | None = None
    """The judge's model; by default the first --model."""
    sweep: list[str] | None = None
    """model=A,B makes an arm of each model, and A+B seats two. Also meta_model, judge_model or a setting."""
    protocol: str | None = None
    """The arms, as A,B. `list` names them."""
    policy: str | None = None
    """best-response (default), quantal or llm."""
    rounds: str | None = None
    """The most rounds in a debate; by default 4."""
    repeats: int | None = None
    """How often each case is played; by default 1."""
    out: Path | None = None
    """The run's folder; by default a new one under runs/. An existing run is resumed, or grown."""


@Parameter(name="*", group="Running")
@attrs.frozen(kw_only=True)
class SettingFlags:
    set: list[str] | None = None
    """KEY=VALUE for any other setting; repeatable. A comma list makes one arm for each value."""
    config: Path | None = None
    """The same settings as TOML, with a table for each model."""


@Parameter(name="*", group="Running")
@attrs.frozen(kw_only=True)
class RunningFlags(SettingFlags):
    api_base: list[str] | None = None
    """The server for openai/, hosted_vllm/ and ollama_chat/ models. Repeat it for replicas."""
    concurrency: int | None = None
    """The most requests in flight on each server; by default 16."""
    max_calls: int | None = None
    """Stop, resumably, at this many calls in the whole run."""
    max_cost: float | None = None
    """Stop, resumably, before the whole run could cost more."""
    reuse: list[str] | None = None
    """Another run, whose replies are taken wherever the request is the same; repeatable."""
    pay_again: bool | None = None
    """Go on although the scenario's code was edited, and now makes other requests."""
    trust_evaluator: bool | None = None
    """Go on although a hosted Meta-Agent failed its trial, or without one."""
    executor: Literal["inline", "ray"] | None = None
    """Where episodes are played; by default in this process."""
    ray_address: str | None = None
    """An existing Ray cluster; by default a local one is started."""
    workers: int | None = None
    """How many Ray workers play episodes; by default one for each CPU, up to 8."""


Json = Annotated[bool, Parameter(group="Output", help="Print only JSON on stdout.")]
ScenarioFile = Annotated[str | None, Parameter(help="The scenario's .py file, if it is not installed.")]
TableFormat = Annotated[Format, Parameter(group="Output", help="How tables are printed.")]


def options_of(*groups: DataFlags | StudyFlags | SettingFlags | None) -> dict[str, Any]:
    """The flags that were given, with `--set` spread among them."""
    flags = (attrs.asdict(group).items() for group in groups if group)
    options = {key: value for items in flags for key, value in items if value is not None}
    if pairs := [pair.partition("=") for pair in options.pop("sweep", ())]:
        options["sweep"] = {key: values for key, equals, values in pairs if equals}
        if len(options["sweep"]) < len(pairs):
            raise InputError("--sweep takes KEY=A,B, once for each key, as in --sweep model=local,synthetic.")
    for pair in options.pop("set", ()):
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, as in --set forgetting=0.8, not '{pair:.80}'.")
        if key_of(key) in options:
            raise InputError(f"{key} is given twice. To sweep it, give one comma list: --set {key}=A,B.")
        options[key_of(key)] = value
    return options
