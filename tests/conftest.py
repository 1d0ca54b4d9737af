from collections.abc import Iterator

import pytest

from tests.support import Server
from tests.support.running import command, run  # noqa: F401  (fixtures)


@pytest.fixture
def anyio_backend() -> str:
    return "asyncio"


@pytest.fixture(autouse=True)
def _no_real_keys(monkeypatch: pytest.MonkeyPatch) -> None:
    """Keep the developer's own keys and addresses out of every test."""
    for provider in ("OPENAI", "HOSTED_VLLM", "OLLAMA"):
        for setting in ("API_KEY", "API_BASE", "BASE_URL"):
            monkeypatch.delenv(f"{provider}_{setting}", raising=False)


@pytest.fixture
def server() -> Iterator[Server]:
    with Server() as running:
        yield running
