"""Recognise containers and the graphs in them."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import Any

import numpy as np
from scipy import sparse

from sklearn_dsgas.graphs.errors import GraphError, starting_at
from sklearn_dsgas.graphs.formats.adjacency import read_adjacency
from sklearn_dsgas.graphs.formats.nx import read_networkx
from sklearn_dsgas.graphs.formats.pyg import read_batch, read_data, read_dataset
from sklearn_dsgas.graphs.packed import Packed

Reader = Callable[[Sequence[Any]], Packed]

_EXPECTED = "PyG Data objects, networkx graphs or adjacency matrices"


def read(X: Any) -> Packed:
    """Pack a collection of graphs, in any supported container and format."""
    return next(read_chunks(X, None))


def read_chunks(X: Any, size: int | None) -> Iterator[Packed]:
    """Pack a collection lazily, `size` graphs at a time; what is packed already stays whole."""
    if (whole := _read_whole(X)) is not None:
        yield whole
        return
    graphs, start = iter(_items(X)), 0
    while chunk := list(islice(graphs, size)):
        with starting_at(start):
            packed = _read_list(chunk)
        yield packed
        start += len(chunk)
    if not start:
        raise ValueError("Expected at least one graph, got an empty collection.")


def is_graph(X: Any) -> bool:
    """Tell whether `X` is a single graph rather than a collection."""
    return not _is(X, "torch_geometric.data", "Batch") and (
        _is(X, "torch_geometric.data", "Data")
        or _is(X, "torch_geometric.data", "HeteroData")
        or _is(X, "networkx", "Graph")
        or (_is_matrix(X) and X.shape[0] == X.shape[1])
    )


def _read_whole(X: Any) -> Packed | None:
    if isinstance(packed := getattr(X, "packed", None), Packed) and len(packed):
        return packed
    if _is(X, "torch_geometric.data", "Batch") and _is(X, "torch_geometric.data", "Data"):
        return read_batch(X)
    if _is(X, "torch_geometric.data", "InMemoryDataset"):
        return read_dataset(X)
    return None


def _items(X: Any) -> Iterable[Any]:
    if _is(X, "torch_geometric.data", "HeteroData"):
        raise TypeError("Got a HeteroData. Pass a list of graphs, each from to_homogeneous().")
    if hasattr(X, "whole"):
        raise TypeError("Got Nodes, which DSGASNodeTransformer embeds. Pass a list of graphs here.")
    if _is(X, "pandas", "DataFrame"):
        X = X.to_numpy()
    if _is_matrix(X):
        raise ValueError(
            f"Expected a collection of graphs, got a matrix of shape {tuple(X.shape)}. "
            f"Pass a list of {_EXPECTED}; for a single adjacency matrix, pass [matrix]."
        )
    if is_graph(X):
        raise TypeError("Expected a collection of graphs, got one graph. Pass [graph].")
    if isinstance(X, np.ndarray) and X.ndim == 2:
        if X.shape[1] != 1:
            raise ValueError(f"Expected one column of graphs, got {X.shape[1]} columns.")
        return X[:, 0]
    if isinstance(X, str | Mapping) or not (isinstance(X, Iterable) or hasattr(X, "__getitem__")):
        raise TypeError(f"Expected a list of {_EXPECTED}, got {type(X).__name__}.")
    return X


def _read_list(graphs: list[Any]) -> Packed:
    parts, start = [], 0
    for _, run in groupby(graphs, type):
        same = list(run)
        with starting_at(start):
            parts.append(_reader(same[0])(same))
        start += len(same)
    return parts[0] if len(parts) == 1 else Packed.concatenate(parts)


def _reader(graph: Any) -> Reader:
    if isinstance(getattr(graph, "packed", None), Packed):
        return _read_packed
    if _is(graph, "torch_geometric.data", "Batch"):
        raise GraphError(0, "is a Batch of graphs. Pass the batch itself, or its to_data_list().")
    if _is(graph, "torch_geometric.data", "Data"):
        return read_data
    if _is(graph, "networkx", "Graph"):
        return read_networkx
    if sparse.issparse(graph) or isinstance(graph, np.ndarray) or _is(graph, "torch", "Tensor"):
        return read_adjacency
    if _is(graph, "torch_geometric.data", "HeteroData"):
        raise GraphError(0, "is a HeteroData. Convert it with to_homogeneous().")
    if isinstance(graph, str) or _is(graph, "rdkit.Chem", "Mol"):
        raise GraphError(0, "is a text or a molecule. Use Graphs.from_smiles or SmilesToGraphs.")
    raise GraphError(0, f"is a {type(graph).__name__}; expected {_EXPECTED}.")


def _read_packed(graphs: Sequence[Any]) -> Packed:
    for i, graph in enumerate(graphs):
        if len(graph) != 1:
            raise GraphError(i, f"is itself a collection of {len(graph)} graphs.")
    return Packed.concatenate([graph.packed for graph in graphs])


def _is_matrix(X: Any) -> bool:
    is_array = isinstance(X, np.ndarray) and X.dtype != object
    return sparse.issparse(X) or ((is_array or _is(X, "torch", "Tensor")) and X.ndim == 2)


def _is(value: Any, module: str, name: str) -> bool:
    # An instance implies that its library is loaded, so no slow import is needed to check.
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))
