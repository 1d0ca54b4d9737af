"""The papers' data sets: pinned to a commit, checked, and cached whole or not at all."""

import hashlib
import os
import tempfile
from pathlib import Path

import attrs

from beacof._cache import cache_folder
from beacof._errors import StopRun, unknown

_BEACOF = "WUT-IDEA/BEACOF/2d5787e4272a977d9b1d36c79b08413ea0d08706/data"
_INFLUENCE = "fridanl/InfluenceDynamicsMAS/f85ac485b8cb5f6b0b938bbce1459f0c13ca9d1d/data"


@attrs.frozen
class DataSet:
    path: str
    sha256: str | None
    credit: str


DATA_SETS = {
    "court": DataSet(
        f"{_BEACOF}/criminal_cases.json",
        "a8cae968fb54ec68368c8629fb26a0e84a47042fe38af5bd7023ea0716380d2b",
        "Fang et al. 2026, from AgentsCourt (He et al. 2024) and China Judgements Online. This file names "
        "real defendants, and so will your runs and their reports: take care where you send them.",
    ),
    "medqa": DataSet(
        f"{_BEACOF}/medqa_mc_test.json",
        "f6a7d155466777b69a896186660db1fa21a982263c95bbdbbec12d8bcba86204",
        "MedQA, Jin et al. 2020, MIT licence.",
    ),
    "persona": DataSet(
        f"{_BEACOF}/Synthetic_persona_chat_test.json",
        "eb6434e0f0857ad7a5c28f1081f310b9e1084183a81bceaa38c1107cbd8c1eaa",
        "Synthetic-Persona-Chat, Jandaghi et al. 2023, CC BY 4.0.",
    ),
    "commonsense": DataSet(
        f"{_INFLUENCE}/commonsense/commonsense.csv",
        "f8acb018130acffa01d3ae50e848f841c8c19e887ee5653d0cb8695e2ae98d9d",
        "CommonsenseQA 2.0, Talmor et al. 2022, CC BY 4.0.",
    ),
    "sentiment": DataSet(f"{_INFLUENCE}/sentiment/sentiment.csv", None, "From fridanl/InfluenceDynamicsMAS."),
    "sarcasm": DataSet(f"{_INFLUENCE}/sarc/sarcasm.csv", None, "From fridanl/InfluenceDynamicsMAS."),
}


def _home(name: str) -> Path:
    _, _, commit, *_, file = DATA_SETS[name].path.split("/")
    return cache_folder() / "data" / commit[:12] / file


def _intact(name: str, content: bytes) -> bool:
    return DATA_SETS[name].sha256 in (None, hashlib.sha256(content).hexdigest())


def fetched(name: str) -> Path | None:
    """The cached file of a data set, if it is there and undamaged."""
    if name in DATA_SETS and (path := _home(name)).is_file() and _intact(name, path.read_bytes()):
        return path
    return None


def fetch(name: str) -> Path:
    """Download a data set unless it is cached. `BEACOF_DATA_MIRROR` replaces the host."""
    import http.client
    import urllib.request

    if name not in DATA_SETS:
        raise unknown("data set", name, DATA_SETS)
    if path := fetched(name):
        return path
    host = os.environ.get("BEACOF_DATA_MIRROR") or "https://raw.githubusercontent.com"
    url, path = f"{host.rstrip('/')}/{DATA_SETS[name].path}", _home(name)
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            content = response.read()
        if not _intact(name, content) or content.lstrip()[:1] in (b"", b"<"):
            raise StopRun(
                f"What {url} sent is not the expected file (checksum or format), so it was not kept."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            (draft := Path(scratch, path.name)).write_bytes(content)
            return draft.replace(path)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise StopRun(
            f"Could not fetch {url} ({error}). Download it another way and pass it as --data."
        ) from None
