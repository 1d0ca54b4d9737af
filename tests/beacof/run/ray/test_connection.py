"""The local cluster, and what is refused before one starts."""

import ipaddress
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import beacof
from beacof import InputError
from tests.support import KEY, MODEL, Server, closed_port
from tests.support.quiz import quiz, stored_bytes


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=["ctrl-c", "sigterm"])
def test_a_local_cluster_keeps_to_loopback_and_ends_with_the_run(
    tmp_path: Path, server: Server, ray_folder: Path, stop: signal.Signals
) -> None:
    import ray  # noqa: F401, I001  (it brings psutil)
    import psutil

    server.key, server.fault = KEY, lambda exchange: "hang" if exchange.number >= 10 else None
    command = [sys.executable, "-m", "sims", "court_debate", "--limit", "2", "--out", str(tmp_path)]
    command += ["--model", MODEL, "--api-base", server.url, "--executor", "ray", "--workers", "2"]
    command += ["--json"]
    pipe, deadline = subprocess.PIPE, time.monotonic() + 120
    environment = os.environ | {"OPENAI_API_KEY": KEY}
    with subprocess.Popen(
        command, env=environment, stdout=pipe, stderr=pipe, text=True, start_new_session=True
    ) as driver:
        try:
            while len(server.log) <= 10:
                assert driver.poll() is None, driver.communicate()[1]
                assert time.monotonic() < deadline
                time.sleep(0.05)
            family = psutil.Process(driver.pid).children(recursive=True)
            commands = " ".join(word for process in family for word in process.cmdline())
            sockets = [one for process in family for one in process.net_connections("inet")]
            (os.killpg if stop == signal.SIGINT else os.kill)(driver.pid, stop)
            printed, said = driver.communicate(timeout=60)
        finally:
            driver.kill()

    assert driver.returncode == 130
    assert printed == ""
    assert "python -m sims resume" in said
    assert "Traceback" not in said
    _, left = psutil.wait_procs(family, timeout=10)
    assert [process for process in left if process.status() != psutil.STATUS_ZOMBIE] == []
    assert "raylet" in commands
    assert "dashboard.py" not in commands  # it would query cloud metadata
    hosts = {end.ip.removeprefix("::ffff:") for one in sockets for end in (one.laddr, one.raddr) if end}
    assert {ipaddress.ip_address(host).is_loopback for host in hosts} == {True}
    assert KEY.encode() not in stored_bytes(tmp_path) + stored_bytes(ray_folder) + commands.encode()

    stored, asked = beacof.load(tmp_path).usage.calls, len(server.log)
    server.key, server.fault = None, lambda _: None
    results = beacof.resume(tmp_path, executor="inline", report=False)
    assert results.status == "complete"
    assert 0 < stored == results.usage.calls - (len(server.log) - asked)


@pytest.mark.slow
def test_a_dead_address_is_named(tmp_path: Path) -> None:
    address = closed_port().split("/")[2]
    with pytest.raises(InputError, match=f"No Ray cluster answers at {address}"):
        quiz(tmp_path, model="synthetic", ray_address=address)


@pytest.mark.slow
@pytest.mark.parametrize("address", ["127.0.0.1", "ray://127.0.0.1:1", "127.0.0.1:port"])
def test_a_malformed_address_is_refused(tmp_path: Path, address: str) -> None:
    with pytest.raises(InputError, match="HOST:PORT"):
        quiz(tmp_path, model="synthetic", ray_address=address)


@pytest.mark.parametrize("options", [{"executor": "ray"}, {"ray_address": "local"}, {"workers": 2}])
def test_the_missing_extra_is_named_before_a_run_is_made(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, options: dict[str, object]
) -> None:
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match=r"\.\[ray\]"):
        quiz(tmp_path / "run", model="synthetic", **options)
    assert not (tmp_path / "run").exists()


def test_rays_settings_do_not_go_with_one_process(tmp_path: Path) -> None:
    with pytest.raises(InputError, match="are for --executor ray"):
        quiz(tmp_path, model="synthetic", executor="inline", ray_address="local")
