import gzip
import json
import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from beacof import InputError
from beacof._data.networks.reader import read_graph

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

FRIENDS = nx.Graph()
FRIENDS.add_weighted_edges_from([("Ann Lee", "Bø", 2.5), ("Bø", "Cy", 1), ("Cy", "Di", 4)])
FRIENDS.add_node("Ed")


def weights(graph):
    return {frozenset((tie.source, tie.target)): tie.weight for tie in graph.ties}


def expected(graph):
    return {frozenset(map(str, ends)): weight for *ends, weight in graph.edges(data="weight", default=1)}


def written(graph):
    return " ".join(f"{tie.source}{'>' if tie.directed else '-'}{tie.target}" for tie in graph.ties)


@pytest.mark.parametrize(
    ("text", "ties"),
    [
        (",user,friend\n0,10,11\n1,11,12\n2,12,10\n", "10-11 11-12 12-10"),
        (",who,whom\n4,Ann,Bo\n9,Cy,Di\n", "Ann-Bo Cy-Di"),
        (",Unnamed: 0,who,whom\n0,0,5,6\n1,1,6,7\n", "5-6 6-7"),
        ("index,who,whom\n0,5,6\n1,6,7\n", "5-6 6-7"),
        (",0,1\n0,10,11\n1,11,12\n", "10-11 11-12"),
        ('"who" "whom"\n"1" 5 6\n"2" 6 7\n', "5-6 6-7"),
        ('"from" "to"\n"1" 5 6\n"2" 6 7\n', "5-6 6-7"),
        (
            "1 > 2\n2->3\n4 < 3\n4 <-> 5\n5 -- 6\n6-7\n7 8\n8>9\n9 >1\n1> 3\n",
            "1>2 2>3 3>4 4-5 5-6 6-7 7-8 8>9 9>1 1>3",
        ),
        ("1\t>\t2\n2\t>\t3\n", "1>2 2>3"),
        ("1 > 2,1\n2 > 3,1\n", "1>2 2>3"),
        ('"Ann Lee" → Bo  # her friend, once\nCy > Di\n', "Ann Lee>Bo Cy>Di"),
        ("Lee, Ann\tLi, Bo\nLi, Bo\tWu, Cy\n", "Lee, Ann-Li, Bo Li, Bo-Wu, Cy"),
        ("Ann <a@x>,Bo <b@x>\nBo <b@x>,Cy\n", "Ann <a@x>-Bo <b@x> Bo <b@x>-Cy"),
        ("Ann\xa0Lee,Bo\nBo,Ann Lee\n", "Ann Lee-Bo Bo-Ann Lee"),
        ("1.000e+01 0.000e+00\n1.000e+01 2.000e+00\n", "10-0 10-2"),
        ("ZA,NA\nNA,BW\n", "ZA-NA NA-BW"),
        ("sep=;\n1;2\n2;3\n", "1-2 2-3"),
        ("Our class\n1,2\n2,3\n", "1-2 2-3"),
        ("c d\na b\nd e\n", "c-d a-b d-e"),
        ("1,2,3\n2,3,1\n3,4,2\n", "1-2 2-3 3-4"),
        ("0 1\n2 0\n", "0-1 2-0"),
        ("who,whom\n1,2\nwho,whom\n2,3\n", "1-2 2-3"),
        (json.dumps([{"to": 2, "from": 1}, {"from": 2, "to": 3}]), "1-2 2-3"),
        ('{"who": "Ann", "whom": "Bo"}\n{"who": "Cy", "whom": "Di"}\n', "Ann-Bo Cy-Di"),
        ({"Ties": [["1", "2"], [2, 3]]}, "1-2 2-3"),
        ({"Ties": [["Our class"], [None, "from", "to"], [0, "Ann", "Bo"]]}, "Ann-Bo"),
        (gzip.compress(b"1 2\n2 3\n", mtime=0), "1-2 2-3"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_edge_lists(save, text, ties):
    assert written(read_graph(save(text))) == ties


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("0,10,11\n1,11,12\n2,12,13\n3,13,10\n", "could be an index"),
        ("0,0,1\n1,0,2\n2,1,2\n3,2,3\n", "could be an index"),
        ("id,who,whom\n1,Ann,Bo\n2,Bo,Cy\n", "could be an index"),
        (",x,y\nAnn,0,1\nBo,1,0\nCy,1,1\n", "line 1: the first column has no name"),
        ("0,1,1\n1,0,0\n1,0,0\n1,1,0\n0,1,0\n", "adjacency matrix, but is not square"),
        (",a,b,c\na,0,1,x\nb,1,0,1\nc,0,1,0\n", "line 2: 'x' in this adjacency matrix"),
        ("1 > 2 > 3\n", "two people and perhaps a weight"),
        ("from,to\n1,2\n2,NA\n", "'NA' stands for a missing value"),
        ("1,2\n#REF!,2\n", "'#REF!' stands for a missing value"),
        ("source,target\n1,2,5\n2,3,6\n", "line 2: this row has more cells"),
        ("1 >\n", "two people and perhaps a weight"),
        ("1 => 2\n", "is no name"),
        ("1 2 0,5\n2 3 1,5\n", "'1 2 0' is no name"),
        ("source target\nAnn Lee Bo\n", "line 2: this row has more cells"),
        (",whom,weight\n0,Ann,2\n1,Bo,3\n", "Call them source and target"),
        ("<graphml><graph><node id='a'>", "GraphML file cannot be read"),
        ("graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "GML file cannot be read"),
        ("*Vertices 2\n*Edgeslist\n1 2\n", r"\*Edgeslist is not supported"),
        ("*Vertices 2\n*Edges\n1 3\n", "a vertex that is not listed"),
        ("*Vertices 9000000000\n", "limit of 1,000,000"),
        ("<html><p>1 2</p></html>", "neither GraphML nor GEXF"),
    ],
)
def test_what_could_be_misread_is_refused(save, text, said):
    with pytest.raises(InputError, match=f"cases.csv.*{said}"):
        read_graph(save(text))


@pytest.mark.parametrize("suffix", ["", ".gz"])
@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gml, nx.write_gexf, nx.write_pajek])
def test_graph_files_keep_names_weights_and_people_without_ties(tmp_path, write, suffix):
    write(FRIENDS, path := tmp_path / f"friends.txt{suffix}")
    graph = read_graph(path)
    assert (graph.nodes, weights(graph)) == ([*FRIENDS], expected(FRIENDS))


def test_a_pajek_file_may_have_both_arcs_and_edges_and_namesakes(save):
    text = '% two Anns\n*Vertices 4\n1 "Ann"\n2 "Ann"\n3 "Cy"\n*Arcs\n1 2 0.5\n*Edges\n2 3\n'
    graph = read_graph(save(text))
    assert (graph.nodes, written(graph)) == (["1", "2", "3", "4"], "1>2 2>3 3>2")


def test_a_graph_file_s_names_stand_for_its_ids(tmp_path):
    graph = nx.DiGraph([("n0", "n1")])
    nx.set_node_attributes(graph, {"n0": "Ann", "n1": "Bo"}, "name")
    nx.write_graphml(graph, path := tmp_path / "friends.graphml")
    assert written(read_graph(path)) == "Ann>Bo"


@pytest.mark.parametrize(
    ("text", "nodes", "ties"),
    [
        ("0,1,1\n1,0,0\n1,0,0\n", "1 2 3", "1-2 1-3"),
        (",x,y,\nx,0,1,\ny,1,0,\n", "x y", "x-y"),
        ("1 1 0\n1 1 1\n0 1 1\n", "1 2 3", "1-2 2-3"),
        ("0;0,5;0\n0;0;1\n0;1;0\n", "1 2 3", "1>2 2-3"),
        ("Our class,,,\n,A,B,C\nA,-,1,\nB,,-,2\nC,,,-\n", "A B C", "A-B B-C"),
        ("name,cy,Ann,Bo\nAnn,1,0,0\nBo,0,0,0\nCy,0,1,0\n", "Ann Bo Cy", "Ann-Cy"),
        ('"a" "b" "c"\n"a" 0 1 0\n"b" 1 0 0\n"c" 0 0 0\n', "a b c", "a-b"),
        ({"S": [[None, "Ann", "Bo"], ["Ann", 0, 1], ["Bo", 1, 0]]}, "Ann Bo", "Ann-Bo"),
    ],
)
def test_adjacency_matrices(save, text, nodes, ties):
    graph = read_graph(save(text))
    assert (graph.nodes, written(graph)) == (nodes.split(), ties)


@st.composite
def graphs(draw):
    size = draw(st.integers(3, 7))
    pairs = st.sampled_from([(a, b) for a in range(size) for b in range(a)])
    graph = nx.empty_graph(size)
    for pair in draw(st.lists(pairs, min_size=2, unique=True)):
        graph.add_edge(*pair, weight=draw(st.sampled_from([1, 1, 2, 3, 0.5])))
    label = draw(st.sampled_from([int, lambda n: n + 1, lambda n: n + 10, "p{}".format]))
    return nx.relabel_nodes(graph, {node: label(node) for node in graph})


SEEDED = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))


@SEEDED
@given(graphs(), st.booleans(), st.booleans(), st.sampled_from(",;\t"))
def test_a_matrix_reads_back_however_pandas_saves_it(save, graph, index, header, separator):
    read = read_graph(save(nx.to_pandas_adjacency(graph).to_csv(index=index, header=header, sep=separator)))
    graph = graph if index or header else nx.convert_node_labels_to_integers(graph, 1)
    assert (read.nodes, weights(read)) == ([*map(str, graph)], expected(graph))


@SEEDED
@given(
    graphs(),
    st.sampled_from([("source", "target", "weight"), ("who", "whom", "years"), (0, 1, 2)]),
    st.booleans(),
)
def test_an_edge_list_with_an_index_reads_back(save, graph, names, weighted):
    frame = pd.DataFrame(graph.edges(data="weight"), columns=names).iloc[:, : 2 + weighted]
    read = read_graph(save(frame.to_csv()))
    assert weights(read) == {pair: weight if weighted else 1 for pair, weight in expected(graph).items()}


def test_a_matrix_that_numpy_saved(tmp_path):
    np.savetxt(path := tmp_path / "ring.txt", nx.to_numpy_array(nx.cycle_graph(5)))
    assert weights(read_graph(path)) == expected(nx.cycle_graph(range(1, 6)))


def test_names_that_differ_in_case_or_spacing_are_one_person(save):
    with pytest.warns(
        UserWarning, match=r"'Ann Lee' and 'ann  lee' \(and 2 more such\) are read as one person"
    ):
        graph = read_graph(save("Ann Lee,Bo\nann  lee,07\n7,BO\n"))
    assert written(graph) == "Ann Lee-Bo Ann Lee-07 07-Bo"


def test_nodes_that_a_file_lists_apart_stay_apart_and_are_named(tmp_path):
    nx.write_graphml(nx.Graph([("aB", "Ab")]), path := tmp_path / "ids.graphml")
    with pytest.warns(UserWarning, match="'aB' and 'Ab' are listed apart"):
        assert written(read_graph(path)) == "aB-Ab"


@SEEDED
@given(
    st.lists(st.sampled_from([*'012ab,,;\t  \n\n\n"<>-#', "source", "target", "{}", "0.5"]), max_size=30),
    st.booleans(),
)
def test_any_text_is_read_or_refused_and_no_arrow_is_a_person(save, pieces, guess):
    try:
        with warnings.catch_warnings(action="ignore"):
            graph = read_graph(save("".join(pieces)), guess_header=guess)
    except InputError:
        return
    assert all(name.strip("<>-") for name in graph.nodes)
    assert {name for tie in graph.ties for name in tie[:2]} <= {*graph.nodes}
