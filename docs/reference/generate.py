"""Writes the pages that are made from the source: python docs/reference/generate.py"""

import ast
import functools
import inspect
import itertools
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

import beacof
from beacof._plan.lookup import find
from beacof._plan.plan import RunOptions
from scenarios import BUILT_IN
from sims.flags import DataFlags, RunningFlags, StudyFlags

NOTICE = "<!-- Made from the source by generate.py. Edit the docstrings, not this page. -->"
SHARED_SETTINGS = {
    "Settings of a debate": beacof.DebateSettings,
    "Settings of a population": beacof.PopulationSettings,
}


@functools.cache
def attribute_docs(cls: type) -> dict[str, str]:
    """Each attribute that the class's own body sets, with the text that stands under it."""
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(cls))).body
    docs = {}
    for node, after in itertools.pairwise([*definition.body, None]):
        match node, after:
            case ast.AnnAssign(target=ast.Name(name)) | ast.Assign(targets=[ast.Name(name)]), _:
                docs[name] = after.value.value if isinstance(after, ast.Expr) else ""
    return docs


def ours(cls: type) -> list[type]:
    return [base for base in cls.__mro__ if base.__module__.split(".")[0] in ("beacof", "scenarios", "sims")]


def doc_of(cls: type, name: str) -> str:
    return next(filter(None, (attribute_docs(base).get(name) for base in ours(cls))), "")


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [
        " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row) for row in (columns, *rows)
    ]
    return "\n".join(f"| {line} |" for line in (lines[0], " | ".join(["---"] * len(columns)), *lines[1:]))


def typed(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(typed, value))
    return "" if value in (None, "") else f"`{str(value).lower() if isinstance(value, bool) else value}`"


def settings(cls: type, names: Iterable[str], defaults: Mapping[str, Any]) -> str:
    fields = attrs.fields_dict(cls)
    rows = (
        [f"`{name}`", typed(defaults.get(name, fields[name].default)), doc_of(cls, name)] for name in names
    )
    return table(["setting", "default", "meaning"], rows)


def options() -> Iterator[str]:
    yield "# Options, settings and metrics"
    yield (
        "Give a setting with `--set KEY=VALUE`, in a `--config` file, or as a keyword in Python. "
        "A comma list makes one arm for each value, such as `beacof[forgetting=0.8]`, and several lists "
        "multiply. An arm that has no use for a swept setting runs once. Free text is never split."
    )
    flags = {name: cls for cls in (DataFlags, StudyFlags, RunningFlags) for name in attrs.fields_dict(cls)}
    yield "## Options"
    yield table(
        ["option", "meaning"], ([f"`--{n.replace('_', '-')}`", doc_of(c, n)] for n, c in flags.items())
    )
    yield "## Settings of any run"
    yield settings(RunOptions, (name for name in attrs.fields_dict(RunOptions) if name not in flags), {})
    for title, cls in SHARED_SETTINGS.items():
        yield f"## {title}"
        yield settings(cls, attrs.fields_dict(cls), {})
    for name in BUILT_IN:
        scenario = find(name, BUILT_IN)[0]
        yield f"## {name}"
        yield inspect.getdoc(scenario).partition("\n\n")[0]
        shared = next((cls for cls in SHARED_SETTINGS.values() if issubclass(scenario.Settings, cls)), None)
        usual = {field.name: field.default for field in attrs.fields(shared)} if shared else {}
        own = [
            field.name
            for field in attrs.fields(scenario.Settings)
            if usual.get(field.name, ...) != scenario.defaults.get(field.name, field.default)
        ]
        if own:
            yield settings(scenario.Settings, own, scenario.defaults)
        if described := scenario.metric_descriptions:
            yield table(["metric", "meaning"], ([f"`{key}`", text] for key, text in described.items()))


def signature(name: str, function: Callable[..., Any]) -> str:
    shown = [
        one.replace(annotation=one.empty, default=one.default if _is_plain(one.default) else _Dots())
        for one in inspect.signature(function).parameters.values()
        if one.name not in ("self", "cls")
    ]
    waits = inspect.iscoroutinefunction(function) or "Awaitable" in str(
        inspect.signature(function).return_annotation
    )
    return f"`{'await ' * waits}{name}{inspect.Signature(shown)}`"


class _Dots:
    def __repr__(self) -> str:
        return "…"


def _is_plain(value: object) -> bool:
    return value is inspect.Parameter.empty or (
        isinstance(value, str | float | int | tuple | None) and len(repr(value)) < 20
    )


def members(cls: type) -> Iterator[list[str]]:
    """Those of a base class that is public too stand under that class."""
    own = itertools.takewhile(lambda base: base is cls or base.__name__ not in beacof.__all__, ours(cls))
    found: dict[str, list[str]] = {}
    for base in reversed([*own]):
        found |= {name: [f"`{name}`", doc_of(cls, name)] for name in attribute_docs(base)}
        for name, member in vars(base).items():
            if isinstance(member, property):
                found[name] = [f"`{name}`", inspect.getdoc(member) or ""]
            elif inspect.isfunction(member) or isinstance(member, classmethod):
                found[name] = [signature(name, getattr(cls, name)), inspect.getdoc(getattr(cls, name)) or ""]
    return (row for name, row in found.items() if name[0] != "_" and not re.match(r"Internal\b", row[1]))


def api() -> Iterator[str]:
    yield "# The Python API"
    yield "These are the names in `beacof.__all__`. Anything that starts with an underscore may change."
    for name in sorted(beacof.__all__, key=lambda name: (name[0].isupper(), name)):
        value = getattr(beacof, name)
        yield f"## {name}"
        if not inspect.isclass(value):
            yield signature(name, value)
        yield inspect.cleandoc(value.__doc__ or "")
        if value in SHARED_SETTINGS.values():
            yield "Its fields are in [the list of settings](options.md)."
        elif inspect.isclass(value):
            if bases := [base.__name__ for base in ours(value)[1:] if base.__name__ in beacof.__all__]:
                yield f"It has the members of [{bases[0]}](#{bases[0].lower()}) too."
            rows = [*members(value)]
            if plain := [name for name, doc in rows if not doc and name != "`kind`"]:
                yield f"Members: {', '.join(plain)}{', and these:' if any(doc for _, doc in rows) else '.'}"
            if explained := [row for row in rows if row[1]]:
                yield table(["member", "meaning"], explained)


def pages() -> dict[Path, str]:
    return {
        Path(__file__).with_name(f"{page.__name__}.md"): "\n\n".join([NOTICE, *filter(None, page())]) + "\n"
        for page in (options, api)
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
