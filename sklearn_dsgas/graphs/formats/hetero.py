"""PyG's HeteroData."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from sklearn_dsgas.graphs.cells import to_weights
from sklearn_dsgas.graphs.errors import GraphError, about, located
from sklearn_dsgas.graphs.formats.pyg import Store, edges_of, read_data
from sklearn_dsgas.graphs.formats.selection import WEIGHTS, Selection
from sklearn_dsgas.graphs.matrices import to_array
from sklearn_dsgas.graphs.packed import Packed, Relation
from sklearn_dsgas.graphs.typed import links

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData


def read_hetero(data: "HeteroData") -> tuple[dict[str, Packed], list[Relation]]:
    """Return each type's nodes, and the relations."""
    stores = {name: store.to_dict() for name, store in data.node_items()}
    edges, reached = {}, Counter[str]()
    for key, store in data.edge_items():
        with about(f"The relation {key}"):
            edges[key] = edges_of(0, store.to_dict())
        for name, ends in zip(key[::2], edges[key], strict=True):
            reached[name] = max(reached[name], int(ends.max(initial=-1)) + 1)
    nodes, relations = {}, []
    for name in (name for name in {**stores, **reached} if stores.get(name) or reached[name]):
        with about(f"The node type {name!r}"):
            nodes[name] = _nodes(stores.get(name, {}), reached[name])
    for (source, name, target), store in data.edge_items():
        if source in nodes and target in nodes:
            shape = int(nodes[source].node_ptr[-1]), int(nodes[target].node_ptr[-1])
            with about(f"The relation {source, name, target}"):
                matrix = _matrix(edges[source, name, target], store.to_dict(), shape)
            relations.append(Relation(source, name, target, matrix))
    return nodes, relations


def _nodes(store: Store, reached: int) -> Packed:
    """Pack one type. Where nothing gives its size, the edges and the labels do."""
    from torch_geometric.data import Data

    data = Data(**store)
    if "x" not in store and "num_nodes" not in store:
        data.num_nodes = max(reached, len(store.get("y", ())))
    return read_data([data], Selection(nodes_are_samples=True))


def _matrix(ends: np.ndarray, store: Store, shape: tuple[int, int]) -> sparse.csr_array:
    is_valid = ((ends >= 0) & (shape > ends.T).T & (ends % 1 == 0)).all(axis=0)
    if not is_valid.all():
        edge = tuple(ends[:, is_valid.argmin()].tolist())
        raise GraphError(
            0, f"has the edge {edge}, but its types have {shape[0]} and {shape[1]} nodes."
        )
    name = next((name for name in WEIGHTS if name in store), None)
    with located(lambda error: error.at(0, f"edge {error.row}")):
        weights = to_weights(to_array(store[name]), name) if name else None
        if weights is not None and len(weights) != ends.shape[1]:
            raise GraphError(0, f"has {ends.shape[1]} edges, but {len(weights)} weights.")
        return links(ends.astype(np.int64), weights, shape)
