"""networkx graphs, all four classes."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING

import numpy as np

from sklearn_dsgas.graphs.errors import GraphError, RowError, check_size
from sklearn_dsgas.graphs.formats.selection import WEIGHTS, Selection, Source, naming_advice
from sklearn_dsgas.graphs.packed import Packed, local_positions, locate, offsets
from sklearn_dsgas.graphs.packing import pack

if TYPE_CHECKING:
    import networkx as nx

Record = Mapping[Hashable, object]


def read_networkx(graphs: "Sequence[nx.Graph]", selection: Selection) -> Packed:
    """Pack networkx graphs; see `Graphs.from_networkx`."""
    # The dictionaries behind the views: reading through the views is several times slower.
    distinct = {id(graph): graph._adj for graph in graphs}
    sizes = {key: sum(map(len, adjacency.values())) for key, adjacency in distinct.items()}
    check_size(sum(map(len, graphs)), sum(sizes[id(graph)] for graph in graphs))
    n_nodes, n_edges, degrees = [], [], []
    targets: list[int] = []
    node_records: list[Record] = []
    edge_records: list[Record] = []
    for graph in graphs:
        nodes, adjacency = graph._node, graph._adj
        position = {node: i for i, node in enumerate(nodes)}
        rows, before = [adjacency[node] for node in nodes], len(targets)
        if graph.is_multigraph():
            for row in rows:
                degrees.append(sum(map(len, row.values())))
                targets += [position[node] for node, keys in row.items() for _ in keys]
                edge_records += chain.from_iterable(keys.values() for keys in row.values())
        else:
            degrees += map(len, rows)
            targets += map(position.__getitem__, chain.from_iterable(rows))
            edge_records += chain.from_iterable([row.values() for row in rows])
        node_records += nodes.values()
        n_nodes.append(len(rows))
        n_edges.append(len(targets) - before)
        _add_defaults(node_records, len(rows), graph.graph.get("node_default"))
        _add_defaults(edge_records, n_edges[-1], graph.graph.get("edge_default"))

    node_ptr, edge_ptr = offsets(n_nodes), offsets(n_edges)
    edges = np.stack([local_positions(node_ptr).repeat(degrees), np.array(targets, np.int64)])
    ids = np.fromiter(chain.from_iterable(graphs), object, node_ptr[-1])

    def at_node(error: RowError) -> GraphError:
        return error.at(locate(node_ptr, error.row), f"node {ids[error.row]!r}")

    def at_edge(error: RowError) -> GraphError:
        graph = locate(edge_ptr, error.row)
        return error.at(graph, f"edge {tuple(ids[edges[:, error.row] + node_ptr[graph]])!r}")

    def on_node(name: str) -> list[object]:
        return [record.get(name) for record in node_records]

    def on_edge(name: str) -> list[object]:
        # Gephi leaves out weights of 1. A name that no edge has is a mistake.
        is_weight = name in (WEIGHTS if selection.weight == "auto" else [selection.weight])
        default = 1 if is_weight and name in edge_names else None
        if default and selection.weight == "auto" and edge_names >= set(WEIGHTS):
            return [record.get(name, record.get(WEIGHTS[1], 1)) for record in edge_records]
        return [record.get(name, default) for record in edge_records]

    node_names, edge_names = (set().union(*filter(None, r)) for r in (node_records, edge_records))
    weights, node_columns, edge_columns, origin = selection.read(
        Source(len(node_records), node_names, on_node, at_node),
        Source(len(edge_records), edge_names, on_edge, at_edge),
        naming_advice("from_networkx"),
    )
    weight = origin.weight
    runs = pairwise(edge_ptr.tolist() if weight else ())
    weighted = np.array([any(weight in edge_records[i] for i in range(*run)) for run in runs])
    parts = edges, weights, node_columns, edge_columns
    return pack(
        n_nodes, n_edges, *parts, weighted=weighted if weight else None, node_ids=ids, origin=origin
    )


def _add_defaults(records: list[Record], count: int, defaults: Record | None) -> None:
    """Give the last records the defaults that a GraphML or GEXF file declares."""
    if defaults and count:
        records[-count:] = [{**defaults, **record} for record in records[-count:]]
