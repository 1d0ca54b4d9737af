from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

import beacof
from beacof import InputError, Person, Population
from beacof._calls.keys import EpisodeKey
from beacof._population.edge_lists import read_network
from beacof._store.store import Store

FAULTS = Path(__file__).parents[4] / "shared" / "reference" / "faults"
PARTLY = [
    {"name": "Ann", "committed": "yes", "opinion": 0.9},
    {"name": "Bo", "committed": "yes"},
    {"name": "Cy", "committed": "no", "opinion": 0.5},
    {"name": "Di", "committed": "no"},
    {"name": "Ed", "opinion": 0.2},
    {"name": "Fay"},
]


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
        ("", "no tie between two people"),
        ("source,target\n", "no tie between two people"),
        ("1,2\n3\n2,3\n", "line 2"),
        ("1 2 1082040961\n", "looks like a time"),
        ("0,1\n5,6\n6,7\n", "could be a header or a tie"),
        ("1,2,-1\n", "the weight '-1'"),
        ("1;2;1,500\n", "the weight '1,500'"),
        ("0,1,1,0\n1,0,0,1\n1,0,0,1\n0,1,1,0\n0,1,1,0\n0,1,1,0\n", "adjacency matrix"),
        ("1,2,3,4\n2,3,4,5\n", "two people and perhaps a weight"),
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
        (None, [("ann", "CY"), ("CY", "B o")]),
        (None, [[0, 0, 1], [0, 0, 1], [1, 1, 0]]),
        (None, nx.to_pandas_adjacency(nx.Graph([("Cy", "Bo"), ("Cy", "Ann")]))),
        (None, pd.DataFrame({"who": ["Ann", "Bo"], "whom": ["Cy", "Cy"]}, index=["x", "y"])),
        (None, pd.DataFrame([(0, 2), (2, 1)])),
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


def test_names_that_are_numbers_are_not_rows(run):
    start = start_of(run(Still, people=[{"name": name} for name in "312"], network=[(3, 1)]))
    assert start.ties == [(0, 1)]


def test_arrows_give_a_population_the_same_ties_and_a_word_on_their_direction(tmp_path):
    (path := tmp_path / "ties.txt").write_text("1 > 2\n3 > 2\n2 > 1\n")
    with pytest.warns(UserWarning, match="from '3' to '2' is given one way only"):
        assert read_network(path) == {"nodes": ["1", "2", "3"], "ties": [(0, 1, 1), (1, 2, 1)]}


def test_no_column_of_a_person_is_dropped(run):
    ann = {"id": 4, "case_id": "x", "bio": "Keeps bees.", "persona": "A baker.", "text": "Sings.", "a|b": "a"}
    start = start_of(run(Still, people=[ann, {"id": 5, "description": "A vet.", "pets": {"cats": 2}}]))
    assert start.personas == ["A baker. Keeps bees. Sings. (case_id: x; a|b: a)", "A vet. (pets: cats 2)"]


def test_a_row_of_headings_above_the_header_is_no_header(run, tmp_path):
    (path := tmp_path / "town.csv").write_text("Who,Details\nname,job\nAnn,model\nBo,vet\n")
    assert start_of(run(Still, people=path)).names == ["Ann", "Bo"]


def first_opinions(results):
    return [row["opinion"] for row in results.rows("snapshots") if row["round"] == 0]


@pytest.mark.parametrize("scenario", ["opinion_dynamics", "naming_game"])
class TestPeopleWinOverAScenario:
    @pytest.fixture
    def begun(self, run, scenario):
        def begin(people, **options):
            own = {"beliefs": False, "rounds": 1, "limit": 1} | options
            results = run(scenario, people=people, **own)
            return start_of(results).committed, first_opinions(results)

        return begin

    @pytest.mark.parametrize("opinion", [0.1, 0.5])
    def test_full_columns(self, begun, opinion):
        assert begun([{"committed": "no", "opinion": opinion}] * 8) == ([], [opinion] * 8)

    def test_partly_filled_columns(self, begun):
        committed, opinions = begun(PARTLY)
        assert (committed, opinions[::2]) == ([0, 1], [0.9, 0.5, 0.2])
        assert opinions[1] in (0, 1)
        assert 0.5 not in opinions[1::2]

    def test_a_blank_is_not_committed(self, begun):
        assert begun([{"name": "Ann", "committed": 1}, *[{"name": "Bo"}] * 19])[0] == [0]

    def test_persons(self, begun):
        committed, opinions = begun([Person("Ann", committed=True, opinion=0.3), *["A baker."] * 19])
        assert (committed, opinions[0]) == ([0], 0.3)

    @pytest.mark.parametrize("seed", range(4))
    def test_a_share_that_is_asked_for_is_drawn_from_the_blanks(self, begun, seed):
        assert begun(PARTLY, committed=0.5, seed=seed)[0] == [0, 1, 5]

    def test_the_scenario_s_share_holds_without_the_column(self, begun):
        committed, opinions = begun([{"opinion": 0.3}] * 8)
        assert (len(committed), opinions) == (2, [0.3] * 8)


def test_a_given_opinion_is_what_a_player_remembers_or_insists_on(run):
    people = [{"committed": "yes", "opinion": 0}, {"committed": "no", "opinion": 0.6}]
    prompts = [call["prompt"] for call in run("naming_game", people=people, limit=1, rounds=1).rows("calls")]
    counts = sorted(
        (text.count("You picked M, the other picked M"), text.count("picked Q, and")) for text in prompts
    )
    assert counts == [(3, 2), (3, 2)]


@pytest.mark.parametrize("own", [{"people": ["A baker."] * 7}, {"network": nx.cycle_graph(7)}])
def test_a_demonstration_takes_all_of_one_s_own_people(run, own):
    assert len(start_of(run("opinion_dynamics", beliefs=False, **own)).names) == 7


def test_a_scenario_s_share_does_not_bar_a_small_table(run):
    (record,) = run("opinion_dynamics", beliefs=False, people=["A baker.", "A vet."]).episodes()
    assert (record.status, [*record.notes]) == ("done", ["committed=0.2 of 2 agents is nobody"])


@pytest.mark.skipif(not FAULTS.is_dir(), reason="needs the reference files in ../shared")
@pytest.mark.filterwarnings("ignore:.*one way only")
def test_the_reference_files(run):
    def given(setting, name):
        return run("opinion_dynamics", beliefs=False, **{setting: FAULTS / name})

    path = [(0, 1), (1, 2), (2, 3), (3, 4)]
    assert start_of(given("network", "edges_with_index.csv")).ties == sorted([*path, (0, 4)])
    assert start_of(given("network", "edges_arrows.txt")).ties == path
    assert start_of(given("network", "adjacency.csv")).ties == [(0, 1), (0, 2)]
    assert start_of(given("people", "people_bio.csv")).personas[0].startswith("A baker. Keeps bees.")
    results = given("people", "people_given.csv")
    assert (start_of(results).committed, first_opinions(results)) == ([], [0.1] * 8)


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
        ({"network": [[0, 1, 1, 0], [1, 0, 1, 0]]}, "A tie is two people"),
        ({"people": PARTLY, "committed": 0.2}, "is 1 of 6 agents, but `people` has 2 committed"),
        ({"people": PARTLY, "committed": 0.8}, "is 5 of 6 agents, .* leaves 2 open"),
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
