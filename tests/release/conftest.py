import functools
import json
import shutil
import tarfile

import pytest

from tests.release.observing import FIXTURES


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    """The folder of a release's runs."""

    @functools.cache
    def unpack(release):
        folder = tmp_path_factory.mktemp(release)
        with tarfile.open(FIXTURES / release / "runs.tar.xz") as archive:
            for member in filter(tarfile.TarInfo.isfile, archive):
                (file := folder / member.name).parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(archive.extractfile(member).read())
        return folder

    return unpack


@pytest.fixture
def release():
    return "a08fa77"


@pytest.fixture
def stored(unpacked, release, tmp_path):
    """A copy of a study's `whole` or `half` run, and what the release read from it."""

    def copy(name, state):
        run = shutil.copytree(unpacked(release) / name / state, tmp_path / state)
        return run, json.loads((unpacked(release) / name / f"{state}.json").read_text())

    return copy
