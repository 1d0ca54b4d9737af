"""Putting the page together and writing it."""

import base64
import hashlib
import tempfile
from collections.abc import Container, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

import attrs
import jinja2

from beacof import BeacofError, Estimate, InputError, LineChart, load
from beacof._analysis.summary import ArmResult, Summary
from beacof._plan.plan import model_settings
from beacof._store.store import FILE, Store
from sims.findings import findings_of
from sims.report import wording
from sims.report.episodes import pack

_HERE = Path(__file__).parent
# Joined into one module, so a file may use the names of those before it.
_SCRIPTS = ("dom", "charts", "findings", "beliefs", "turn", "episode", "list", "main")
_JINJA = jinja2.Environment(
    loader=jinja2.FileSystemLoader([_HERE / "templates", _HERE / "styles"]),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_JINJA.policies["json.dumps_kwargs"] = {"sort_keys": False, "ensure_ascii": False}
_JINJA.filters.update({one.__name__: one for one in (*wording.FILTERS, attrs.asdict)})


def write_report(folder: Path) -> Path:
    """Write `report.html` into a run's folder, whole or not at all. The run may be in progress."""
    # plotly is slow to import, and so is only located.
    if not (plotly := find_spec("plotly")) or not plotly.origin:
        raise BeacofError("The report's charts need plotly. Install it: pip install plotly")
    library = _inlined(Path(plotly.origin).parent / "package_data" / "plotly.min.js")
    script = _inlined(*(_HERE / "scripts" / f"{name}.js" for name in _SCRIPTS))
    folder = Path(folder)
    try:
        page = _render(folder, _policy(library, script))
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


def _render(folder: Path, policy: str) -> str:
    run = load(folder)
    summary, findings = Summary.read(run.summary), findings_of(run)
    with Store.open(folder) as store:
        about, plan, episodes = store.get("about"), store.get("plan"), pack(store)
    scored = [arm for arm in summary.results if arm.metrics and not findings.replaces_scores]
    metrics = list(dict.fromkeys(name for arm in scored for name in arm.metrics))
    pages = {name: views for name, views in findings.pages.items() if views}
    if "episode" in pages:  # that address is taken
        pages["finding_episode"] = pages.pop("episode")
    shown = {"remarks", *findings.pages}
    settings = plan["design"] | plan["settings"] | model_settings(plan["models"])
    return _JINJA.get_template("report.html").render(
        summary=summary,
        about=about,
        plan=plan,
        settings={key: value for key, value in settings.items() if value not in (None, [None], [], {})},
        scored=scored,
        metrics=metrics,
        score_charts=list(_score_charts(scored, metrics, about["ranges"])),
        remarks=findings.remarks,
        overview=[*pages.pop("tables", ()), *pages.pop("overview", ())],
        pages=pages,
        other={k: v for k, v in findings.plain.items() if k not in shown and v not in (None, [], {})},
        episodes=episodes,
        policy=policy,
    )


def _score_charts(
    arms: Sequence[ArmResult], metrics: Sequence[str], ranged: Container[str]
) -> Iterator[LineChart]:
    """Each metric, arm by arm; or a single arm's rates side by side."""

    def is_rate(metric: str, estimate: Estimate) -> bool:
        low, high = estimate.ci95 or (estimate.mean, estimate.mean)
        return metric not in ranged and 0 <= low <= estimate.mean <= high <= 1

    if len(arms) == 1 and (rates := {m: e for m, e in arms[0].metrics.items() if e.ci95 and is_rate(m, e)}):
        yield LineChart(f"Rates: {arms[0].arm}", {"": rates}, bounds=(0, 1))
    for metric in metrics:
        if len(own := {arm.arm: arm.metrics[metric] for arm in arms if metric in arm.metrics}) > 1:
            rate = all(is_rate(metric, estimate) for estimate in own.values())
            yield LineChart(metric, {"": own}, bounds=(0, 1) if rate else None)
