"""Putting the page together and writing it."""

import functools
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from beacof import BeacofError, InputError, load
from beacof._plan.plan import model_settings
from beacof._store.store import FILE, Store
from sims.report import assets, wording
from sims.report.episodes import pack
from sims.report.findings import sort_findings

if TYPE_CHECKING:
    import jinja2

TABLE_ROWS = 500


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
    summary = load(folder).summary
    with Store.open(folder) as store:
        about, plan, episodes = store.get("about"), store.get("plan"), pack(store)
    findings = sort_findings(summary)
    # An influence run's arms are its pairs, which its own tables and view show better.
    scored = [] if findings.influence else [arm for arm in summary["results"] if arm["metrics"]]
    charted = {"results": scored, "ranges": about["ranges"], **findings.influence, **findings.safety}
    return _template().render(
        summary=summary,
        about=about,
        plan=plan,
        settings=_settings(plan),
        scored=scored,
        metrics=list(dict.fromkeys(name for arm in scored for name in arm["metrics"])),
        findings=findings,
        episodes=episodes,
        charted=charted,
        table_rows=TABLE_ROWS,
        policy=policy,
        styles=assets.styles(),
    )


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
    environment.filters.update({one.__name__: one for one in wording.FILTERS})
    return environment.get_template("report.html")


def _replace(path: Path, parts: Iterable[bytes]) -> Path:
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("wb") as file:
            file.writelines(parts)
        return draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
