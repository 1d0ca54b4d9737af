"""Putting the page together and writing it."""

import functools
import secrets
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from beacof import BeacofError, Estimate, InputError, LineChart, load
from beacof._analysis.summary import ArmResult, Summary
from beacof._plan.plan import model_settings
from beacof._store.store import FILE, Store
from sims.findings import findings_of
from sims.report import assets, wording
from sims.report.episodes import pack

if TYPE_CHECKING:
    import jinja2


def write_report(folder: Path) -> Path:
    """Write `report.html` into a run's folder, whole or not at all. The run may be in progress."""
    folder, library, script = Path(folder), assets.plotly(), assets.script()
    try:
        page = _render(folder, assets.policy(library, script))
    except BeacofError:
        raise
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{folder / FILE} is damaged, or is not as beacof writes it: {error!r}.") from error
    # The scripts come last, so that the overview shows before they are parsed.
    scripts = (b"<script>", library, b'</script>\n<script type="module">', script, b"</script>\n")
    return _replace(folder / "report.html", (page.encode(), *scripts))


def _render(folder: Path, policy: str) -> str:
    run = load(folder)
    summary, findings = Summary.read(run.summary), findings_of(run)
    with Store.open(folder) as store:
        about, plan, episodes = store.get("about"), store.get("plan"), pack(store)
    scored = [arm for arm in summary.results if arm.metrics and not findings.replace_scores]
    metrics = list(dict.fromkeys(name for arm in scored for name in arm.metrics))
    pages = {name: views for name, views in findings.pages.items() if views}
    if "episode" in pages:  # that address is taken
        pages["finding_episode"] = pages.pop("episode")
    shown = {"remarks", *findings.pages}
    return _template().render(
        summary=summary,
        about=about,
        plan=plan,
        settings=_settings(plan),
        scored=scored,
        metrics=metrics,
        score_charts=list(_score_charts(scored, metrics, about["ranges"])),
        remarks=findings.remarks,
        overview=[*pages.pop("tables", ()), *pages.pop("overview", ())],
        pages=pages,
        other={k: v for k, v in findings.plain.items() if k not in shown and v not in (None, [], {})},
        episodes=episodes,
        policy=policy,
        styles=assets.styles(),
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


def _settings(plan: Mapping[str, Any]) -> dict[str, Any]:
    given = plan["design"] | plan["settings"] | model_settings(plan["models"])
    return {key: value for key, value in given.items() if value not in (None, [None], [], {})}


@functools.cache
def _template() -> "jinja2.Template":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"sort_keys": False, "ensure_ascii": False}
    environment.filters.update({one.__name__: one for one in (*wording.FILTERS, attrs.asdict)})
    return environment.get_template("report.html")


def _replace(path: Path, parts: Iterable[bytes]) -> Path:
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("wb") as file:
            file.writelines(parts)
        return draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
