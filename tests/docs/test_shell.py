"""Every command in the manual's shell blocks is run, or is listed here with the reason that it cannot be.

Bash reads each block and notes the commands that it would start. Those are then run on stand-ins: the
loopback server for any server, `synthetic` for any other model, and bundled cases for any data.
"""

import json
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from scenarios import BUILT_IN
from tests.docs.manual import ROOT, blocks

BLOCKS = {name: code for name, (code, _) in blocks("sh", "bash", "shell").items()}
NOT_RUN = {
    "python3 -m venv": "makes an environment; test_packaging.py installs into one",
    ".venv/bin/pip install": "installs packages",
    "pip install": "installs packages",
    "uv venv": "makes an environment for the benchmark's peers",
    "uv pip install": "installs the benchmark's peers",
    ".venv/bin/pytest": "is this suite",
    "scontrol show hostnames": "needs Slurm",
    "srun": "needs Slurm, and starts vLLM and Ray's nodes",
    "openssl rand": "makes the token of the Slurm job's cluster",
    "ray status": "waits for the Slurm job's cluster",
    "curl --silent --fail": "waits for vLLM",
    "mkdir -p runs": "prepares the Slurm job's shared folder",
    "rsync": "copies a run back from the Slurm job's node",
}
# With no PATH, bash finds no program and calls the handler. A name with a slash has to be a function.
NOTING = r"""
set -e
note() { printf '%s\n' "${*@Q}" >> commands; }
command_not_found_handle() { note "$@"; }
scontrol() { note scontrol "$@"; printf 'node1\nnode2\n'; }
for program in .venv/bin/{python,pip,pytest}; do eval "$program() { note $program \"\$@\"; }"; done
"""
SERVED = ("openai/", "hosted_vllm/")
RAY_OPTIONS = ("--executor", "--ray-address", "--workers")


def commands_in(code):
    """The words of each command that bash would start for a block."""
    with tempfile.TemporaryDirectory() as folder:
        (noted := Path(folder, "commands")).touch()
        script = f"{NOTING}{code}\nwait"
        settings = {"PATH": folder, "TMPDIR": ".", "SLURM_JOB_ID": "1"}
        subprocess.run([shutil.which("bash"), "-c", script], cwd=folder, env=settings, check=True, timeout=30)
        return [shlex.split(line) for line in noted.read_text().splitlines()]


def excuse(words):
    return next((start for start in NOT_RUN if words[: len(start.split())] == start.split()), None)


def replaced(words, option, value_for):
    """The words with each value of an option changed. None removes the option."""
    changed, rest = [], iter(words)
    for word in rest:
        if word != option:
            changed.append(word)
        elif (value := value_for(next(rest))) is not None:
            changed += [option, value]
    return changed


@pytest.fixture
def reader_s_files(tmp_path):
    """What the pages suppose a reader to have. A file takes the place of a data set of the same name."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    questions = json.loads((ROOT / "scenarios/medqa/sample.json").read_text("utf-8"))
    (tmp_path / "medqa").write_text(json.dumps(questions[:2]))
    claims = (ROOT / "scenarios/influence/commonsense.csv").read_text("utf-8").splitlines(keepends=True)
    (tmp_path / "commonsense").write_text("".join(claims[:7]), "utf-8")
    (tmp_path / "reviews.csv").write_text("id,text,label\n1,It leaked.,negative\n2,It lasts.,positive\n")
    (tmp_path / "questions.jsonl").write_text('{"id": "1", "text": "Is ice cold?", "label": "yes"}\n')


@pytest.fixture
def sims(command, server, reader_s_files, tmp_path, monkeypatch):
    """Run the words after `python -m sims`, and check that the command did its work."""
    monkeypatch.setenv("BEACOF_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("BEACOF_DATA_MIRROR", server.origin)

    def with_stand_ins(words):
        served = "--api-base" in words and "--model" in words
        kept = ("synthetic", *SERVED) if served else "synthetic"
        words = replaced(
            words, "--model", lambda name: name if name.startswith(kept) else f"synthetic/{name}"
        )
        words = replaced(words, "--api-base", lambda _: None) + ["--api-base", server.url] * served
        named = "--model" in words or any(word.startswith("model=synthetic") for word in words)
        return words if named else [*words, "--model", "synthetic/a", "--model", "synthetic/b"]

    def call(words, dropped=RAY_OPTIONS):
        for option in dropped:
            words = replaced(words, option, lambda _: None)
        if words[0] in BUILT_IN or words[0].endswith(".py") or "--api-base" in words:
            words = with_stand_ins(words)
        if "RUN" in words and not (tmp_path / "RUN").exists():
            command(*with_stand_ins(["peer_influence", "--out", "RUN"]))
        asked, done = len(server.log), command(*words)
        if words[0] == "fetch":  # only the real file has the checksum, so this ends at the request for it
            assert (done.status, f"Could not fetch {server.origin}/" in done.err) == (1, True), done.err
            return
        assert done.status == 0, (words, done.err)
        assert (
            Path(words[words.index("--output") + 1]).read_text("utf-8") if "--output" in words else done.out
        )
        assert (len(server.log) > asked) == ("--api-base" in words)

    return call


def benchmark(words):
    """Run the speed benchmark's shortest row, with this environment for the peers'."""
    words = replaced(words, "--peers-python", lambda _: sys.executable)
    done = subprocess.run(
        [sys.executable, *words, "--quick", "start"], cwd=ROOT, capture_output=True, text=True
    )
    assert (done.returncode, "|" in done.stdout) == (0, True), done.stderr


@pytest.mark.parametrize("name", BLOCKS)
def test_a_block_s_commands_work(name, sims):
    commands = commands_in(BLOCKS[name])
    assert commands
    for words in commands:
        match words:
            case ["python" | ".venv/bin/python", "-m", "sims", *rest] | ["beacof", *rest]:
                sims(rest)
            case ["python", "-m", "benchmarks.speed", *_]:
                benchmark(words[1:])
            case _:
                assert excuse(words), f"Run `{shlex.join(words)}` here, or say in NOT_RUN why it cannot be."


def test_every_excuse_is_needed():
    assert (
        NOT_RUN.keys() - {excuse(words) for code in BLOCKS.values() for words in commands_in(code)} == set()
    )


@pytest.mark.slow
def test_the_commands_for_a_local_cluster_work_on_ray(sims, tmp_path, monkeypatch):
    pytest.importorskip("ray")
    commands = [words for code in BLOCKS.values() for words in commands_in(code)]
    local = [words for words in commands if "--executor" in words and "--ray-address" not in words]
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(prefix="r", ignore_cleanup_errors=True) as folder:
        monkeypatch.setenv("RAY_TMPDIR", folder)
        for words in local:
            sims(words[3:], dropped=())
    logs = [file.read_text() for file in tmp_path.glob("runs/*/events.jsonl")]
    assert sum("workers_started" in log for log in logs) == len(local) > 0
