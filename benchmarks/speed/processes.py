"""Starting the server and the measured processes."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

import attrs

ROOT = Path(__file__).parents[2]
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
# Keys, proxies and tracing settings are not passed on, and neither is PYTHONDONTWRITEBYTECODE.
_ENVIRONMENT = {name: os.environ[name] for name in ("PATH", "HOME", "LANG", "TMPDIR") if name in os.environ}
_NO_TELEMETRY = {
    "LANGSMITH_TRACING": "false",
    "LANGFUSE_ENABLED": "false",
    "OTEL_SDK_DISABLED": "true",
    "AUTOGEN_DISABLE_RUNTIME_TRACING": "true",
    "CAMEL_MODEL_LOG_ENABLED": "false",
    "HF_HUB_OFFLINE": "1",
}


class Failed(Exception):
    """A measurement that cannot be trusted."""


@attrs.define
class Server:
    """The tally is filled in once the server has stopped."""

    url: str
    calls: int = 0
    characters: int = 0
    first: float = 0.0
    last: float = 0.0
    """When the first and the last request arrived."""
    waited: float = 0.0
    """The sum of the latencies."""


@contextlib.contextmanager
def serving(latency: float = 0.0, longest: float = 0.0) -> Iterator[Server]:
    command = [sys.executable, "-m", "benchmarks.speed.server", str(latency), str(longest)]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout
        yield (server := Server(f"http://127.0.0.1:{int(process.stdout.readline())}/v1"))
        for name, value in json.loads(process.communicate()[0]).items():
            setattr(server, name, value)


@attrs.frozen
class Finished:
    launched: float
    seconds: float
    megabytes: float
    output: str


def launch(
    *command: object, environment: Mapping[str, str] = _ENVIRONMENT | _NO_TELEMETRY, root: Path = ROOT
) -> Finished:
    """Run a command to its end, with its wall time and peak resident memory."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as errors:
        launched = time.time()
        with subprocess.Popen(
            words, cwd=root, env=environment, stdout=subprocess.PIPE, stderr=errors, text=True
        ) as process:
            assert process.stdout
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
            seconds, process.returncode = time.time() - launched, os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            raise Failed(f"{' '.join(words)} ended with {process.returncode}:\n{errors.read()[-3000:]}")
    return Finished(launched, seconds, usage.ru_maxrss * _RSS_UNIT / 1e6, output)


def beacof(*arguments: object) -> Finished:
    return launch(sys.executable, "-m", "sims", *arguments, "--json")


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="beacof-speed-") as folder:
        yield Path(folder)
