"""Published data sets: checked, and cached whole or not at all."""

import hashlib
import os
import re
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import attrs

from beacof._cache import cache_folder
from beacof._errors import StopRun


@attrs.frozen
class DataSet:
    """A file for `fetch NAME` and `--data NAME`. A scenario lists its own under `data_sets`."""

    name: str
    url: str
    sha256: str | None = attrs.field(default=None, kw_only=True)
    credit: str = attrs.field(default="", kw_only=True)
    """Who made it and on what terms, shown when it is fetched."""


def _home(data: DataSet) -> Path:
    """Filed under the commit that its address names, or else under a hash of the address."""
    commit = re.search(r"githubusercontent\.com/[^/]+/[^/]+/([0-9a-f]{40})/", data.url)
    version = commit[1] if commit else hashlib.sha256(data.url.encode()).hexdigest()
    return cache_folder() / "data" / version[:12] / (Path(urlsplit(data.url).path).name or "data")


def _intact(data: DataSet, content: bytes) -> bool:
    return data.sha256 in (None, hashlib.sha256(content).hexdigest())


def fetched(data: DataSet) -> Path | None:
    """The cached file of a data set, if it is there and undamaged."""
    return path if (path := _home(data)).is_file() and _intact(data, path.read_bytes()) else None


def fetch(data: DataSet) -> Path:
    """Download a data set unless it is cached. `BEACOF_DATA_MIRROR` replaces the host."""
    import http.client
    import urllib.request

    if path := fetched(data):
        return path
    url, path = data.url, _home(data)
    if mirror := os.environ.get("BEACOF_DATA_MIRROR"):
        url = mirror.rstrip("/") + urlsplit(url)._replace(scheme="", netloc="").geturl()
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            content = response.read()
        if not _intact(data, content) or (not data.sha256 and content.lstrip()[:1] in (b"", b"<")):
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
