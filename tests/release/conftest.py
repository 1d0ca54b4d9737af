import json
import shutil
import tarfile

import pytest

from tests.release.observing import FIXTURES


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(FIXTURES / "runs.tar.xz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (file := folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(archive.extractfile(member).read())
    return folder


@pytest.fixture
def stored(unpacked, tmp_path):
    """A copy of a study's `whole` or `half` run, and what the release read from it."""

    def copy(name, state):
        run = shutil.copytree(unpacked / name / state, tmp_path / state)
        return run, json.loads((unpacked / name / f"{state}.json").read_text())

    return copy
