"""PyG's Data, Batch and InMemoryDataset. Only the keys in `_KEYS` are read, so never labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from sklearn_dsgas.graphs.columns import Columns
from sklearn_dsgas.graphs.errors import GraphError
from sklearn_dsgas.graphs.formats.tensors import to_array
from sklearn_dsgas.graphs.packed import Packed
from sklearn_dsgas.graphs.packing import pack

_KEYS = ("x", "edge_index", "edge_weight", "edge_attr")


def read_data(graphs: Sequence[Any]) -> Packed:
    """Pack Data objects."""
    stores = [graph.to_dict() for graph in graphs]
    edges = [_edges(i, store) for i, store in enumerate(stores)]
    n_edges = [part.shape[1] for part in edges]
    n_nodes = [_count_nodes(*graph) for graph in zip(graphs, stores, edges, strict=True)]
    return _pack(
        n_nodes,
        n_edges,
        np.concatenate(edges, axis=1),
        _join(stores, "x", n_nodes, "nodes"),
        _join(stores, "edge_weight", n_edges, "edges"),
        _join(stores, "edge_attr", n_edges, "edges"),
    )


def read_batch(batch: Any) -> Packed:
    """Pack a Batch."""
    return read_data(batch.to_data_list())


def read_dataset(dataset: Any) -> Packed | None:
    """Pack an InMemoryDataset from its storage; None where items must be built one by one."""
    from torch_geometric.data import Data, InMemoryDataset

    data, slices = dataset._data, dataset.slices
    stored = type(dataset).get is InMemoryDataset.get and dataset.transform is None
    if not (stored and isinstance(data, Data) and slices and "edge_index" in slices and dataset):
        return None
    n_nodes = getattr(data, "_num_nodes", None) or ("x" in slices and slices["x"].diff().tolist())
    if not n_nodes:
        return None
    x, edges, weight, attr = (to_array(data[key]) if key in slices else None for key in _KEYS)
    index = np.asarray(dataset.indices())
    try:
        return _pack(n_nodes, slices["edge_index"].diff().numpy(), edges, x, weight, attr).take(
            index
        )
    except GraphError:
        return None  # The faulty graph may be outside this subset, or at another position in it.


def _pack(n_nodes: Any, n_edges: Any, edges: Any, x: Any, weight: Any, attr: Any) -> Packed:
    if weight is not None and weight.size != edges.shape[1]:
        raise GraphError(0, "has several columns of edge_weight. Pass them as edge_attr.")
    return pack(
        n_nodes,
        n_edges,
        edges,
        None if weight is None else weight.ravel(),
        None if x is None else Columns.from_array(x),
        None if attr is None else Columns.from_array(attr),
    )


def _edges(i: int, store: dict[str, Any]) -> np.ndarray:
    if "edge_index" not in store and ("adj_t" in store or "adj" in store):
        raise GraphError(i, "has a sparse adjacency and no edge_index. Leave out ToSparseTensor.")
    edges = to_array(store.get("edge_index", ()))
    if not edges.size:
        return np.empty((2, 0), np.int64)
    if edges.ndim != 2 or len(edges) != 2:
        raise GraphError(i, f"has an edge_index of shape {edges.shape}; expected (2, n_edges).")
    return edges


def _count_nodes(graph: Any, store: dict[str, Any], edges: np.ndarray) -> int:
    if "num_nodes" in store:
        return store["num_nodes"]
    if "x" in store:
        return np.shape(store["x"])[0]
    if store.keys() <= {*_KEYS, "y"}:  # As PyG counts, without its warning for each graph.
        return int(edges.max(initial=-1)) + 1
    return graph.num_nodes or 0


def _join(stores: list[dict[str, Any]], key: str, counts: list[int], what: str) -> Any:
    """Concatenate one attribute over the graphs that have rows for it."""
    if not any(key in store for store in stores):
        return None
    parts: dict[int, Any] = {}
    for i in np.flatnonzero(counts).tolist():
        if key not in stores[i]:
            raise GraphError(i, f"has no {key}, but other graphs do. Give it to all or to none.")
        part = to_array(stores[i][key])
        if part.shape[:1] != (counts[i],):
            raise GraphError(i, f"has {counts[i]} {what}, but {key} of shape {part.shape}.")
        parts[i] = part if part.ndim == 2 else part.reshape(counts[i], -1)
        first = next(iter(parts))
        if parts[i].shape[1] != parts[first].shape[1]:
            raise GraphError(
                i,
                f"has {parts[i].shape[1]} columns of {key}, "
                f"but the graphs before it have {parts[first].shape[1]}.",
            )
    arrays = list(parts.values())
    if len(arrays) == 1:  # One large graph's features are not copied.
        return arrays[0]
    if any(map(sparse.issparse, arrays)):
        return sparse.vstack([sparse.csr_array(array) for array in arrays])
    return np.concatenate(arrays) if arrays else None
