"""PyG's Data, Batch and InMemoryDataset. Their ``y`` and masks are never read."""

import math
from collections.abc import Mapping, Sequence
from functools import cache, partial
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse
from torch import Tensor

from sklearn_dsgas.graphs.cells import Cells
from sklearn_dsgas.graphs.errors import MAX_COLUMNS, GraphError, check_limit, check_size
from sklearn_dsgas.graphs.formats.pyg_keys import ABSENT, Collated, pack_collated
from sklearn_dsgas.graphs.formats.selection import WEIGHTS, Selection
from sklearn_dsgas.graphs.matrices import Matrix, stack, to_array
from sklearn_dsgas.graphs.packed import Packed
from sklearn_dsgas.graphs.packing import group_by_graph

if TYPE_CHECKING:
    from torch_geometric.data import Batch, Data, InMemoryDataset

type Store = Mapping[str, Tensor]


def read_data(graphs: "Sequence[Data]", selection: Selection) -> Packed:
    """Pack Data objects."""
    stores = [graph.to_dict() for graph in graphs]
    if any("edge_weight" in store for store in stores):  # Some may call it by its other name.
        for store in (s for s in stores if "weight" in s and "edge_weight" not in s):
            store["edge_weight"] = store.pop("weight")
    edges = [edges_of(i, store) for i, store in enumerate(stores)]
    n_edges = np.array([part.shape[1] for part in edges])
    check_size(0, n_edges.sum())
    n_nodes = np.array([_count_nodes(*graph) for graph in zip(graphs, stores, edges, strict=True)])
    check_size(n_nodes.sum(dtype=float), 0)

    @cache
    def rows(key: str) -> np.ndarray:
        return np.array([_length(store[key]) if key in store else ABSENT for store in stores])

    def fits(key: str, counts: np.ndarray) -> np.ndarray:
        return np.where(rows(key) == ABSENT, ABSENT, rows(key) == counts)

    keys, joined = set().union(*stores), np.concatenate(edges, axis=1)
    return pack_collated(
        Collated(n_nodes, n_edges, joined, keys, fits, partial(_join, stores)), selection
    )


def read_batch(batch: "Batch", selection: Selection) -> Packed:
    """Pack a Batch from its tensors as they stand; a transform may have changed them."""
    store, n_graphs = batch.to_dict(), batch.num_graphs
    if "batch" not in store:
        return read_data(batch.to_data_list(), selection)
    graph, edges = to_array(store["batch"]), edges_of(0, store).astype(np.int64, copy=False)
    check_size(len(graph), edges.shape[1])
    outside = ((edges < 0) | (edges >= len(graph))).any(axis=0)
    if outside.any() or (outside := graph[edges[0]] != graph[edges[1]]).any():
        ends = tuple(edges[:, outside.argmax()].tolist())
        raise ValueError(f"The Batch has the edge {ends}, which is not within one of its graphs.")
    node_order, edge_order, (n_nodes, n_edges, local) = group_by_graph(graph, edges, n_graphs)

    def cells(key: str) -> Cells:  # Collation leaves lists, such as those of text, apart.
        value = store[key]
        if isinstance(value, list) and all(isinstance(v, list | np.ndarray) for v in value):
            return [*chain.from_iterable(value)] if len(value) == n_graphs else value
        return value

    def fits(key: str, counts: np.ndarray) -> np.ndarray:
        return np.full(len(counts), _length(cells(key)) == counts.sum())

    def get(key: str, counts: np.ndarray) -> Cells:
        return _as_rows(cells(key))[node_order if counts is n_nodes else edge_order]

    return pack_collated(Collated(n_nodes, n_edges, local, store.keys(), fits, get), selection)


def read_dataset(dataset: "InMemoryDataset", selection: Selection) -> Packed | None:
    """Pack an InMemoryDataset from its storage; None where items must be built one by one."""
    from torch_geometric.data import Data, InMemoryDataset

    data, slices = dataset._data, dataset.slices
    methods = ("get", "len", "__getitem__", "__iter__", "__len__")
    is_stock = all(getattr(type(dataset), m) is getattr(InMemoryDataset, m) for m in methods)
    if not (
        is_stock and dataset.transform is None and isinstance(data, Data) and slices and dataset
    ):
        return None
    n_nodes = getattr(data, "_num_nodes", None) or ("x" in slices and slices["x"].diff().tolist())
    if (
        not n_nodes
        or "edge_index" not in slices
        or not all(isinstance(data[k], Tensor) for k in slices)
    ):
        return None
    n_edges, edges = slices["edge_index"].diff().numpy(), to_array(data["edge_index"])
    if n_edges.sum() != edges.shape[1]:
        return None

    def fits(key: str, counts: np.ndarray) -> np.ndarray:
        return slices[key].diff().numpy() == counts

    whole = Collated(
        np.array(n_nodes), n_edges, edges, slices, fits, lambda k, _: _as_rows(data[k])
    )
    try:
        return pack_collated(whole, selection).take(np.asarray(dataset.indices()))
    except GraphError:
        return None  # The faulty graph may be outside this subset, or at another position in it.


def edges_of(i: int, store: Store) -> np.ndarray:
    """Return a store's ``edge_index``, of shape (2, n_edges); `i` numbers the graph in errors."""
    if "edge_index" not in store and ("adj_t" in store or "adj" in store):
        raise GraphError(i, "has a sparse adjacency and no edge_index. Leave out ToSparseTensor.")
    edges = to_array(store.get("edge_index", ()))
    if not edges.size:
        return np.empty((2, 0), np.int64)
    if edges.ndim != 2 or len(edges) != 2:
        raise GraphError(i, f"has an edge_index of shape {edges.shape}; expected (2, n_edges).")
    return edges


def _count_nodes(graph: "Data", store: Store, edges: np.ndarray) -> int:
    if "num_nodes" in store:
        return graph.num_nodes
    if "x" in store:
        return _length(store["x"])
    if store.keys() <= {"edge_index", "edge_attr", "edge_weight", "edge_type", "y"}:
        return int(edges.max(initial=-1)) + 1  # As PyG counts, without its warning for each graph.
    return graph.num_nodes or 0


def _length(value: object) -> int:
    """Return the number of rows; a single value, which describes the whole graph, has none."""
    shape = getattr(value, "shape", None)
    return shape[0] if shape else len(value) if isinstance(value, list | tuple) else 0


def _as_rows(value: "Cells | Tensor") -> Matrix:
    if isinstance(value, list | tuple):
        return np.array(value, object)
    array = to_array(value)
    if not isinstance(array, np.ndarray):
        check_limit(array.shape[1], MAX_COLUMNS, "attribute columns")
        return sparse.csr_array(array)
    return array if array.ndim == 2 else array.reshape(len(array), math.prod(array.shape[1:]))


def _join(stores: Sequence[Store], key: str, counts: np.ndarray) -> Cells:
    """Concatenate one attribute over the graphs; those that lack it get NaN, or weights of 1."""
    filled = np.flatnonzero(counts).tolist()
    parts = {i: _as_rows(stores[i][key]) for i in filled if key in stores[i]}
    parts = {i: part if part.ndim == 2 else part[:, None] for i, part in parts.items()}
    width = next((part.shape[1] for part in parts.values()), 1)
    for i, part in parts.items():
        if part.shape[1] != width:
            cause = f"has {part.shape[1]} columns of {key}, but the graphs before it have {width}."
            raise GraphError(i, cause)
    gap = 1.0 if key in WEIGHTS else np.nan
    return stack([parts[i] if i in parts else np.full((counts[i], width), gap) for i in filled], 0)
