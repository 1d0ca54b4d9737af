"""Putting the page together and writing it."""

import base64
import hashlib
import tempfile
from collections.abc import Container, Iterator, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import attrs
import jinja2

from beacof import BeacofError, Estimate, InputError, LineChart, load
from beacof._analysis.compare import too_few
from beacof._analysis.summary import ArmResult, Summary
from beacof._calls.usage import Usage
from beacof._json import from_plain
from beacof._plan.plan import model_settings
from beacof._store.store import FILE, Store
from sims.comparisons import level, p_value
from sims.overview import Overview
from sims.report import wording
from sims.report.episodes import pack

_HERE = Path(__file__).parent
# Joined into one module, so a file may use the names of those before it.
_SCRIPTS = (
    "dom",
    "address",
    "charts",
    "findings",
    "beliefs",
    "calls",
    "turn",
    "population",
    "episode",
    "search",
    "list",
    "main",
)
_JINJA = jinja2.Environment(
    loader=jinja2.FileSystemLoader([_HERE / "templates", _HERE / "styles"]),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_JINJA.policies["json.dumps_kwargs"] = {"sort_keys": False, "ensure_ascii": False}
_JINJA.filters.update({one.__name__: one for one in (*wording.FILTERS, level, p_value, attrs.asdict)})


def write_report(folder: Path, prompts: bool | None = None) -> Path:
    """Write `report.html` into a run's folder, whole or not at all. The run may be in progress."""
    # plotly is slow to import, and so is only located.
    if not (plotly := find_spec("plotly")) or not plotly.origin:
        raise BeacofError("The report's charts need plotly. Install it: pip install plotly")
    library = _inlined(Path(plotly.origin).parent / "package_data" / "plotly.min.js")
    script = _inlined(*(_HERE / "scripts" / f"{name}.js" for name in _SCRIPTS))
    folder = Path(folder)
    try:
        page = _render(folder, _policy(library, script), prompts)
    except BeacofError:
        raise
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{folder / FILE} is damaged, or is not as beacof writes it: {error!r}.") from error
    # The scripts come last, so that the overview shows before they are parsed.
    scripts = (b"<script>", library, b'</script>\n<script type="module">', script, b"</script>\n")
    with tempfile.TemporaryDirectory(dir=folder, prefix=".report") as scratch:
        with (draft := Path(scratch, "report.html")).open("wb") as file:
            file.writelines((page.encode(), *scripts))
        return draft.replace(folder / draft.name)


def _inlined(*scripts: Path) -> bytes:
    code = b"\n".join(path.read_bytes() for path in scripts)
    # A browser hashes a script after it has normalised the line ends.
    return code.replace(b"\r\n", b"\n").replace(b"</script", rb"<\/script")


def _policy(*scripts: bytes) -> str:
    """A Content-Security-Policy under which only these scripts run and no request leaves the page."""
    hashes = (f"'sha256-{base64.b64encode(hashlib.sha256(code).digest()).decode()}'" for code in scripts)
    return (
        f"default-src 'none'; script-src {' '.join(hashes)}; style-src 'unsafe-inline'; "
        "img-src data: blob:; base-uri 'none'; form-action 'none'"
    )


def _render(folder: Path, policy: str, prompts: bool | None) -> str:
    run = load(folder)
    overview = Overview.of(run)
    summary, findings, about = overview.summary, overview.findings, overview.about
    with Store.open(folder) as store:
        plan = store.get("plan")
        wanted = plan["operation"]["report_prompts"] if prompts is None else prompts
        episodes = pack(store, summary.scenario, wanted)
    scored = [arm for arm in summary.results if arm.metrics and not findings.replaces_scores]
    metrics = [*overview.metrics, *overview.equilibrium]
    pages = {name: views for name, views in findings.pages.items() if views}
    if "episode" in pages:  # that address is taken
        pages["finding_episode"] = pages.pop("episode")
    shown = {"remarks", *findings.pages, *["headline"] * bool(findings.headline)}
    swept = {key: list(map("+".join, arms)) for key, arms in plan.get("sweeps", {}).items()}
    settings = plan["design"] | swept | plan["settings"] | model_settings(plan["models"])
    return _JINJA.get_template("report.html").render(
        summary=summary,
        about=about,
        plan=plan,
        settings={key: value for key, value in settings.items() if value not in (None, [None], [], {})},
        scored=scored,
        metrics=metrics,
        score_charts=list(_score_charts(scored, metrics, about.ranges, about.unit)),
        comparisons=overview.comparisons,
        too_few=too_few(overview.comparisons, about.unit),
        unit=about.unit,
        saved=from_plain(run.summary["usage"].get("saved", {}), Usage),
        cache_saving=run.summary["usage"].get("cache_saving", 0),
        resume=_resume(summary, plan),
        descriptions=overview.descriptions,
        tables_first=bool(findings.headline),
        headline=overview.headline,
        remarks=overview.remarks,
        overview=[*pages.pop("tables", ()), *pages.pop("overview", ())],
        pages=pages,
        other={k: v for k, v in findings.plain.items() if k not in shown and v not in (None, [], {})},
        episodes=episodes,
        policy=policy,
    )


def _resume(summary: Summary, plan: Mapping[str, Any]) -> str:
    """The command that goes on. It raises a cap that stopped the run, to twice what it was."""
    caps = {key: plan["operation"][key] for key in ("max_calls", "max_cost")}
    reached = (
        key for key, cap in caps.items() if cap is not None and f"--{_flag(key)}" in (summary.stopped or "")
    )
    least = {"max_calls": 100, "max_cost": 0.01}
    raised = {key: max(2 * caps[key], least[key]) for key in reached}
    if plan["source"]:
        return "python -m sims resume RUN" + "".join(f" --{_flag(key)} {cap}" for key, cap in raised.items())
    return f"beacof.resume(RUN, scenario=...{''.join(f', {key}={cap}' for key, cap in raised.items())})"


def _flag(key: str) -> str:
    return key.replace("_", "-")


def _score_charts(
    arms: Sequence[ArmResult], metrics: Sequence[str], ranged: Container[str], unit: str
) -> Iterator[LineChart]:
    """Each metric, arm by arm; or a single arm's rates side by side."""

    def is_rate(metric: str, estimate: Estimate) -> bool:
        low, high = estimate.ci95 or (estimate.mean, estimate.mean)
        return metric not in ranged and 0 <= low <= estimate.mean <= high <= 1

    if len(arms) == 1 and (rates := {m: e for m, e in arms[0].metrics.items() if e.ci95 and is_rate(m, e)}):
        yield LineChart(
            f"Rates: {arms[0].arm}", {"": rates}, x="metric", y=f"mean over {unit}s", bounds=(0, 1)
        )
    for metric in metrics:
        if len(own := {arm.arm: arm.metrics[metric] for arm in arms if metric in arm.metrics}) > 1:
            rate = all(is_rate(metric, estimate) for estimate in own.values())
            yield LineChart(metric, {"": own}, x="arm", y=metric, bounds=(0, 1) if rate else None)
