import networkx as nx
import pytest

from beacof import InputError
from beacof._debate.topology import hearing, resolve_topology


@pytest.fixture
def topology(tmp_path):
    def resolve(text):
        (path := tmp_path / "hearing.txt").write_text(text)
        return resolve_topology(str(path))

    return resolve


@pytest.mark.parametrize(
    "text",
    [
        "a b\nb > c  # 3 hears 2\n",
        "1-2\n2->3\n",
        "A B\nC < B\n",
        "0,1,0\n1,0,1\n0,0,0\n",
        ",a,b,c\na,0,1,0\nb,1,0,1\nc,0,0,0\n",
        "\n".join(nx.generate_graphml(nx.DiGraph(["ab", "ba", "bc"]))),
    ],
)
def test_each_format_says_who_hears_whom(topology, text):
    assert hearing(topology(text), "abc") == {"a": ("b",), "b": ("a",), "c": ("b",)}


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("sender receiver\nego alter\n", "sender-receiver ego-alter"),
        ("source,target\n1,2\n", "1-2"),
        ("# nobody\n", ""),
    ],
)
def test_only_a_plain_header_is_no_tie(topology, text, kept):
    assert topology(text) == f"edges:{kept}"


@pytest.mark.parametrize(("text", "said"), [("1 2 3\n", "has the weight 3"), ("a b,c\n", "'a b' is neither")])
def test_what_a_debate_cannot_use_is_refused(topology, text, said):
    with pytest.raises(InputError, match=said):
        topology(text)
