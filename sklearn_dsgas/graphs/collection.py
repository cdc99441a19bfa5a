"""The collection of graphs that users hold."""

from collections.abc import Iterable, Iterator, Sequence
from types import EllipsisType
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from sklearn_dsgas.graphs.errors import GraphError
from sklearn_dsgas.graphs.export import to_pyg
from sklearn_dsgas.graphs.formats import GraphsLike, is_a, is_graph, read
from sklearn_dsgas.graphs.formats.selection import Names, Selection
from sklearn_dsgas.graphs.packed import Packed

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    from rdkit.Chem import Mol
    from torch_geometric.data import Data

type Key = int | slice | ArrayLike | tuple[ArrayLike, EllipsisType]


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

    def __init__(self, graphs: "GraphsLike | Packed", ids: ArrayLike | None = None) -> None:
        self.packed: Packed = graphs if isinstance(graphs, Packed) else read(graphs)
        ids = ids_of(graphs) if ids is None else ids
        self.ids = np.arange(len(self)) if ids is None else np.asarray(ids)
        if self.ids.shape != self.shape:
            raise ValueError(f"Got ids of shape {self.ids.shape} for {len(self)} graphs.")

    @classmethod
    def from_networkx(
        cls,
        graphs: "Iterable[nx.Graph]",
        *,
        node_attributes: Names = None,
        edge_attributes: Names = None,
        weight: str | None = "auto",
        categorical: Names = None,
    ) -> Self:
        """Pack networkx graphs, with the attributes that you name.

        Parameters
        ----------
        graphs : iterable of networkx graphs
        node_attributes : str or list of str, optional
            By default, whichever of ``x``, ``feature``, ``features``, ``feat`` and
            ``label`` the nodes have; a warning lists any others. ``x`` is left out where it is a
            coordinate, and ``label`` where it holds names or the graph's class.
        edge_attributes : str or list of str, optional
            The same for edges, with ``edge_attr`` in place of ``x``.
        weight : str or None, default="auto"
            The attribute that holds edge weights: by default ``weight`` or ``edge_weight``
            where the edges have one. None ignores weights.
        categorical : str or list of str, optional
            Attributes that hold categories although they look like numbers, such as ``"3.10"``.

        Returns
        -------
        Graphs
        """
        if is_graph(graphs):
            raise TypeError("Expected a collection of graphs, got one graph. Pass [graph].")
        graphs = list(graphs)
        for i, graph in enumerate(graphs):
            if not is_a(graph, "networkx", "Graph"):
                raise GraphError(i, f"is a {type(graph).__name__}, not a networkx graph.")
        return cls(read(graphs, Selection(node_attributes, edge_attributes, weight, categorical)))

    @classmethod
    def from_tables(
        cls,
        edges: "pd.DataFrame",
        nodes: "pd.DataFrame | None" = None,
        *,
        graph: str = "graph",
        source: str = "source",
        target: str = "target",
        node: str = "node",
        node_attributes: Names = None,
        edge_attributes: Names = None,
        weight: str | None = "auto",
        categorical: Names = None,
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
        node_attributes, edge_attributes, weight, categorical
            Columns, chosen as in `from_networkx`. A pandas ``Categorical`` is always a category.
        directed : bool, default=False
            If False, an edge may be listed in one direction, or in both with the same weight.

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

        selection = Selection(node_attributes, edge_attributes, weight, categorical)
        keys = Keys(graph, source, target, node)
        packed, ids, _ = read_tables(edges, nodes, keys, selection, directed)
        return cls(packed, ids)

    @classmethod
    def from_smiles(
        cls,
        molecules: "Iterable[str | Mol]",
        *,
        atom_features: Names = None,
        bond_features: Names = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> Self:
        """Pack molecules, with their heavy atoms as nodes. This needs RDKit.

        No row is ever dropped: one error names all that are no molecules.

        Parameters
        ----------
        molecules : iterable of str or of RDKit molecules
            A list, a Series or a one-column table.
        atom_features, bond_features : str or list of str, optional
            By default all. :doc:`/molecules` lists them.
        n_jobs : int, optional
            The number of processes that read at once.
        verbose : int, default=0
            Above zero, show a progress bar.

        Returns
        -------
        Graphs

        See Also
        --------
        is_molecule : Marks the rows that can be read.
        """
        from sklearn_dsgas.graphs.formats.molecules import MoleculeReader, as_rows

        reader = MoleculeReader.of(atom_features, bond_features, n_jobs, verbose)
        return cls(reader.read(as_rows(molecules)))

    def to_pyg(self) -> "list[Data]":
        """Return the graphs as PyG ``Data`` objects.

        The attributes that a fit would use become one matrix: of integers if all are categories,
        with text as its position among the sorted texts, and otherwise of floats. Atoms'
        chemistry goes under the key ``chemistry``.

        Returns
        -------
        list of Data
        """
        return to_pyg(self.packed)

    def label_order(self, index: "pd.Index") -> np.ndarray | slice:
        """Return each graph's position in labels with this index."""
        from sklearn_dsgas.graphs.formats.frames import label_order

        return label_order(index, self.ids)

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

    def __getitem__(self, key: Key) -> "Graphs":
        """Select by position, slice or mask. One position gives a collection of one."""
        index = positions(key, len(self))
        return Graphs(self.packed.take(index), self.ids[index])

    def __iter__(self) -> Iterator["Graphs"]:
        return (self[i] for i in range(len(self)))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.fromiter(self, object, len(self))

    def __repr__(self) -> str:
        nodes, edges = self.packed.node_ptr[-1], self.packed.edge_ptr[-1]
        return f"Graphs({len(self):,} graphs, {nodes:,} nodes, {edges:,} directed edges)"


def positions(key: Key, n: int) -> np.ndarray:
    """Return the positions among `n` rows that a numpy-style index selects."""
    if isinstance(key, tuple) and key[1:] == (...,):  # How scikit-learn takes rows.
        return positions(key[0], n)
    if isinstance(key, int | np.integer):
        return np.array([range(n)[key]])
    if isinstance(key, slice):
        return np.arange(*key.indices(n))
    return np.arange(n)[key if isinstance(key, list) else np.asarray(key)].ravel()


def ids_of(X: object) -> np.ndarray | None:
    """Return the ids of `Graphs`, or of a list or an array of its rows."""
    if isinstance(X, Graphs):
        return X.ids
    if (
        isinstance(X, Sequence | np.ndarray)
        and len(X)
        and all(isinstance(row, Graphs) for row in X)
    ):
        return np.concatenate([row.ids for row in X])
    return None
