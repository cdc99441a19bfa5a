"""The ways in from pandas."""

import io

import networkx as nx
import pandas as pd
import pytest

from sklearn_dsgas import DSGASTransformer, Graphs, Nodes
from tests.helpers import QUICK, assert_same_rows

NODES = "graph,node,kind,mass\ny,c,C,3.5\nx,b,N,1.5\ny,a,O,2.5\nx,a,C,0.5\ny,alone,C,9.5\n"
EDGES = "graph,source,target,weight,bond\ny,a,c,2.0,double\nx,b,a,3.0,single\n"
NAMES = {"node_attributes": ["kind", "mass"], "edge_attributes": "bond"}


def table(text):
    return pd.read_csv(io.StringIO(text))


def test_tables_are_joined_by_id_and_sorted_by_graph():
    x, y = nx.Graph(), nx.Graph()
    x.add_nodes_from([("b", {"kind": "N", "mass": 1.5}), ("a", {"kind": "C", "mass": 0.5})])
    y.add_nodes_from([("c", {"kind": "C", "mass": 3.5}), ("a", {"kind": "O", "mass": 2.5})])
    y.add_node("alone", kind="C", mass=9.5)
    x.add_edge("a", "b", weight=3.0, bond="single")
    y.add_edge("a", "c", weight=2.0, bond="double")
    model = DSGASTransformer(**QUICK)
    expected = model.fit_transform(Graphs.from_networkx([x, y], **NAMES))
    edges = table(EDGES)
    both_ways = pd.concat([edges, edges.rename(columns={"source": "target", "target": "source"})])
    for frame in (edges, both_ways, edges.convert_dtypes(), edges.astype("category")):
        graphs = Graphs.from_tables(frame, table(NODES), **NAMES)
        assert_same_rows(model.transform(graphs), expected)
    assert graphs[::-1].ids.tolist() == ["y", "x"]


def test_node_rows_follow_the_node_table_or_else_the_sorted_ids():
    edges = pd.DataFrame({"source": ["c", "b"], "target": ["a", "c"]})
    assert Nodes.from_tables(edges).ids.tolist() == ["a", "b", "c"]
    nodes = pd.DataFrame({"node": list("cdab"), "x": [[1.0, 0], [2, 0], [3, 0], [4, 0]]})
    result = Nodes.from_tables(edges, nodes, directed=True)
    assert result[[2, 1]].ids.tolist() == ["a", "d"]
    assert result.whole.edges.T.tolist() == [[3, 0], [0, 2]]
    assert result.whole.node_columns.values[:, 0].tolist() == [1, 2, 3, 4]
    with pytest.warns(UserWarning, match=r"node attributes \['label'\]"):
        assert Nodes.from_tables(edges, nodes.assign(label=1)).whole.node_columns.width == 2


@pytest.mark.parametrize(
    ("edges", "nodes", "message"),
    [
        (EDGES + "x,a,c,1,single", NODES, "Row 2 of the edge table has target='c', which the node"),
        (EDGES, NODES + "x,b,C,1", "Row 5 of the node table has node='b', which an earlier row"),
        (
            EDGES,
            NODES + "x,d,C,",
            "Row 5 of the node table has NaN or no value in attribute 'mass'",
        ),
        (EDGES + 'x,a,a,"1,5",single', NODES, "Row 2 of the edge table has weight='1,5'. A weight"),
        (EDGES.replace("source", "from"), NODES, "needs one column 'source', but has .*'from'"),
        (EDGES, NODES + "x,d,C,?", "Graph 0 has mass='\\?', which is not a number, at node 'd'"),
    ],
)
def test_a_bad_table_is_named(edges, nodes, message):
    with pytest.raises(ValueError, match=message):
        DSGASTransformer(**QUICK).fit(Graphs.from_tables(table(edges), table(nodes), **NAMES))
