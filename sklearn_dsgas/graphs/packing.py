"""The one place where graphs are validated and their edges put in order."""

from collections.abc import Sequence

import numpy as np

from sklearn_dsgas.graphs.columns import Columns, dense
from sklearn_dsgas.graphs.errors import MAX_EDGES, MAX_NODES, GraphError, check_limit
from sklearn_dsgas.graphs.packed import Packed, offsets


def pack(
    n_nodes: Sequence[int] | np.ndarray,
    n_edges: Sequence[int] | np.ndarray,
    edges: np.ndarray,
    weights: np.ndarray | None = None,
    node_columns: Columns | None = None,
    edge_columns: Columns | None = None,
) -> Packed:
    """Validate graphs that lie end to end, and merge their repeated edges.

    Edges with the same ends and the same attributes are one edge, and their weights,
    where given, add up. An edge of weight zero is no edge. A self-loop is an ordinary edge.

    Parameters
    ----------
    n_nodes, n_edges : array-like of shape (n_graphs,)
        Each graph's numbers of nodes and of directed edges.
    edges : ndarray of shape (2, total_edges)
        Sources and targets, numbered within their graph.
    weights : ndarray of shape (total_edges,), optional
        Edge weights.
    node_columns, edge_columns : Columns, optional
        Attributes.

    Returns
    -------
    Packed
    """
    n_nodes, n_edges = np.asarray(n_nodes, np.int64), np.asarray(n_edges, np.int64)
    check_limit(n_nodes.sum(dtype=float), MAX_NODES, "nodes")
    check_limit(n_edges.sum(dtype=float), MAX_EDGES, "edges")
    if (n_nodes < 1).any():
        raise GraphError(int(n_nodes.argmin()), "has no nodes.")
    node_ptr, edge_ptr = offsets(n_nodes), offsets(n_edges)
    node_columns = node_columns or Columns.empty(node_ptr[-1])
    edge_columns = edge_columns or Columns.empty(edge_ptr[-1])
    _check_ends(edges, n_nodes, edge_ptr)
    check_finite(node_columns, node_ptr, "node")
    check_finite(edge_columns, edge_ptr, "edge")

    edges = edges.astype(np.int32)
    key = (edges[1] + np.repeat(node_ptr[:-1], n_edges)) << 32 | edges[0]
    order, first = _group_repeats(key, edge_columns)
    kept = order[first]
    if weights is not None:
        weights = _checked_weights(weights, edge_ptr)
        weights = np.add.reduceat(weights[order], first)
        kept, weights = kept[weights > 0], weights[weights > 0]
    return Packed(
        node_ptr,
        np.searchsorted(key[kept], node_ptr << 32),
        edges.take(kept, axis=1),
        None if weights is None or (weights == 1).all() else weights,
        node_columns,
        edge_columns.take(kept),
    )


def locate(ptr: np.ndarray, position: int) -> tuple[int, int]:
    """Return the graph that holds an entry, and the entry's position within it."""
    graph = int(np.searchsorted(ptr, position, side="right")) - 1
    return graph, int(position - ptr[graph])


def _group_repeats(key: np.ndarray, columns: Columns) -> tuple[np.ndarray, np.ndarray]:
    """Return the order that sorts the edges, and where each distinct edge starts in it."""
    order = np.argsort(key, kind="stable")
    new = np.diff(key[order], prepend=-1) != 0
    if columns.width and not new.all():
        values = dense(columns.values)
        order = np.lexsort((*values.T, key))
        new[1:] |= (values[order[1:]] != values[order[:-1]]).any(axis=1)
    return order, np.flatnonzero(new)


def _check_ends(edges: np.ndarray, n_nodes: np.ndarray, edge_ptr: np.ndarray) -> None:
    valid = (edges >= 0) & (edges < np.repeat(n_nodes, np.diff(edge_ptr)))
    if edges.dtype.kind == "f":
        valid &= edges == np.floor(edges)
    if not valid.all():
        edge = int(valid.all(axis=0).argmin())
        graph, _ = locate(edge_ptr, edge)
        raise GraphError(
            graph,
            f"has an edge from node {edges[0, edge]} to node {edges[1, edge]}, "
            f"but its nodes are 0 to {n_nodes[graph] - 1}.",
        )


def check_finite(columns: Columns, ptr: np.ndarray, kind: str) -> None:
    """Refuse NaN and infinity in the attributes of nodes or edges."""
    if (place := columns.first_non_finite()) is not None:
        graph, row = locate(ptr, place[0])
        raise GraphError(
            graph,
            f"has NaN or infinity in {columns.describe(place[1])} of {kind} {row}. "
            "Fill it in or leave the attribute out.",
        )


def _checked_weights(weights: np.ndarray, edge_ptr: np.ndarray) -> np.ndarray:
    weights = np.asarray(weights, np.float64)
    valid = np.isfinite(weights) & (weights >= 0)
    if not valid.all():
        edge = int(valid.argmin())
        raise GraphError(
            locate(edge_ptr, edge)[0],
            f"has an edge weight of {weights[edge]}. Weights must be finite and not negative; "
            "pass signed values as an edge attribute.",
        )
    return weights
