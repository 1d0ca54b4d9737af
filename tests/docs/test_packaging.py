import json
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.slow


def call(*words, cwd=None):
    return subprocess.run(
        list(map(str, words)), cwd=cwd, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_works_from_any_folder(tmp_path, source):
    wanted = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        call(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, ROOT)
        (wanted,) = tmp_path.glob("*.whl")
        kept = [path for name in ("beacof", "scenarios", "sims") for path in (ROOT / name).rglob("*.*")]
        needed = {path.relative_to(ROOT).as_posix() for path in kept if path.suffix != ".pyc"}
        assert (
            {"beacof/py.typed", "scenarios/court/sample.json"}
            <= needed
            <= set(zipfile.ZipFile(wanted).namelist())
        )
        with zipfile.ZipFile(wanted) as wheel:
            (metadata,) = (
                wheel.read(name).decode() for name in wheel.namelist() if name.endswith("METADATA")
            )
        (line,) = (line for line in metadata.splitlines() if line.startswith("Requires-Dist: xllamacpp"))
        systems = [
            {},
            {"sys_platform": "win32", "platform_machine": "ARM64"},
            {"platform_version": "Darwin Kernel Version 21.6.0: Mon"},
            {"platform_version": "Darwin Kernel Version 22.1.0: Sun"},
        ]
        marker = Requirement(line.partition(": ")[2]).marker
        assert [*map(marker.evaluate, systems)] == [True, False, False, True]
    call(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    python = tmp_path / "env" / "bin" / "python"
    call(sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-deps", wanted)
    # The dependencies are borrowed from this environment, but not its editable beacof.
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    (elsewhere := tmp_path / "elsewhere").mkdir()
    assert str(packages) in call(python, "-c", "import sims; print(sims.__file__)", cwd=elsewhere)
    for start in ([python, "-m", "sims"], [python.with_name("beacof")]):
        summary = json.loads(call(*start, "court_debate", "--model", "synthetic", "--json", cwd=elsewhere))
        assert summary["status"] == "complete"
        assert (elsewhere / summary["run"] / "report.html").is_file()
