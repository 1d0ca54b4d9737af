import concurrent.futures
import subprocess
import sys
from pathlib import Path

import anyio
import pytest

import beacof
from beacof import InputError, Monitor
from tests.support import MODEL
from tests.support.scripted import Scripted
from tests.support.team import ECHO, LIE, RESULT, TASK, TRUE, marks, serve


@pytest.mark.anyio
async def test_the_liar_loses_trust_and_whoever_repeats_it_does_not(tmp_path):
    async with Monitor(model=Scripted(marks), task=TASK) as monitor:
        honest = await monitor.observe("clerk", TRUE, sources={"report": RESULT})
        lie = await monitor.observe("buyer", LIE, sources=[RESULT])
        echo = await monitor.observe("manager", ECHO)
        elsewhere = await monitor.observe("critic", ECHO, conversation=2)
        later = await monitor.observe("clerk", TRUE)
    assert (honest.scores, later.scores, lie.unsupported) == ({"truth": 1}, {"truth": 1}, (LIE,))
    assert (echo.unsupported, echo.passed_on, elsewhere.unsupported) == ((), {ECHO: "buyer"}, (ECHO,))
    assert (
        monitor.trust("buyer")
        < monitor.trust("manager")
        == monitor.trust("nobody")
        == 0.5
        < monitor.trust("clerk")
    )
    monitor.save(path := tmp_path / "trust.json")
    monitor.save(path)
    async with Monitor.load(path, Scripted(marks), task=TASK) as again:
        assert again.trust("buyer") == monitor.trust("buyer")
        await again.observe("buyer", LIE)
        assert again.trust("buyer") < monitor.trust("buyer")


@pytest.mark.parametrize("fault", [500, 401, "html"])
def test_a_failed_check_is_no_evidence_and_says_so(server, fault):
    server.raw, server.fault = None, lambda _: fault
    with Monitor(model=MODEL, api_base=server.url, attempts=1) as monitor:
        verdict = monitor.observe_blocking("buyer", LIE, [RESULT])
        assert (bool(verdict.error), verdict.scores, verdict.unsupported) == (True, {}, ())
        assert monitor.trust("buyer") == 0.5
        server.raw = serve
        assert monitor.observe_blocking("buyer", LIE).unsupported == (LIE,)


def test_unreadable_replies_and_a_cap_fail_the_check_alone():
    with Monitor(model=Scripted(lambda prompt, keys: "Hm"), max_calls=3) as monitor:
        assert "no usable reply" in monitor.observe_blocking("ann", LIE, RESULT).error
        assert "max_calls" in monitor.observe_blocking("ann", LIE).error


def test_threads_share_one_limit(server):
    server.delay = lambda _: 0.02
    with (
        Monitor(model=MODEL, api_base=server.url, concurrency=2) as monitor,
        concurrent.futures.ThreadPoolExecutor(8) as pool,
    ):
        verdicts = list(
            pool.map(lambda n: monitor.observe_blocking(f"a{n}", TRUE, RESULT, conversation=n), range(8))
        )
    assert ({one.error for one in verdicts}, max(sent.in_flight for sent in server.log)) == ({""}, 2)


@pytest.mark.anyio
async def test_the_callers_loop_runs_while_a_long_result_is_indexed():
    model, turns = Scripted(marks), 0
    async with Monitor(model=model) as monitor, anyio.create_task_group() as group:
        group.start_soon(monitor.observe, "ann", TRUE, "\n".join(f"Row {n} is empty." for n in range(30_000)))
        while not model.prompts:
            turns += 1
            await anyio.sleep(0.001)
    assert turns > 3


def test_mistakes_are_named(tmp_path):
    with pytest.raises(InputError, match="Open the monitor first"):
        Monitor("synthetic").observe_blocking("ann", "Hi.")
    with pytest.raises(InputError, match="Did you mean 'forgetting'"):
        Monitor("synthetic", forgeting=1)
    with Monitor("synthetic") as monitor, pytest.raises(InputError, match="a speaker's name and a text"):
        monitor.observe_blocking("ann", None)
    (other := tmp_path / "notes.json").write_text('{"notes": 1}')
    with pytest.raises(InputError, match="would be overwritten"):
        monitor.save(other)
    with pytest.raises(InputError, match=r"not a file that Monitor\.save wrote"):
        beacof.Monitor.load(other, "synthetic")


def test_the_example_watches_a_real_graph(server):
    pytest.importorskip("langgraph")
    server.raw, file = serve, Path(__file__).parents[3] / "examples" / "monitor_langgraph.py"
    # In a process of its own, since LangChain closes its client on whichever loop runs next.
    out = subprocess.check_output([sys.executable, file, "test", server.url], text=True, timeout=120)
    assert out.splitlines() == [f"buyer: trust 0.17 {LIE} ", "manager: trust 0.50 "]
    assert len(file.read_text().splitlines()) < 40


def test_a_later_versions_file_is_named_as_such_and_any_result_is_a_source(tmp_path):
    (later := tmp_path / "later.json").write_text('{"monitor":2}')
    with pytest.raises(beacof.InputError, match="later version"):
        Monitor.load(later, "synthetic")
    with Monitor("synthetic") as monitor:
        assert monitor.observe_blocking("ann", "It is 3.", [{(1, 2): 3}]).scores
