import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

HEAD = """
import sys
from beacof._run.ray.connection import cluster

with cluster(None, 2):
    import ray

    print(ray.get_runtime_context().gcs_address, flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def ray_folder() -> Iterator[Path]:
    """Where Ray keeps its logs and sockets. The path of a socket must be short."""
    with (
        tempfile.TemporaryDirectory(prefix="r", ignore_cleanup_errors=True) as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("RAY_TMPDIR", folder)
        yield Path(folder)


@pytest.fixture(scope="module")
def address(ray_folder: Path) -> Iterator[str]:
    """A cluster on loopback that outlives each run."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, "-c", HEAD], stdin=pipe, stdout=pipe, text=True, cwd=ray_folder
    ) as head:
        assert head.stdout
        found = head.stdout.readline().strip()
        assert found.startswith("127.0.0.1:")
        yield found
