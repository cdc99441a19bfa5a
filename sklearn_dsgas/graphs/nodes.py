"""One graph's nodes as the rows of a data set."""

import warnings
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy import sparse

from sklearn_dsgas.graphs.cells import to_columns
from sklearn_dsgas.graphs.collection import Graphs, Key, positions
from sklearn_dsgas.graphs.errors import located
from sklearn_dsgas.graphs.formats import Graph, is_a, is_graph, read
from sklearn_dsgas.graphs.formats.hetero import read_hetero
from sklearn_dsgas.graphs.formats.selection import Names, Selection
from sklearn_dsgas.graphs.keys import find_ids
from sklearn_dsgas.graphs.matrices import to_array
from sklearn_dsgas.graphs.packed import Packed
from sklearn_dsgas.graphs.typed import pack_typed

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    from torch_geometric.data import HeteroData

type FeaturesLike = ArrayLike | sparse.sparray | pd.DataFrame
type NodesLike = Nodes | Iterable[Nodes] | Graph
"""Nodes, a container of their rows, or a bare graph."""


class Nodes:
    """The nodes of one graph, which slice like rows. Slices share the graph and hold no labels.

    Parameters
    ----------
    graph : graph
        A PyG ``Data`` or ``HeteroData``, a networkx graph or an adjacency matrix. The rows are in
        the order of its nodes. Of a networkx graph's node attributes, ``x``, ``feature``,
        ``features`` and ``feat`` are used; ``label`` is not, since it is likely the class.
    features : array-like, sparse matrix or DataFrame of shape (n_nodes, n_features), optional
        Node features, in place of the graph's own. A DataFrame's rows are joined to the nodes by
        id, and its columns are matched by name.
    node_type : str, optional
        For a ``HeteroData``: the type whose nodes are the rows, and whose features `features`
        replaces. The other types and all relations are their surroundings.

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

    def __init__(
        self,
        graph: "Graph | HeteroData | Graphs | Packed",
        features: "FeaturesLike | None" = None,
        *,
        node_type: str | None = None,
    ) -> None:
        if is_a(graph, "torch_geometric.data", "HeteroData"):
            graph = pack_typed(node_type, *read_hetero(graph))
        elif node_type is not None:
            raise TypeError("node_type is for a HeteroData; for tables, use Nodes.from_tables.")
        selection = Selection(None if features is None else [], nodes_are_samples=True)
        whole, ids = _read_one(graph, selection), _node_ids(graph)
        self._set(whole, whole.node_ids if ids is None else ids, features)

    def _set(self, whole: Packed, ids: np.ndarray | None, features: "FeaturesLike | None") -> Self:
        self.whole, self.positions = replace(whole, node_ids=ids), np.arange(whole.node_ptr[-1])
        self._ids, self._by_id = self.positions if ids is None else ids, False
        if features is None:
            return self
        if is_a(features, "pandas", "DataFrame") or is_a(features, "pandas", "Series"):
            from sklearn_dsgas.graphs.formats.frames import features_of

            columns = features_of(features, self._ids, has_names=ids is not None)
            self._by_id = ids is not None and {*map(str, ids)} <= {
                *map(str, getattr(features, "index", ()))
            }
        else:
            columns = to_columns(features if isinstance(features, list) else to_array(features))
        if columns.n_rows != len(self):
            raise ValueError(
                f"The graph has {len(self)} nodes, but features has {columns.n_rows} rows."
            )
        self.whole = replace(whole, node_columns=columns, node_ids=ids)
        with located(self.whole.at_node):
            columns.check_complete()
        return self

    @classmethod
    def from_networkx(
        cls,
        graph: "nx.Graph",
        *,
        node_attributes: Names = None,
        edge_attributes: Names = None,
        weight: str | None = "auto",
        categorical: Names = None,
    ) -> Self:
        """Take a networkx graph's nodes, with the attributes that you name.

        Parameters
        ----------
        graph : networkx graph
        node_attributes, edge_attributes, weight, categorical
            As in `Graphs.from_networkx`, but ``label`` is used only where you name it.

        Returns
        -------
        Nodes
        """
        if not is_a(graph, "networkx", "Graph"):
            raise TypeError(f"Expected a networkx graph, got {type(graph).__name__}.")
        names = node_attributes, edge_attributes, weight, categorical
        packed = read([graph], Selection(*names, nodes_are_samples=True))
        return cls(packed)._set(packed, _node_ids(graph), None)

    @classmethod
    def from_tables(
        cls,
        edges: "pd.DataFrame",
        nodes: "pd.DataFrame | None" = None,
        *,
        source: str = "source",
        target: str = "target",
        node: str = "node",
        features: "FeaturesLike | None" = None,
        node_attributes: Names = None,
        edge_attributes: Names = None,
        weight: str | None = "auto",
        categorical: Names = None,
        directed: bool = False,
        node_type: str | None = None,
        type_column: str = "type",
        relation: str = "relation",
    ) -> Self:
        """Take the nodes of pandas tables: in the node table's order, or else sorted by id.

        Parameters
        ----------
        edges, nodes, source, target, node, directed
            As in `Graphs.from_tables`.
        node_attributes, edge_attributes, weight, categorical
            As there, but a node's ``label`` is used only where you name it.
        features : array-like, sparse matrix or DataFrame of shape (n_nodes, n_features), optional
            Node features in place of columns, as in `Nodes`.
        node_type : str, optional
            Read a typed graph, in which the nodes of this type are the rows. Each type has those
            of `node_attributes` that are not blank for all its nodes.
        type_column : str, default="type"
            The node table's column of types. Where types share ids, or there is no node table,
            the edge table needs the ends' types too: by default ``source_type``, ``target_type``.
        relation : str, default="relation"
            The edge table's column of relations. Without it, two types have one relation.

        Returns
        -------
        Nodes
        """
        from sklearn_dsgas.graphs.formats.tables import Keys, read_tables
        from sklearn_dsgas.graphs.formats.typed_tables import TypeKeys, read_typed_tables

        keys = Keys(None, source, target, node)
        if node_type is None:
            if features is not None and node_attributes:
                raise ValueError("Pass features or node_attributes, not both.")
            names = node_attributes if features is None else []
            selection = Selection(
                names, edge_attributes, weight, categorical, nodes_are_samples=True
            )
            packed = read_tables(edges, nodes, keys, selection, directed)[0]
        elif edge_attributes or directed:
            raise ValueError(
                "A typed graph has relations in place of edge_attributes and directed."
            )
        else:
            selection = Selection(node_attributes, [], weight, categorical, nodes_are_samples=True)
            type_keys = TypeKeys(type_column, relation)
            packed = pack_typed(
                node_type, *read_typed_tables(edges, nodes, keys, type_keys, selection)
            )
        ids = packed.ids()
        result = cls(packed)._set(packed, ids, features)
        if (
            nodes is None
            and result._by_id
            and (spare := len(getattr(features, "index", ())) - len(ids))
        ):
            warnings.warn(
                f"{spare} rows of features are in no edge. A node table would keep them.",
                stacklevel=2,
            )
        return result

    @property
    def ids(self) -> np.ndarray:
        """The rows' node ids, of shape (n_rows,)."""
        return self._ids[self.positions]

    @property
    def loc(self) -> "ById":
        """Selects rows by node id: ``nodes.loc[["ann", "bob"]]``, in that order."""
        return ById(self)

    @property
    def shape(self) -> tuple[int]:
        """``(n_rows,)``."""
        return (len(self),)

    def label_order(self, index: "pd.Index") -> np.ndarray | slice:
        """Return each row's position in labels with this index."""
        from sklearn_dsgas.graphs.formats.frames import label_order

        return label_order(index, self.ids, self._by_id)

    def all(self) -> Self:
        """Return all nodes of the graph that these are a part of."""
        view = copy(self)
        view.positions = np.arange(len(self._ids))
        return view

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, key: Key) -> Self:
        """Select by position, slice or mask. One position gives a view of one node."""
        view = copy(self)
        view.positions = self.positions[positions(key, len(self))]
        return view

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.fromiter(self, object, len(self))

    def __repr__(self) -> str:
        nodes, edges = self.whole.node_ptr[-1], self.whole.edge_ptr[-1]
        if around := self.whole.surroundings:
            kind, labels = around.node_type, [relation.label for relation in around.relations]
            return f"Nodes({len(self):,} of {nodes:,} of type {kind!r}, relations {labels})"
        return f"Nodes({len(self):,} of {nodes:,} nodes, {edges:,} directed edges)"


class ById:
    """Looks nodes up by id, for `Nodes.loc`."""

    def __init__(self, nodes: Nodes) -> None:
        self.nodes = nodes

    def __getitem__(self, ids: object) -> Nodes:
        """Select one id, or a list, array, Series or Index of them."""
        is_many = isinstance(ids, Iterable) and not isinstance(ids, str | tuple)
        return self.nodes[self.rows(ids if isinstance(ids, Iterable) and is_many else [ids])]

    def rows(self, ids: Iterable[object]) -> np.ndarray:
        """Return the row of each id."""
        wanted = np.asarray(ids) if hasattr(ids, "dtype") else np.fromiter(ids, object)
        if wanted.dtype == bool or wanted.ndim != 1:
            raise TypeError("loc takes a flat list of ids. For a mask, use nodes[mask].")
        rows = find_ids(wanted, self.nodes.ids)
        if (missing := rows < 0).any():
            first = wanted.item(missing.argmax())
            raise KeyError(f"{missing.sum()} ids are not among these nodes, such as {first!r}.")
        return rows


def are_nodes(X: object) -> bool:
    """Tell nodes, a container of their rows, or one graph from a collection of graphs."""
    if isinstance(X, Nodes) or is_graph(X):
        return True
    listed = isinstance(X, list | tuple) or hasattr(X, "dtype") or hasattr(X, "dtypes")
    rows = np.asarray(X).flat if getattr(X, "ndim", 1) == 2 else X
    return listed and isinstance(rows, Iterable) and isinstance(next(iter(rows), None), Nodes)


def as_nodes(X: NodesLike) -> Nodes:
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


def _read_one(graph: "Graph | Graphs | Packed", selection: Selection) -> Packed:
    packed = graph.packed if isinstance(graph, Graphs) else graph
    if isinstance(packed, Packed) and len(packed) == 1:
        return packed
    if is_graph(graph):
        return read([graph], selection)
    shape = f" of shape {tuple(graph.shape)}" if hasattr(graph, "shape") else ""
    raise TypeError(
        f"Expected one graph, got {type(graph).__name__}{shape}. Pass a PyG Data, a networkx "
        "graph or Nodes(adjacency, features); DSGASTransformer embeds collections of graphs."
    )


def _node_ids(graph: Graph) -> np.ndarray | None:
    """Return the nodes' ids, in the formats that have any."""
    if is_a(graph, "pandas", "DataFrame"):
        from sklearn_dsgas.graphs.formats.frames import node_ids_of

        return node_ids_of(graph)
    return np.fromiter(graph, object, len(graph)) if is_a(graph, "networkx", "Graph") else None
