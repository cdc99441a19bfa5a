"""The one place where graphs are validated and their edges put in order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sklearn_dsgas.graphs.columns import Columns, Role
from sklearn_dsgas.graphs.errors import GraphError, check_size
from sklearn_dsgas.graphs.keys import keys_of
from sklearn_dsgas.graphs.matrices import hash_rows
from sklearn_dsgas.graphs.packed import Origin, Packed, local_positions, locate, offsets

_PLAIN = Origin()


def pack(
    n_nodes: Sequence[int] | np.ndarray,
    n_edges: Sequence[int] | np.ndarray,
    edges: np.ndarray,
    weights: np.ndarray | None = None,
    node_columns: Columns | None = None,
    edge_columns: Columns | None = None,
    *,
    weighted: np.ndarray | None = None,
    node_ids: np.ndarray | None = None,
    origin: Origin = _PLAIN,
) -> Packed:
    """Validate graphs that lie end to end, and merge their repeated edges.

    Parameters
    ----------
    n_nodes, n_edges : array-like of shape (n_graphs,)
        Each graph's numbers of nodes and of directed edges.
    edges : ndarray of shape (2, total_edges)
        Sources and targets, numbered within their graph.
    weights : ndarray of shape (total_edges,), optional
        Finite edge weights; by default ones.
    node_columns, edge_columns : Columns, optional
        Attributes.
    weighted : ndarray of shape (n_graphs,), optional
        Which graphs came with weights; by default all if there are `weights`, else none.
    node_ids : ndarray of shape (total_nodes,), optional
    origin : Origin, optional

    Returns
    -------
    Packed
    """
    n_nodes, n_edges = np.asarray(n_nodes, np.int64), np.asarray(n_edges, np.int64)
    check_ends(n_nodes, n_edges, edges)
    node_ptr, edge_ptr = offsets(n_nodes), offsets(n_edges)
    node_columns = node_columns or Columns.empty(node_ptr[-1])
    edge_columns = edge_columns or Columns.empty(edge_ptr[-1])
    # Ids are slow to pickle, so they stay only where an error or a join may need them.
    attributes = (*node_columns.attributes, *edge_columns.attributes)
    if len(n_nodes) > 1 and not any(
        a.levels is not None or a.role is Role.LABEL for a in attributes
    ):
        node_ids = None
    weighted = np.full(len(n_nodes), weights is not None) if weighted is None else weighted
    fields = edges.astype(np.int32), weights, weighted, node_columns, edge_columns, node_ids, origin
    return merge_repeats(Packed(node_ptr, edge_ptr, *fields))


def merge_repeats(graphs: Packed) -> Packed:
    """Sort the edges, and make one of those with the same ends and attributes.

    Their weights add up. An edge of weight zero is no edge, and a self-loop is an ordinary one.
    """
    edges, weights = graphs.edges, graphs.weights
    key = (edges[1] + np.repeat(graphs.node_ptr[:-1], graphs.n_edges)) << 32 | edges[0]
    order, first = _group_repeats(key, graphs.edge_columns)
    kept = order[first]
    if weights is not None or len(kept) < len(order):
        weights = np.add.reduceat(graphs.edge_weights()[order], first, dtype=np.float64)
        kept, weights = kept[weights != 0], weights[weights != 0]
    return replace(
        graphs,
        edge_ptr=np.searchsorted(key[kept], graphs.node_ptr << 32),
        edges=edges.take(kept, axis=1),
        weights=None if weights is None or (weights == 1).all() else weights,
        edge_columns=graphs.edge_columns.take(kept),
    )


def in_id_order(graph: Packed) -> Packed:
    """Return one graph with its nodes in an order that their ids alone decide."""
    if around := graph.surroundings:
        types = {**around.others, around.node_type: graph}
        orders = {name: np.argsort(keys_of(nodes.ids())) for name, nodes in types.items()}
        relations = (
            r._replace(matrix=r.matrix[orders[r.source]][:, orders[r.target]].sorted_indices())
            for r in around.relations
        )
        others = {name: in_id_order(nodes) for name, nodes in around.others.items()}
        graph = replace(graph, surroundings=around._replace(others=others, relations=(*relations,)))
    order = np.argsort(keys_of(graph.ids()))
    if (np.diff(order) > 0).all():
        return graph
    nodes, edges = graph.node_columns.take(order), order.argsort().astype(np.int32)[graph.edges]
    return merge_repeats(
        replace(graph, edges=edges, node_columns=nodes, node_ids=graph.ids()[order])
    )


def group_by_graph(
    graph: np.ndarray, edges: np.ndarray, n_graphs: int
) -> tuple[np.ndarray, np.ndarray, tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Lay graphs end to end, given each node's graph and edges between positions among all nodes.

    Returns
    -------
    node_order, edge_order : ndarray
        The old position of each node and edge.
    structure : tuple
        The first three arguments of `pack`.
    """
    owners = graph, graph[edges[0]]
    node_order, edge_order = (np.argsort(owner, kind="stable") for owner in owners)
    n_nodes, n_edges = (np.bincount(owner, minlength=n_graphs) for owner in owners)
    local = np.empty_like(node_order)
    local[node_order] = local_positions(offsets(n_nodes))
    return node_order, edge_order, (n_nodes, n_edges, local[edges.take(edge_order, axis=1)])


def _group_repeats(key: np.ndarray, columns: Columns) -> tuple[np.ndarray, np.ndarray]:
    """Return the order that sorts the edges, and where each distinct edge starts in it."""
    order = np.argsort(key, kind="stable")
    new = np.diff(key[order], prepend=-1) != 0
    if columns.width and not new.all():
        shared = np.flatnonzero(~new | ~np.append(new[1:], True))
        content = hash_rows(columns.values[order[shared]])
        within = np.lexsort((content, key[order[shared]]))
        order[shared], content = order[shared[within]], content[within]
        new[shared[1:]] |= content[1:] != content[:-1]
    return order, np.flatnonzero(new)


def check_ends(n_nodes: np.ndarray, n_edges: np.ndarray, edges: np.ndarray) -> None:
    """Refuse too large a collection, a graph with no nodes, and an edge to no node."""
    check_size(n_nodes.sum(dtype=float), n_edges.sum(dtype=float))
    if (n_nodes < 1).any():
        raise GraphError(int(n_nodes.argmin()), "has no nodes.")
    valid = (edges >= 0) & (edges < np.repeat(n_nodes, n_edges))
    if edges.dtype.kind == "f":
        valid &= edges == np.floor(edges)
    if not valid.all():
        edge = int(valid.all(axis=0).argmin())
        graph = locate(offsets(n_edges), edge)
        raise GraphError(
            graph,
            f"has an edge from node {edges[0, edge]} to node {edges[1, edge]}, "
            f"but its nodes are 0 to {n_nodes[graph] - 1}.",
        )
