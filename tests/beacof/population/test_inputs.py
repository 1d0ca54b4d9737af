import networkx as nx
import pandas as pd
import pytest

import beacof
from beacof import InputError, Person, Population
from beacof._calls.keys import EpisodeKey
from beacof._population.edge_lists import read_network
from beacof._store.store import Store


class Still(Population):
    rounds = 1

    async def encounter(self, encounter):
        pass


def start_of(results):
    with Store.open(results.path) as store:
        return store.events.start(EpisodeKey(0, "model", 0))


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("1 2\n2 3\n", (1, 1)),
        ("0\t1\r\n1\t2\r\n", (1, 1)),
        ("\ufeffsource,target\n1,2\n2,3\n3,2\n\n", (1, 1)),
        ("# FromNodeId\tToNodeId\n0 1\n% a comment\n1  2\n2 2\n", (1, 1)),
        ("who,whom\n1,2\n2,3\n", (1, 1)),
        ("1,2,0.5\n2,3,4\n", (0.5, 4)),
        ("Ties in 2026\nFrom;To;Weight\n1;2;0,5\n2;3;4\n;;\n", (0.5, 4)),
        (",weight,target,source\n0,0.5,2.0,1.0\n1,4,3.0,2.0\n", (0.5, 4)),
        ("Source,Target,Type,Id,Label,Weight\n0,1,Undirected,7,,0.5\n1,2,Undirected,8,,4\n", (0.5, 4)),
        ("0 1 {'weight': 0.5}\n1 2 {'colour': 'red', 'weight': 4}\n", (0.5, 4)),
        ("0 1 {}\n1 2 {}\n", (1, 1)),
        ('"Lee, Ann",Bo Li\nBo Li,Cy\n', (1, 1)),
        ("a b\nb c\n", (1, 1)),
        ("#comment\nsource,target\n#ai,#ml\n#ml,#nlp\n", (1, 1)),
        ("person,friend,years\nAnn,Bo,0.5\nBo,Cy,4\n", (0.5, 4)),
    ],
)
def test_edge_lists_as_people_save_them(tmp_path, text, weights):
    (path := tmp_path / "ties.txt").write_bytes(text.encode())
    read = read_network(path)
    assert (len(read["nodes"]), read["ties"]) == (3, [(0, 1, weights[0]), (1, 2, weights[1])])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "has no ties"),
        ("source,target\n", "no tie between two people"),
        ("1,2\n3\n2,3\n", "line 2"),
        ("1 2 1082040961\n", "looks like a time"),
        ("0,1\n5,6\n6,7\n", "could be a header or a tie"),
        ("1,2,-1\n", "the weight '-1'"),
        ("1;2;1,500\n", "the weight '1,500'"),
        ("0,1,1,0\n1,0,0,1\n1,0,0,1\n0,1,1,0\n", "two people and perhaps a weight"),
        ("who,whom\nAnn,Bo\nBo,Cy\n", "could be a header or a tie"),
    ],
)
def test_an_edge_list_that_could_mean_something_else_is_refused(tmp_path, text, said):
    (path := tmp_path / "ties.csv").write_text(text)
    with pytest.raises(InputError, match=said):
        read_network(path)


@pytest.mark.parametrize(
    ("ids", "ties"),
    [
        (None, [(0, 2), (2, 1)]),
        (None, [(1, 3), (3, 2)]),
        (None, [("Ann", "Cy"), ("Cy", "Bo")]),
        ([30, 10, 20], [(30, 20), (20, 10)]),
        ([3, 1, 2], pd.DataFrame({"from": [3, 2], "to": [2, 1]})),
        ([2, 0, 1], [(2, 1), (1, 0)]),
        (["x", "y", "z"], nx.Graph([(0, 2), (2, 1)])),
    ],
)
def test_ties_find_their_people(run, ids, ties):
    people = pd.DataFrame({"name": ["Ann", "Bo", "Cy"]} | ({"respondent_id": ids} if ids else {}))
    assert start_of(run(Still, people=people, network=ties)).ties == [(0, 2), (1, 2)]


def test_a_table_of_people_keeps_every_column(run, tmp_path):
    (path := tmp_path / "town.csv").write_text(
        "Name;Persona;Age;Committed;Opinion;Model\nAnn;A nurse.;34;yes;0,9;\nBo;;70;;;synthetic/old\n"
    )
    results = run(Still, people=path, agents=3)
    start = start_of(results)
    assert (start.names, start.committed) == (["Ann", "Bo", "Ann (2)"], [0, 2])
    assert start.personas[:2] == ["A nurse. (Age: 34)", "Age: 70"]
    assert start.models == ["synthetic", "synthetic/old", "synthetic"]
    assert [row["opinion"] for row in results.rows("snapshots")][:3] == [0.9, 0.5, 0.9]


def test_a_run_keeps_its_people_and_network_and_notices_when_they_change(run, tmp_path):
    (ties := tmp_path / "ties.csv").write_text("1,2\n2,3\n")
    options = {"network": ties, "limit": 1, "out": tmp_path / "kept"}
    assert run("naming_game", max_calls=3, **options).status == "partial"
    ties.write_text("1,3\n2,3\n")
    with pytest.raises(InputError, match=r"the content of network=.* has changed"):
        run("naming_game", **options)
    ties.unlink()
    assert start_of(beacof.resume(options["out"], max_calls=999)).ties == [(0, 1), (1, 2)]


def test_networks_can_be_swept(run):
    assert [*run(Still, network=["ring", nx.path_graph(4)]).metrics] == [
        "model[network=ring]",
        "model[network=given-2]",
    ]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"network": "small_wrld"}, "small-world"),
        ({"network": "ring", "degree": 3}, "even degree"),
        ({"degree": 20}, "less than the 20 agents"),
        ({"committed": 0.99}, "All 20 agents"),
        ({"network": [[0, 1, 1], [1, 0, 1], [1, 1, 0]]}, "adjacency matrix"),
        ({"committed": 0.01}, "is nobody"),
        ({"people": ["one"]}, "two or more people"),
        ({"people": [{"name": "Ann", "opinion": 7}]}, "'opinion' must be from 0 to 1"),
        ({"people": [Person("Ann"), Person("Bo")], "network": [("Ann", "Cy")]}, "names 'Cy'"),
        ({"people": [{"id": 5}, {"id": 6}], "network": [(0, 1)]}, "who is not one of"),
        ({"network": [("Ann", "Bo")], "agents": 5}, "Leave agents out"),
    ],
)
def test_what_cannot_be_played_is_refused_before_the_run(run, options, said):
    with pytest.raises(InputError, match=said):
        run(Still, **options)
