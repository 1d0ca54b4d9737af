"""NetworkX's graphs, and the formats that it reads for us: GraphML, GML, GEXF and Pajek."""

import io
import re
import shlex
from collections.abc import Callable
from typing import Any

from beacof._data.limits import MAX_ROWS, printable, quote
from beacof._data.networks.graph import Graph, Tie, from_nodes, weight_of
from beacof._errors import InputError

_OPENINGS = {
    "GraphML": re.compile(r"\A\s*(?=<)[\s\S]{0,2000}?<graphml\b"),
    "GEXF": re.compile(r"\A\s*(?=<)[\s\S]{0,2000}?<gexf\b"),
    "GML": re.compile(r"^[ \t]*graph\s*\[", re.MULTILINE),
    "Pajek": re.compile(r"^[ \t]*\*vertices\b", re.MULTILINE | re.IGNORECASE),
}
_PAJEK_PARTS = ("*network", "*vertices", "*edges", "*arcs")


def parse_graph(text: str, file: str) -> Graph | None:
    """None if the text is in none of these formats."""
    if not (kind := next((kind for kind, start in _OPENINGS.items() if start.search(text[:10_000])), None)):
        return None
    import networkx

    nx: Any = networkx  # its stubs know neither text streams nor `label=None`
    parsers: dict[str, Callable[[str], Any]] = {
        "GraphML": nx.parse_graphml,
        "GEXF": lambda text: nx.read_gexf(io.StringIO(text)),
        "GML": lambda text: nx.parse_gml(text, label=None),
        "Pajek": _pajek,
    }
    try:
        graph = parsers[kind](text)
    except Exception as error:  # a damaged file fails in the XML parser or anywhere in NetworkX
        cause = printable(str(error)[:200]) or "it ends too early"
        raise InputError(f"{file}: this {kind} file cannot be read ({cause}).") from None
    return from_networkx(_labelled(graph), file)


def _pajek(text: str) -> Any:
    """NetworkX reads one list of ties and passes over the rest in silence, so it is given each in turn."""
    import networkx as nx

    parts: list[list[str]] = []
    for line in map(str.strip, text.split("\n")):
        if line.startswith("*"):
            if (word := line.split()[0]).lower() not in _PAJEK_PARTS:
                raise ValueError(f"{word} is not supported: save it with *Edges or *Arcs")
            parts.append([line])
        elif parts and line and not line.startswith("%"):
            parts[-1].append(line)
    title, *vertices = next(part for part in parts if part[0].lower().startswith("*vertices"))
    count = int(title.split()[1])
    if count > MAX_ROWS:
        raise ValueError(f"it has more than the limit of {MAX_ROWS:,} vertices")
    if len(vertices) > count:
        raise ValueError(f"it announces {count:,} vertices, and lists {len(vertices):,}")
    # Labels need not differ, so the vertices go by their numbers until the ties are read.
    labels = {number: rest[0] if rest else number for number, *rest in map(shlex.split, vertices)}
    if len(labels) < count:  # vertices without a label need no line
        labels = {str(number): str(number) for number in range(1, count + 1)} | labels
    graph: Any = nx.MultiDiGraph()
    graph.add_nodes_from((number, {"label": label}) for number, label in labels.items())
    for part in (part for part in parts if part[0].lower().startswith(("*edges", "*arcs"))):
        ties = nx.parse_pajek(["*vertices 0", *part])
        graph.add_edges_from(ties.to_directed().edges(data=True))
    if len(graph) > count:
        raise ValueError("a tie names a vertex that is not listed")
    return graph


def _labelled(graph: Any) -> Any:
    """With each node's label or name in the place of its id, if those tell all the nodes apart."""
    import networkx as nx

    for key in ("label", "name", "Label", "Name"):
        names = {node: str(name) for node, name in nx.get_node_attributes(graph, key).items()}
        if len(set(names.values()) - {""}) == len(graph):
            return nx.relabel_nodes(graph, names)
    return graph


def from_networkx(graph: Any, file: str) -> Graph:
    ties = []
    for source, target, about in graph.edges(data=True):
        written = str(next((about[key] for key in ("weight", "Weight", "value") if key in about), 1))
        if (weight := weight_of(written)) is None:
            raise InputError(
                f"{file}: the tie of {quote(str(source))} and {quote(str(target))} has the weight "
                f"{quote(written)}, which is not a number of 0 or more."
            )
        ties.append(Tie(str(source), str(target), weight, graph.is_directed()))
    return from_nodes(list(dict.fromkeys(map(str, graph.nodes))), ties, file)
