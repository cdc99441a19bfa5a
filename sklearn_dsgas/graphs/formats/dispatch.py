"""Recognise containers and the graphs in them."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby, islice
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from sklearn_dsgas.graphs.errors import GraphError, starting_at
from sklearn_dsgas.graphs.formats.adjacency import Adjacency, read_adjacency
from sklearn_dsgas.graphs.formats.nx import read_networkx
from sklearn_dsgas.graphs.formats.pyg import read_batch, read_data, read_dataset
from sklearn_dsgas.graphs.formats.selection import Selection
from sklearn_dsgas.graphs.packed import Packed

if TYPE_CHECKING:
    import networkx as nx
    from torch_geometric.data import Batch, Data, Dataset

type Graph = Data | nx.Graph | Adjacency
"""One graph in any format."""
type GraphsLike = Iterable[Graph] | Batch | Dataset
"""Graphs in any container."""

_EXPECTED = "PyG Data objects, networkx graphs or adjacency matrices"
_PYG = "torch_geometric.data"
_USUAL = Selection()


def read(X: GraphsLike, selection: Selection = _USUAL) -> Packed:
    """Pack a collection of graphs, in any supported container and format."""
    return next(read_chunks(X, None, selection))


def read_chunks(X: GraphsLike, size: int | None, selection: Selection = _USUAL) -> Iterator[Packed]:
    """Pack a collection lazily, `size` graphs at a time; what is packed already stays whole."""
    if size and (unread := getattr(X, "unread", None)):
        yield from unread()
        return
    if (whole := _read_whole(X, selection)) is not None:
        yield whole
        return
    graphs, start = iter(_items(X)), 0
    while chunk := list(islice(graphs, size)):
        with starting_at(start):
            packed = _read_list(chunk, selection)
        yield packed
        start += len(chunk)
    if not start:
        raise ValueError("Expected at least one graph, got an empty collection.")


def is_graph(X: object) -> bool:
    """Tell whether `X` is a single graph rather than a collection."""
    return not is_a(X, _PYG, "Batch") and (
        is_a(X, _PYG, "Data")
        or is_a(X, _PYG, "HeteroData")
        or is_a(X, "networkx", "Graph")
        or (_is_matrix(X) and len(set(getattr(X, "shape", ()))) == 1)
    )


def is_a(value: object, module: str, name: str) -> bool:
    """Check a type without a slow import: an instance implies that its library is loaded."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _read_whole(X: GraphsLike, selection: Selection) -> Packed | None:
    if isinstance(packed := getattr(X, "packed", None), Packed) and len(packed):
        return packed
    if is_a(X, _PYG, "Batch") and is_a(X, _PYG, "Data"):
        return read_batch(X, selection)
    if is_a(X, _PYG, "InMemoryDataset"):
        return read_dataset(X, selection)
    return None


def _items(X: GraphsLike) -> Iterable[Graph]:
    if is_a(X, _PYG, "HeteroData"):
        raise TypeError(
            "Got a HeteroData. For its nodes, pass Nodes(data, node_type=...) to "
            "DSGASNodeTransformer; for whole graphs, a list of graphs from to_homogeneous()."
        )
    if hasattr(X, "whole"):
        raise TypeError("Got Nodes, which DSGASNodeTransformer embeds. Pass a list of graphs here.")
    if _is_matrix(X):
        shape = tuple(getattr(X, "shape", ()))
        raise ValueError(
            f"Expected a collection of graphs, got a matrix of shape {shape}. "
            f"Pass a list of {_EXPECTED}; for a single adjacency matrix, pass [matrix]."
        )
    if is_graph(X):
        raise TypeError("Expected a collection of graphs, got one graph. Pass [graph].")
    if is_a(X, "pandas", "DataFrame"):
        X = np.asarray(X)
    if isinstance(X, np.ndarray) and X.ndim == 2:
        if X.shape[1] != 1:
            raise ValueError(f"Expected one column of graphs, got {X.shape[1]} columns.")
        return X[:, 0]
    if isinstance(X, str | Mapping) or not (isinstance(X, Iterable) or hasattr(X, "__getitem__")):
        raise TypeError(f"Expected a list of {_EXPECTED}, got {type(X).__name__}.")
    return X


def _read_list(graphs: list[Graph], selection: Selection) -> Packed:
    readers: dict[str, Callable[[Sequence[Graph]], Packed]] = {
        "packed": _read_packed,
        "pyg": partial(read_data, selection=selection),
        "networkx": partial(read_networkx, selection=selection),
        "matrix": read_adjacency,
    }
    first = {type(graph): i for i, graph in reversed([*enumerate(graphs)])}
    formats = {kind: _format(i, graphs[i]) for kind, i in reversed(first.items())}
    parts, start = [], 0
    for name, run in groupby(graphs, lambda graph: formats[type(graph)]):
        with starting_at(start):
            parts.append(readers[name](list(run)))
        start += len(parts[-1])
    return parts[0] if len(parts) == 1 else Packed.concatenate(parts)


def _format(i: int, graph: object) -> str:
    if is_a(graph, _PYG, "Batch"):
        raise GraphError(i, "is a Batch of graphs. Pass the batch itself, or its to_data_list().")
    if is_a(graph, _PYG, "Data"):
        return "pyg"
    if is_a(graph, "networkx", "Graph"):
        return "networkx"
    if (
        sparse.issparse(graph)
        or isinstance(graph, np.ndarray)
        or is_a(graph, "torch", "Tensor")
        or is_a(graph, "pandas", "DataFrame")
    ):
        return "matrix"
    if isinstance(getattr(graph, "packed", None), Packed):
        return "packed"
    if is_a(graph, _PYG, "HeteroData"):
        raise GraphError(i, "is a HeteroData. Convert it with to_homogeneous().")
    if isinstance(graph, str) or is_a(graph, "rdkit.Chem", "Mol"):
        raise GraphError(i, "is a text or a molecule. Use Graphs.from_smiles or SmilesToGraphs.")
    raise GraphError(i, f"is a {type(graph).__name__}; expected {_EXPECTED}.")


def _read_packed(graphs: Sequence[object]) -> Packed:
    parts: list[Packed] = [vars(graph)["packed"] for graph in graphs]
    for i, part in enumerate(parts):
        if len(part) != 1:
            raise GraphError(i, f"is itself a collection of {len(part)} graphs.")
    return Packed.concatenate(parts)


def _is_matrix(X: object) -> bool:
    if is_a(X, "pandas", "DataFrame"):
        return all(dtype.kind in "biuf" for dtype in getattr(X, "dtypes", ()))
    is_array = (isinstance(X, np.ndarray) and X.dtype != object) or is_a(X, "torch", "Tensor")
    return sparse.issparse(X) or (is_array and getattr(X, "ndim", 0) == 2)
