"""Known results, through the engine."""

import networkx as nx
import numpy as np
import pytest

import beacof
from beacof import Person, Population


def finals(records, name):
    return [record.metrics[name] for record in records]


@pytest.mark.parametrize(("committed", "low", "high"), [(0.08, 0, 0.1), (0.12, 1, 1)])
def test_the_minimal_naming_game_tips_near_a_committed_tenth(committed, low, high):
    options = {"rule": "minimal", "agents": 500, "rounds": 200, "repeats": 5, "limit": 1}
    converted = finals(beacof.play("naming_game", committed=committed, **options), "converted")
    assert low <= min(converted) <= max(converted) <= high


class Split(Population):
    people = [Person(f"p{n}", opinion=float(n < 3)) for n in range(10)]

    async def encounter(self, encounter):
        first, second = encounter.people
        first.opinion = second.opinion


def test_voters_on_a_regular_graph_end_on_an_opinion_as_often_as_it_began():
    ends = finals(
        beacof.play(Split, rule="voter", network="ring", degree=4, rounds=120, repeats=400), "opinion"
    )
    assert set(ends) == {0, 1}
    assert np.mean(ends) == pytest.approx(0.3, abs=3 * np.sqrt(0.3 * 0.7 / 400))


def test_degroot_reaches_the_mean_weighted_by_its_stationary_distribution(run):
    graph = nx.karate_club_graph()
    opinions = np.random.default_rng(1).random(len(graph))
    people = [Person(str(n), opinion=opinion) for n, opinion in enumerate(opinions.tolist())]
    ties = nx.to_numpy_array(graph)
    stationary = np.linalg.matrix_power(ties / ties.sum(axis=1, keepdims=True), 2000)[0]
    results = run(Split, rule="degroot", network=graph, people=people, rounds=400)
    last = [row["opinion"] for row in results.rows("snapshots") if row["round"] == 400]
    assert last == pytest.approx([stationary @ opinions] * len(graph), abs=1e-4)
    assert abs(stationary @ opinions - opinions.mean()) > 0.005


@pytest.mark.parametrize("network", ["complete", "ring", "small-world", "scale-free", "random"])
def test_the_scheduler_gives_what_a_plain_loop_does(run, network):
    rows = run(Split, rule="model,voter", network=network, agents=60, committed=0.1, rounds=8).rows(
        "snapshots"
    )
    scheduled, looped = ([row["opinion"] for row in rows if row["arm"] == arm] for arm in ("model", "voter"))
    assert scheduled == looped
    assert scheduled[:60] != scheduled[-60:]


def test_a_tie_is_drawn_by_its_weight(run):
    results = run(Split, people=["", "", ""], network=[(1, 2, 9), (1, 3, 1)], rounds=1000)
    partners = [row["second"] for row in results.rows("encounters") if row["first"] == "Person 1"]
    assert partners.count("Person 2") / len(partners) == pytest.approx(0.9, abs=0.03)
