"""A run's settings: what is studied, which never changes, and how it is carried out, which may."""

import itertools
import shlex
from collections.abc import Callable, Container, KeysView, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

import attrs
from attrs.validators import ge, gt, le, optional

from beacof._data.questions.reading import Reading
from beacof._json import OPTIONAL, to_plain
from beacof._models.room import SPARE
from beacof._models.routes import SERVED
from beacof._models.spec import LOCAL, OPERATIONAL, ModelSpec
from beacof._plan.branch import Branch
from beacof._plan.functions import Functions
from beacof._plan.values import build

SWEPT = ("model", "meta_model", "judge_model")
_NO_PART_OF_A_REPLY = (*OPERATIONAL, "price", "family", "size", "temperature")


class Arm(NamedTuple):
    settings: Any
    values: dict[str, Any]
    """Its settings as they are stored, and the models that are swept."""

    @property
    def models(self) -> dict[str, list[str]]:
        return {key: self.values[key] for key in SWEPT if key in self.values}


@attrs.frozen(kw_only=True)
class Design:
    """The settings that every scenario has, and that shape results."""

    data: str | None = None
    limit: int | None = attrs.field(default=None, validator=optional(gt(0)))
    repeats: int = attrs.field(default=1, validator=[gt(0), le(10_000)])
    seed: int = 0
    model: tuple[str, ...] = attrs.field(default=("local",), validator=attrs.validators.min_len(1))
    meta_model: str | None = None
    judge_model: str | None = None
    field: tuple[str, ...] = attrs.field(default=(), metadata=OPTIONAL)
    answer_base: Literal["0", "1", "text"] | None = attrs.field(default=None, metadata=OPTIONAL)
    labels: tuple[str, ...] = attrs.field(default=(), metadata=OPTIONAL)

    def reading(self) -> Reading:
        return Reading.of(self.field, self.answer_base, self.labels, self.seed)

    def data_flags(self) -> list[str]:
        given = {"--field": self.field, "--answer-base": [self.answer_base], "--labels": self.labels}
        return [word for flag, values in given.items() for value in values if value for word in (flag, value)]


@attrs.frozen(kw_only=True)
class RunOptions:
    """The settings that may change when a run is resumed."""

    api_base: tuple[str, ...] = ()
    concurrency: int = attrs.field(default=16, validator=[gt(0), le(10_000)])
    max_calls: int | None = attrs.field(default=None, validator=optional(ge(0)))
    max_cost: float | None = attrs.field(default=None, validator=optional(ge(0)))
    requests_per_minute: float | None = attrs.field(default=None, validator=optional(gt(0)))
    """For each model."""
    tokens_per_minute: float | None = attrs.field(default=None, validator=optional(gt(0)))
    """For each model."""
    timeout: float = attrs.field(default=300.0, validator=gt(0))
    """The seconds to wait for one reply."""
    attempts: int = attrs.field(default=16, validator=gt(0))
    """How often a request is tried, if it fails in a way that may pass."""
    backoff: float = attrs.field(default=0.25, validator=ge(0))
    """The seconds before the second attempt. The wait then doubles, up to 30 s."""
    executor: Literal["inline", "ray"] = "inline"
    ray_address: str | None = None
    workers: int | None = attrs.field(default=None, validator=optional(gt(0)))
    keep_prompts: bool = True
    """Whether prompts are stored. `resume` does not need them."""
    report: bool = True
    """Whether report.html is written."""
    report_prompts: bool = True
    """Whether it holds the prompts and replies."""
    reuse: tuple[str, ...] = attrs.field(default=(), metadata=OPTIONAL)
    trust_evaluator: bool = attrs.field(default=False, metadata=OPTIONAL)


@attrs.frozen(kw_only=True)
class Plan:
    scenario: str
    source: str | None
    """What finds the scenario again: its name or its file. None for an object made in Python."""
    design: Design
    settings: dict[str, list[Any]]
    """Every setting of the scenario, with the values it takes."""
    models: dict[str, ModelSpec]
    operation: RunOptions
    demo: bool = False
    functions: list[str] | None = None
    """The user's own functions that the settings name, as in `protocol society`. None if unknown."""
    local: str = LOCAL
    """What the name `local` stands for."""
    answers: str | None = attrs.field(default=None, metadata=OPTIONAL)
    """The file of recorded answers. Like the data, it is compared by content."""
    first_limits: dict[str, int | None] = attrs.field(factory=dict, metadata=OPTIONAL)
    """Each `max_tokens` that has been raised, as it was at first. Replies are still stored under that."""
    sweeps: dict[str, list[list[str]]] = attrs.field(factory=dict, metadata=OPTIONAL)
    """For those of `SWEPT` that differ by arm, each value. The design has the first."""
    attached: dict[str, Any] = attrs.field(factory=dict, metadata=OPTIONAL)
    """The data that settings brought, by `KEY=VALUE`. It is compared by content."""
    arm_setting: str = attrs.field(default="", metadata=OPTIONAL)
    """The setting that names the arms, where that is not `protocol`."""
    sets_temperature: bool = attrs.field(default=False, metadata=OPTIONAL)
    """Whether the user gave that setting, so that it may not be dropped for a model that refuses it."""
    branch: Branch | None = attrs.field(default=None, metadata=OPTIONAL)

    def values(self) -> dict[str, Any]:
        swept = {f"swept {key}": [name for arm in arms for name in arm] for key, arms in self.sweeps.items()}
        return {**to_plain(self.design), **self.settings, **swept}

    def model_names(self) -> KeysView[str]:
        design, swept = self.design, (name for arms in self.sweeps.values() for arm in arms for name in arm)
        return dict.fromkeys(
            filter(None, (*design.model, design.meta_model, design.judge_model, *swept))
        ).keys()

    def identity(self, model: str) -> dict[str, Any]:
        """All that shapes a model's reply, besides its name and the request."""
        table = attrs.asdict(self.spec(model), filter=lambda field, _: field.name not in _NO_PART_OF_A_REPLY)
        own = f"model {model}" in (self.functions or ())
        return table | {"what its name stands for": own or (model == "local" and self.local)}

    def spec(self, model: str) -> ModelSpec:
        """A model's own settings, with the run's filling the gaps."""
        own, run = self.models.get(model, ModelSpec()), self.operation
        embedded = model.partition("/")[0] == "local" and f"model {model}" not in (self.functions or ())
        return attrs.evolve(
            own,
            api_base=own.api_base or (run.api_base if model.startswith(SERVED) else ()),
            small=embedded and not own.thinking if own.small is None else own.small,
            concurrency=own.concurrency or run.concurrency,
            requests_per_minute=own.requests_per_minute or run.requests_per_minute,
            tokens_per_minute=own.tokens_per_minute or run.tokens_per_minute,
        )

    def arms(
        self, settings_class: type, ignored: Callable[[Any], Container[str]], functions: Functions
    ) -> dict[str, Arm]:
        """Each arm, by its name. Those that differ only in settings that are `ignored` are one."""
        arms: dict[str, Arm] = {}
        for combination in itertools.product(*(axes := self.sweeps | self.settings).values()):
            values = dict(zip(axes, combination, strict=True))
            settings: Any = build(
                settings_class, {key: functions.get(key, values[key]) for key in self.settings}
            )
            arms.setdefault(self.arm_name(values, ignored(settings)), Arm(settings, values))
        return arms

    def arm_name(self, values: Mapping[str, Any], ignored: Container[str]) -> str:
        """Its protocol, and whatever is swept."""
        naming = self.arm_setting or "protocol"
        swept = [key for key, own in self.settings.items() if len(own) > 1 and key != naming]
        parts = [f"{key}={'+'.join(values[key])}" for key in self.sweeps if key not in ignored]
        label = ",".join([*parts, *(f"{key}={_typed(values[key])}" for key in swept if key not in ignored)])
        name = values.get(naming)
        return f"{name}[{label}]" if name and label else name or label or "default"

    def differences(self, other: "Plan") -> list[str]:
        """How `other` would give different results. The data is compared elsewhere, by content."""
        mine, theirs = _essentials(self), _essentials(other)
        if changed := [name for name, own in self.attached.items() if other.attached.get(name, own) != own]:
            return [f"the content of {name} has changed" for name in changed]
        for name in self.raised_by(other):
            mine[f"max_tokens of {name}"] = theirs[f"max_tokens of {name}"]
        if None not in (self.functions, other.functions) and mine == theirs:
            before, now = set(self.functions or ()), set(other.functions or ())
            return [
                f"the {one} was a function of your own, which must be passed again"
                for one in sorted(before - now)
            ] + [f"the {one} was not a function of your own" for one in sorted(now - before)]
        keys = [key for key in {**mine, **theirs} if mine.get(key) != theirs.get(key)]
        keys = ["scenario"] if "scenario" in keys else keys
        return [f"{key} was {_typed(mine.get(key))}, now {_typed(theirs.get(key))}" for key in keys]

    def raised_by(self, other: "Plan") -> dict[str, int | None]:
        """The `max_tokens` of each model to which `other` gives more."""
        limits = {name: self.spec(name).max_tokens for name in other.models}
        return {
            name: limit
            for name, limit in limits.items()
            if (other.models[name].max_tokens or 0) > (limit or SPARE)
        }

    def command(self, settings_class: type, preset: Container[str]) -> str:
        """The command line that runs this plan afresh, apart from what `[models]` tables say.

        Keys that the scenario has `preset` are always written, since their usual value is not its default.
        """
        if at := self.branch:
            given = {
                name: getattr(at, name) for name in ("arm", "repeat", "round", "speaker", "speech", "text")
            }
            given |= {"repeats": self.design.repeats, **({"answer": at.answer} if at.answer else {})}
            flags = (f"--{name}={value}" for name, value in given.items())
            return shlex.join(["python", "-m", "sims", "branch", Path(at.run).name, at.case, *flags])
        words = ["python", "-m", "sims", self.source or self.scenario]
        given = to_plain(self.design) | {"answers": self.answers, "api_base": list(self.operation.api_base)}
        for key, value in given.items():
            if key in self.sweeps:
                words += ["--sweep", f"{key}={_swept(self.sweeps[key])}"]
                continue
            for one in value if isinstance(value, list) else [value]:
                if one is not None and (key in preset or (key, one) != ("repeats", 1)):
                    words += [f"--{key.replace('_', '-')}", str(one)]
        for key, values in self.settings.items():
            if key in ("protocol", "policy", "rounds"):
                words += [f"--{key}", _typed(values)]
            elif key in preset or values != [attrs.fields_dict(settings_class)[key].default]:
                words += ["--set", f"{key}={_typed(values)}"]
        return shlex.join(words)


def _essentials(plan: Plan) -> dict[str, Any]:
    swept = {f"swept {key}": _swept(arms) for key, arms in plan.sweeps.items()}
    tables = model_settings(to_plain(plan.models))
    branch = {f"the branch's {name}": value for name, value in (to_plain(plan.branch) or {}).items()}
    return {"scenario": plan.scenario, **plan.values(), **swept, "data": None, **tables, **branch}


def _swept(arms: list[list[str]]) -> str:
    return ",".join(map("+".join, arms))


def model_settings(tables: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """What the models' tables set that shapes results."""
    usual = to_plain(ModelSpec())
    return {
        f"{key} of {name}": value
        for name, table in tables.items()
        for key, value in table.items()
        if key not in OPERATIONAL and value != usual.get(key)
    }


def _typed(value: Any) -> str:
    """A value as it would be typed."""
    if isinstance(value, list):
        return ",".join(map(_typed, value))
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
