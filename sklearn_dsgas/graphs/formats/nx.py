"""networkx graphs, all four classes."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from sklearn_dsgas.graphs.columns import Columns
from sklearn_dsgas.graphs.errors import GraphError
from sklearn_dsgas.graphs.formats.names import Selection
from sklearn_dsgas.graphs.packed import Packed, offsets
from sklearn_dsgas.graphs.packing import locate, pack

Records = list[dict[Any, Any]]


def read_networkx(graphs: Sequence[Any], selection: Selection | None = None) -> Packed:
    """Pack networkx graphs; see `Graphs.from_networkx`."""
    selection = selection or Selection()
    n_nodes, n_edges, degrees = [], [], []
    targets: list[int] = []
    node_records: Records = []
    edge_records: Records = []
    for graph in graphs:
        # The dictionaries behind the views: reading through the views is several times slower.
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

    node_ptr = offsets(n_nodes)
    sources = (np.arange(node_ptr[-1]) - np.repeat(node_ptr[:-1], n_nodes)).repeat(degrees)
    edges = np.stack([sources, np.array(targets, np.int64)])
    on_nodes = _Attributes(graphs, node_records, node_ptr, None)
    on_edges = _Attributes(graphs, edge_records, offsets(n_edges), edges)
    node_names, edge_names, weight = selection.among(
        on_nodes.names, on_edges.names, "from_networkx"
    )
    return pack(
        n_nodes,
        n_edges,
        edges,
        None if weight is None else on_edges.weights(weight),
        on_nodes.columns(node_names, selection.nodes is not None),
        on_edges.columns(edge_names, selection.edges is not None),
    )


class _Attributes:
    """The attribute dictionaries of all nodes (`edges` is None) or of all edges."""

    def __init__(
        self, graphs: Sequence[Any], records: Records, ptr: np.ndarray, edges: np.ndarray | None
    ) -> None:
        self.graphs, self.records, self.ptr, self.edges = graphs, records, ptr, edges
        self.names: set[Any] = set().union(*filter(None, records))

    def columns(self, names: list[str], keep_names: bool) -> Columns:
        parts = {name: Columns.from_array(self._values(name)) for name in names if self.records}
        return Columns.from_named(parts, len(self.records), keep_names)

    def weights(self, name: str) -> np.ndarray:
        values = self._values(name)
        if values.dtype == object or values.size != len(values):
            row = next(i for i, v in enumerate(values) if isinstance(v, str) or np.size(v) != 1)
            raise self._error(row, f"has {name}={self.records[row][name]!r}, not one number,")
        return values.ravel()

    def _values(self, name: str) -> np.ndarray:
        values = [record.get(name) for record in self.records]
        kinds = set(map(type, values))
        if type(None) in kinds:
            row = next(i for i, value in enumerate(values) if value is None)
            raise self._error(row, f"has no attribute {name!r}")
        if any(issubclass(kind, str) for kind in kinds):
            for row, value in enumerate(values if len(kinds) > 1 else ()):
                if isinstance(value, float) and np.isnan(value):
                    raise self._error(row, f"has NaN in attribute {name!r}")
            return np.fromiter(values, object, len(values))
        try:
            return np.array(values)
        except ValueError:
            shapes = [np.asarray(value).shape for value in values]
            row = next(i for i, shape in enumerate(shapes) if shape != shapes[0])
            cause = f"has attribute {name!r} of shape {shapes[row]}, not {shapes[0]},"
            raise self._error(row, cause) from None

    def _error(self, row: int, cause: str) -> GraphError:
        graph, position = locate(self.ptr, row)
        ids = list(self.graphs[graph])
        if self.edges is None:
            return GraphError(graph, f"{cause} at node {ids[position]!r}.")
        source, target = self.edges[:, row]
        return GraphError(graph, f"{cause} at edge ({ids[source]!r}, {ids[target]!r}).")
