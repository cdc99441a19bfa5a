"""One graph's nodes as the rows of a data set."""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np

from sklearn_dsgas.graphs.collection import positions
from sklearn_dsgas.graphs.columns import Columns
from sklearn_dsgas.graphs.formats import is_graph, read
from sklearn_dsgas.graphs.formats.names import FEATURES, Names, Selection
from sklearn_dsgas.graphs.formats.nx import read_networkx
from sklearn_dsgas.graphs.formats.tensors import to_array
from sklearn_dsgas.graphs.packed import Packed
from sklearn_dsgas.graphs.packing import check_finite


class Nodes:
    """The nodes of one graph, which slice like rows. Slices share the graph and hold no labels.

    Parameters
    ----------
    graph : graph
        A PyG ``Data``, a networkx graph or an adjacency matrix. The rows are in the order of
        its nodes. Of a networkx graph's node attributes, ``x``, ``feature``, ``features`` and
        ``feat`` are used; ``label`` is not, since it is likely the class.
    features : array-like or sparse matrix of shape (n_nodes, n_features), optional
        Node features, in place of the graph's own.

    Attributes
    ----------
    whole : Packed
        The graph.
    positions : ndarray of shape (n_rows,)
        Which of its nodes the rows are.

    Examples
    --------
    >>> import networkx as nx
    >>> Nodes(nx.path_graph(5))[[4, 0]]
    Nodes(2 of 5 nodes, 8 directed edges)
    """

    ndim = 1

    def __init__(self, graph: Any, features: Any = None) -> None:
        self.whole: Packed = _read_one(graph)
        n_nodes = int(self.whole.node_ptr[-1])
        self.positions = np.arange(n_nodes)
        self._ids = _node_ids(graph) if _is_networkx(graph) else self.positions
        if features is not None:
            columns = Columns.from_array(to_array(features))
            if (n_rows := columns.values.shape[0]) != n_nodes:
                raise ValueError(f"The graph has {n_nodes} nodes, but features has {n_rows} rows.")
            check_finite(columns, self.whole.node_ptr, "node")
            self.whole = replace(self.whole, node_columns=columns)

    @classmethod
    def from_networkx(
        cls,
        graph: Any,
        *,
        node_attributes: Names = None,
        edge_attributes: Names = None,
        weight: str | None = "auto",
    ) -> Self:
        """Take a networkx graph's nodes, with the attributes that you name.

        Parameters
        ----------
        graph : networkx graph
        node_attributes, edge_attributes, weight
            As in `Graphs.from_networkx`, but ``label`` is used only where you name it.

        Returns
        -------
        Nodes
        """
        if not _is_networkx(graph):
            raise TypeError(f"Expected a networkx graph, got {type(graph).__name__}.")
        selection = Selection(node_attributes, edge_attributes, weight, FEATURES)
        nodes = cls(read_networkx([graph], selection))
        nodes._ids = _node_ids(graph)
        return nodes

    @classmethod
    def from_tables(
        cls,
        edges: Any,
        nodes: Any = None,
        *,
        source: str = "source",
        target: str = "target",
        node: str = "node",
        features: Any = None,
        node_attributes: Names = None,
        edge_attributes: Names = None,
        weight: str | None = "auto",
        directed: bool = False,
    ) -> Self:
        """Take the nodes of pandas tables: in the node table's order, or else sorted by id.

        Parameters
        ----------
        edges, nodes, source, target, node, node_attributes, edge_attributes, weight, directed
            As in `Graphs.from_tables`, but a node's ``label`` is used only where you name it.
        features : array-like or sparse matrix of shape (n_nodes, n_features), optional
            Node features in the rows' order, in place of columns.

        Returns
        -------
        Nodes
        """
        from sklearn_dsgas.graphs.formats.tables import Keys, read_tables

        if features is not None and node_attributes:
            raise ValueError("Pass features or node_attributes, not both.")
        names = node_attributes if features is None else []
        selection = Selection(names, edge_attributes, weight, FEATURES)
        keys = Keys(None, source, target, node)
        packed, _, ids = read_tables(edges, nodes, keys, selection, directed)
        result = cls(packed, features)
        result._ids = ids
        return result

    @property
    def ids(self) -> np.ndarray:
        """The rows' node ids, of shape (n_rows,)."""
        return self._ids[self.positions]

    @property
    def shape(self) -> tuple[int]:
        """``(n_rows,)``."""
        return (len(self),)

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, key: Any) -> Self:
        """Select by position, slice or mask. One position gives a view of one node."""
        view = copy(self)
        view.positions = self.positions[positions(key, len(self))]
        return view

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.fromiter(self, object, len(self))

    def __repr__(self) -> str:
        nodes, edges = self.whole.node_ptr[-1], self.whole.edge_ptr[-1]
        return f"Nodes({len(self):,} of {nodes:,} nodes, {edges:,} directed edges)"


def are_nodes(X: Any) -> bool:
    """Tell nodes, a container of their rows, or one graph from a collection of graphs."""
    if isinstance(X, Nodes) or is_graph(X):
        return True
    listed = isinstance(X, list | tuple) or hasattr(X, "dtype") or hasattr(X, "dtypes")
    rows = np.asarray(X).flat if getattr(X, "ndim", 1) == 2 else X
    return listed and isinstance(next(iter(rows), None), Nodes)


def as_nodes(X: Any) -> Nodes:
    """Return `X` as `Nodes`: it is that already, a container of their rows, or a bare graph."""
    if isinstance(X, Nodes):
        return X
    if isinstance(X, Iterable) and not is_graph(X) and not hasattr(X, "packed"):
        rows = list(np.asarray(X).ravel() if getattr(X, "ndim", 1) == 2 else X)
        if rows and all(isinstance(row, Nodes) for row in rows):
            if any(row.whole is not rows[0].whole for row in rows):
                raise ValueError(
                    "The rows are nodes of several graphs. Pass one graph's at a time."
                )
            view = copy(rows[0])
            view.positions = np.concatenate([row.positions for row in rows])
            return view
    return Nodes(X)


def _read_one(graph: Any) -> Packed:
    if isinstance(packed := getattr(graph, "packed", graph), Packed) and len(packed) == 1:
        return packed
    if _is_networkx(graph):
        return read_networkx([graph], Selection(conventional=FEATURES))
    if is_graph(graph):
        return read([graph])
    shape = f" of shape {tuple(graph.shape)}" if hasattr(graph, "shape") else ""
    raise TypeError(
        f"Expected one graph, got {type(graph).__name__}{shape}. Pass a PyG Data, a networkx "
        "graph or Nodes(adjacency, features); DSGASTransformer embeds collections of graphs."
    )


def _is_networkx(graph: Any) -> bool:
    return hasattr(graph, "is_multigraph")


def _node_ids(graph: Any) -> np.ndarray:
    return np.fromiter(graph, object, len(graph))
