import base64
import json
import re
import shutil
import sqlite3
import zlib
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest

import beacof
from tests.support.browsing import browser, visit  # noqa: F401  (fixtures)


@pytest.fixture(scope="session")
def _court(tmp_path_factory: pytest.TempPathFactory) -> Path:
    options = {"model": "synthetic", "limit": 12, "rounds": 2, "protocol": "beacof,single"}
    return beacof.run("court_debate", out=tmp_path_factory.mktemp("court"), report=False, **options).path


@pytest.fixture
def court(_court: Path, tmp_path: Path) -> Path:
    """A finished run of twelve cases under two arms, with no report yet."""
    return shutil.copytree(_court, tmp_path / "run")


@pytest.fixture
def add_findings() -> Callable[..., None]:
    """Put keys into a stored summary, as a scenario's `summarise` would, or with None take them out.

    `format` backdates the run.
    """

    def add(run: Path, format: int | None = None, **findings: Any) -> None:
        merged = {**beacof.load(run).summary, **findings}
        summary = json.dumps(
            {key: value for key, value in merged.items() if findings.get(key, 1) is not None}
        )
        with closing(sqlite3.connect(run / "run.sqlite")) as db, db:
            db.execute("UPDATE meta SET value = ? WHERE key = 'summary'", (summary,))
            if format:
                db.execute(f"PRAGMA user_version = {format}")

    return add


@pytest.fixture
def unpack() -> Callable[[Path], tuple[list[Any], dict[int, Any]]]:
    """A report's list of episodes, and those that it holds in full by their row."""

    def read(report: Path) -> tuple[list[Any], dict[int, Any]]:
        (packed,) = re.findall(r'id="packed">([^<]*)<', report.read_text("utf-8"))
        first, *rest = map(json.loads, zlib.decompress(base64.b64decode(packed)).splitlines())
        return first["list"], {line["row"]: line for line in rest}

    return read
