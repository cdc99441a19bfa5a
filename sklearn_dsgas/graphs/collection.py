"""The collection of graphs that users hold."""

from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
import torch

from sklearn_dsgas.graphs.columns import Columns, dense
from sklearn_dsgas.graphs.errors import GraphError
from sklearn_dsgas.graphs.formats import is_graph, read
from sklearn_dsgas.graphs.formats.names import Names, Selection
from sklearn_dsgas.graphs.formats.nx import read_networkx
from sklearn_dsgas.graphs.packed import Packed


class Graphs:
    """Graphs packed into a few numpy arrays, which slice like the rows of a table.

    Estimators pack what they are given. Packing once yourself saves doing so in every fit
    of a grid search, and the result pickles a thousand times faster than a list.

    Parameters
    ----------
    graphs : iterable of graphs
        PyG ``Data`` objects, networkx graphs or adjacency matrices, in any container.
    ids : array-like of shape (n_graphs,), optional
        Names for the graphs, which follow them through slicing.

    Attributes
    ----------
    packed : Packed
        The arrays.
    ids : ndarray of shape (n_graphs,)
        By default the positions.

    Examples
    --------
    >>> import networkx as nx
    >>> graphs = Graphs([nx.cycle_graph(6), nx.path_graph(3), nx.star_graph(4)])
    >>> graphs[1:]
    Graphs(2 graphs, 8 nodes, 12 directed edges)
    """

    ndim = 1

    def __init__(self, graphs: Any, ids: Any = None) -> None:
        self.packed: Packed = graphs if isinstance(graphs, Packed) else read(graphs)
        self.ids = np.arange(len(self)) if ids is None else np.asarray(ids)
        if self.ids.shape != self.shape:
            raise ValueError(f"Got ids of shape {self.ids.shape} for {len(self)} graphs.")

    @classmethod
    def from_networkx(
        cls,
        graphs: Iterable[Any],
        *,
        node_attributes: Names = None,
        edge_attributes: Names = None,
        weight: str | None = "auto",
    ) -> Self:
        """Pack networkx graphs, with the attributes that you name.

        Parameters
        ----------
        graphs : iterable of networkx graphs
        node_attributes : str or list of str, optional
            By default, whichever of ``x``, ``feature``, ``features``, ``feat`` and
            ``label`` the nodes have; a warning lists any others.
        edge_attributes : str or list of str, optional
            The same for edges, with ``edge_attr`` in place of ``x``.
        weight : str or None, default="auto"
            The attribute that holds edge weights: by default ``weight`` or ``edge_weight``
            where the edges have one. None ignores weights.

        Returns
        -------
        Graphs
        """
        if is_graph(graphs):
            raise TypeError("Expected a collection of graphs, got one graph. Pass [graph].")
        graphs = list(graphs)
        for i, graph in enumerate(graphs):
            if not hasattr(graph, "is_multigraph"):
                raise GraphError(i, f"is a {type(graph).__name__}, not a networkx graph.")
        if not graphs:
            raise ValueError("Expected at least one graph, got an empty collection.")
        return cls(read_networkx(graphs, Selection(node_attributes, edge_attributes, weight)))

    @classmethod
    def from_tables(
        cls,
        edges: Any,
        nodes: Any = None,
        *,
        graph: str = "graph",
        source: str = "source",
        target: str = "target",
        node: str = "node",
        node_attributes: Names = None,
        edge_attributes: Names = None,
        weight: str | None = "auto",
        directed: bool = False,
    ) -> Self:
        """Pack the graphs of pandas tables, in the sorted order of their ids.

        Parameters
        ----------
        edges : DataFrame
            One row an edge.
        nodes : DataFrame, optional
            One row a node. Without it, the nodes are the ends of the edges.
        graph : str, default="graph"
            The column of both tables that holds the graph's id.
        source, target : str, default="source", "target"
            The columns of `edges` that hold the ids of its ends.
        node : str, default="node"
            The column of `nodes` that holds ids, which are unique within a graph.
        node_attributes, edge_attributes, weight
            Columns, chosen as in `from_networkx`.
        directed : bool, default=False
            If False, an edge may be listed in one direction or in both.

        Returns
        -------
        Graphs
            Its `ids` are the graphs' ids.

        Examples
        --------
        >>> import pandas as pd
        >>> edges = pd.DataFrame({"graph": ["b", "a", "b"], "source": [1, 1, 2], "target": 3})
        >>> graphs = Graphs.from_tables(edges)
        >>> graphs.ids.tolist(), graphs.n_nodes.tolist()
        (['a', 'b'], [2, 3])
        """
        from sklearn_dsgas.graphs.formats.tables import Keys, read_tables

        selection = Selection(node_attributes, edge_attributes, weight)
        keys = Keys(graph, source, target, node)
        packed, ids, _ = read_tables(edges, nodes, keys, selection, directed)
        return cls(packed, ids)

    @classmethod
    def from_smiles(cls, molecules: Any) -> Self:
        """Pack molecules, with their heavy atoms as nodes. This needs RDKit.

        Atoms have their element, charge, hydrogens, hybridisation, aromaticity and
        ring membership; bonds have their type and conjugation. No row is ever dropped.

        Parameters
        ----------
        molecules : iterable of str or of RDKit molecules
            A list, a Series or a one-column table.

        Returns
        -------
        Graphs
        """
        from sklearn_dsgas.graphs.formats.molecules import read_molecules

        return cls(read_molecules(molecules))

    def to_pyg(self) -> list[Any]:
        """Return the graphs as PyG ``Data`` objects.

        Attributes become one matrix: of integers if all are categories, with text as its
        position among the sorted texts, and otherwise of floats.

        Returns
        -------
        list of Data
        """
        from torch_geometric.data import Data

        packed, n_nodes, n_edges = self.packed, self.n_nodes.tolist(), self.n_edges.tolist()
        fields: dict[str, Any] = {
            "edge_index": torch.tensor(packed.edges, dtype=torch.long).split(n_edges, dim=1),
            "num_nodes": n_nodes,
        }
        if packed.node_columns.width:
            fields["x"] = _to_tensor(packed.node_columns).split(n_nodes)
        if packed.edge_columns.width:
            fields["edge_attr"] = _to_tensor(packed.edge_columns).split(n_edges)
        if packed.weights is not None:
            fields["edge_weight"] = torch.tensor(packed.weights).float().split(n_edges)
        return [
            # A view would pickle the storage of all graphs with each one.
            Data(**{k: v[i].clone() if k != "num_nodes" else v[i] for k, v in fields.items()})
            for i in range(len(self))
        ]

    @property
    def shape(self) -> tuple[int]:
        """``(n_graphs,)``."""
        return (len(self),)

    @property
    def n_nodes(self) -> np.ndarray:
        """Each graph's number of nodes, of shape (n_graphs,)."""
        return self.packed.n_nodes

    @property
    def n_edges(self) -> np.ndarray:
        """Each graph's number of directed edges, of shape (n_graphs,)."""
        return self.packed.n_edges

    def __len__(self) -> int:
        return len(self.packed)

    def __getitem__(self, key: Any) -> Self:
        """Select by position, slice or mask. One position gives a collection of one."""
        index = positions(key, len(self))
        return type(self)(self.packed.take(index), self.ids[index])

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.fromiter(self, object, len(self))

    def __repr__(self) -> str:
        nodes, edges = self.packed.node_ptr[-1], self.packed.edge_ptr[-1]
        return f"Graphs({len(self):,} graphs, {nodes:,} nodes, {edges:,} directed edges)"


def positions(key: Any, n: int) -> np.ndarray:
    """Return the positions among `n` rows that a numpy-style index selects."""
    if isinstance(key, tuple) and key[1:] == (...,):  # How scikit-learn takes rows.
        key = key[0]
    if isinstance(key, int | np.integer):
        return np.array([range(n)[key]])
    if isinstance(key, slice):
        return np.arange(*key.indices(n))
    return np.arange(n)[key if isinstance(key, list) else np.asarray(key)].ravel()


def _to_tensor(columns: Columns) -> torch.Tensor:
    kind = torch.long if len(columns.discrete) == columns.width else torch.float32
    return torch.tensor(dense(columns.values)).to(kind)
