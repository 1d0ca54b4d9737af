"""Starting a local Ray cluster, or joining one, and leaving nothing behind."""

import contextlib
import importlib.util
import logging
import os
import socket
import threading
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

import anyio

from beacof._errors import InputError
from beacof._plan.plan import RunOptions

_SWITCHES = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # On any system: bind to loopback, instead of finding an address by way of a public DNS server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",  # it would take SIGTERM
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # under `uv run` it would upload the working directory
}
_OBJECT_STORE_BYTES = 256 * 2**20  # messages are small; Ray would set aside 30% of memory
_CONNECT_SECONDS = 5
_LEAVE_SECONDS = 20
_in_use = threading.Lock()


def check(options: RunOptions) -> None:
    """Refuse what can be refused without importing Ray."""
    if importlib.util.find_spec("ray") is None:
        raise InputError(
            "--executor ray needs Ray: pip install '.[ray]' in beacof's folder. Or use --executor inline."
        )
    if options.ray_address not in (None, "local", "auto"):
        _host_and_port(options.ray_address or "")


def _host_and_port(address: str) -> tuple[str, int]:
    with contextlib.suppress(ValueError):
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port and parts.netloc == address and "@" not in address:
            return parts.hostname, parts.port
    raise InputError("--ray-address takes the head node's HOST:PORT, `auto` or `local`.")


@contextlib.asynccontextmanager
async def connected(address: str | None, cpus: int) -> AsyncIterator[None]:
    """Be connected to the cluster at `address`, or without one to a new cluster of `cpus`."""
    if not _in_use.acquire(blocking=False):
        raise InputError("Another run in this process is using Ray. Let it end first.")
    joined: Future[None] = Future()
    leave = threading.Event()

    # One thread from start to end: Linux kills Ray's processes when the thread that started them exits.
    # Off the main thread, Ray also leaves the signal handlers alone.
    def stay() -> None:
        try:
            with cluster(address, cpus):
                joined.set_result(None)
                leave.wait()
        except Exception as error:
            if not joined.done():
                joined.set_exception(error)
        finally:
            _in_use.release()

    thread = threading.Thread(target=stay, name="ray", daemon=True)
    thread.start()
    try:
        await anyio.to_thread.run_sync(joined.result, abandon_on_cancel=True)
        yield
    finally:
        leave.set()
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(thread.join, _LEAVE_SECONDS)


@contextlib.contextmanager
def cluster(address: str | None, cpus: int) -> Iterator[None]:
    """`connected`, blocking. A connection that the user's own program made is used and left open."""
    with contextlib.ExitStack() as stack:
        stack.callback(os.environ.update, {name: os.environ[name] for name in _SWITCHES.keys() & os.environ})
        for name, value in _SWITCHES.items():
            os.environ[name] = value
            stack.callback(os.environ.pop, name, None)
        import ray
        from ray._private import worker

        if not ray.is_initialized():
            # Ray announces each retry on stdout, which belongs to the run's results.
            stack.enter_context(mock.patch.object(worker, "_worker_logs_enabled", False, create=True))
            stack.callback(ray.shutdown, wait_for_processes=True)
            _join(address or "local", cpus)
        elif address not in (None, "auto"):
            raise InputError("This program has already called ray.init(), so leave out ray_address.")
        yield


def _join(address: str, cpus: int) -> None:
    import ray
    from ray._private import node, ray_constants

    options: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}
    if address == "local":
        options |= {
            "num_cpus": cpus,
            "include_dashboard": False,
            "object_store_memory": _OBJECT_STORE_BYTES,
            "resources": {"TPU": 0},  # Ray would ask the cloud's metadata service about any that it found
        }
    elif address != "auto":
        _check_reachable(address)
    # Ray reads its switches when it is imported, which the user's program may have done already.
    constants = mock.patch.multiple(
        ray_constants,
        ENABLE_RAY_CLUSTER=False,
        RAY_DISABLE_FAILURE_SIGNAL_HANDLER=True,
        RAY_ENABLE_UV_RUN_RUNTIME_ENV=False,
    )
    try:
        with constants, mock.patch.object(node.Node, "start_api_server", _no_api_server):
            ray.init(address, **options)
    except Exception as error:
        what = "start a local Ray cluster" if address == "local" else f"join the Ray cluster at {address}"
        raise InputError(f"Cannot {what}: {' '.join(str(error).split())[:400]}") from error


def _no_api_server(node: Any, **_: Any) -> None:
    """Ray's API server queries cloud metadata services, even with the dashboard and usage reporting off."""
    node._webui_url = ""  # noqa: SLF001


def _check_reachable(address: str) -> None:
    """Ray would keep trying a dead address for minutes."""
    try:
        socket.create_connection(_host_and_port(address), _CONNECT_SECONDS).close()
    except OSError as error:
        raise InputError(
            f"No Ray cluster answers at {address} ({error}). Start it, or use --ray-address local."
        ) from None
