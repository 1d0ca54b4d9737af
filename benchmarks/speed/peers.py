"""The rows that compare clients: CPU per call, and start-up."""

from collections.abc import Callable, Iterator, Sequence
from statistics import median

from benchmarks.speed.bench import Bench
from benchmarks.speed.clients.script import CALLS
from benchmarks.speed.debates import BARE, DIRECT, INSPECT, LITELLM, RIVALS, Client, Trial, installed, play
from benchmarks.speed.processes import beacof, scratch, serving
from benchmarks.speed.table import Line


def cpu(bench: Bench) -> Iterator[Line]:
    debates, clients = bench.size(100, 4), (DIRECT, *RIVALS, INSPECT, LITELLM, BARE)
    trials = _in_turns(bench, "cpu", clients, lambda client: play(client, debates, warm_up=bench.warm_up))
    cost = {client: median(t.cpu for t in own) * 1000 / (debates * CALLS) for client, own in trials.items()}
    share = cost[DIRECT] / min(cost[rival] for rival in RIVALS) if cost.keys() >= set(RIVALS) else None
    yield Line(
        f"client CPU per call, {debates} two-agent debates, direct route",
        f"{share:.2f} of the best" if share else "a peer is not installed",
        bench.repeats,
        "at most 1/3 of the best of LangGraph, AutoGen and CAMEL",
        share <= 1 / 3 if share else None,
    )
    yield from _each(bench, clients, trials, lambda c: f"{cost[c]:.2f} ms; {_prompts(trials[c])}")


def start(bench: Bench) -> Iterator[Line]:
    peers = (*RIVALS, INSPECT)
    _command_line()  # compiles the bytecode
    trials = _in_turns(bench, "start", (DIRECT, *peers), lambda client: play(client, 1))
    seconds = {client: median(trial.start for trial in own) for client, own in trials.items()}
    quickest = min(seconds[peer] for peer in peers) if seconds.keys() >= set(peers) else None
    command = median(bench.repeat("start, command line", _command_line))
    for how, ours in (("from Python", seconds[DIRECT]), ("from the command line", command)):
        yield Line(
            f"start to first request, direct route, {how}",
            f"{ours:.2f} s; " + (f"{ours / quickest:.2f} of it" if quickest else "a peer is not installed"),
            bench.repeats,
            "under half of the quickest peer's",
            ours < quickest / 2 if quickest else None,
        )
    yield from _each(bench, peers, trials, lambda client: f"{seconds[client]:.2f} s")


def _command_line() -> float:
    with scratch() as folder, serving() as server:
        model = ("--model", "openai/bench", "--api-base", server.url)
        finished = beacof("court_debate", *model, "--limit", 1, "--out", folder)
    return server.first - finished.launched


def _in_turns(
    bench: Bench, title: str, clients: Sequence[Client], measure: Callable[[Client], Trial]
) -> dict[Client, list[Trial]]:
    """The installed clients take turns, so that a slow spell of the machine falls on all of them."""
    found = {client: there for client in clients if (there := installed(client, bench.pythons))}
    turns = bench.repeat(title, lambda: {client: measure(there) for client, there in found.items()})
    return {client: [turn[client] for turn in turns] for client in found}


def _each(
    bench: Bench,
    clients: Sequence[Client],
    trials: dict[Client, list[Trial]],
    figure: Callable[[Client], str],
) -> Iterator[Line]:
    for client in clients:
        if there := installed(client, bench.pythons):
            yield Line(f"· {there.title}", figure(client), len(trials[client]))
        else:
            yield Line(f"· {client.title}", "not installed", 0)


def _prompts(trials: Sequence[Trial]) -> str:
    return f"prompts of {trials[0].prompt:,.0f} characters"
