"""Parts of very large graphs, which stand in for them in training."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from sklearn_dsgas.features.layout import Encoded
from sklearn_dsgas.graphs import Packed, offsets

MAX_NODES, MAX_SIZE = 8192, 200_000
"""The most nodes, and nodes plus edges, of one graph in training, which keeps all its states."""


def cropped(encoded: Encoded, rng: np.random.Generator) -> Encoded:
    """Cut each oversized graph down to a random node's surroundings, with their features."""
    graphs = encoded.graphs
    oversized = np.flatnonzero((graphs.n_nodes > MAX_NODES) | (graphs.sizes > MAX_SIZE))
    if not len(oversized):
        return encoded
    kept = np.ones(graphs.node_ptr[-1], bool)
    for i in oversized.tolist():
        kept[slice(*graphs.node_ptr[i : i + 2])] = _surroundings(graphs, i, rng)
    ends, before = graphs.global_edges(), offsets(kept)
    inside = kept[ends].all(axis=0)
    node_ptr, edge_ptr = before[graphs.node_ptr], offsets(inside)[graphs.edge_ptr]
    part = replace(
        graphs,
        node_ptr=node_ptr,
        edge_ptr=edge_ptr,
        edges=before[ends[:, inside]] - node_ptr[:-1].repeat(np.diff(edge_ptr)),
        weights=None if graphs.weights is None else graphs.weights[inside],
        node_columns=graphs.node_columns.take(kept),
        edge_columns=graphs.edge_columns.take(inside),
        node_ids=None,
    )
    return encoded._replace(
        graphs=part,
        inputs={name: x[kept] for name, x in encoded.inputs.items()},
        weights=encoded.weights[inside],
        edge_inputs=None if encoded.edge_inputs is None else encoded.edge_inputs[inside],
        colours=None if encoded.colours is None else encoded.colours[kept],
        edge_colours=None if encoded.edge_colours is None else encoded.edge_colours[inside],
    )


def _surroundings(graphs: Packed, i: int, rng: np.random.Generator) -> np.ndarray:
    """Return a mask of the nodes that a breadth-first search reaches first."""
    n, edges = graphs.n_nodes[i], graphs.edges[:, slice(*graphs.edge_ptr[i : i + 2])]
    adjacency = sparse.csr_array((np.ones(edges.shape[1]), tuple(edges)), (n, n))
    reached = breadth_first_order(adjacency, rng.integers(n), False, return_predecessors=False)
    rank = np.argsort(np.r_[reached, np.delete(np.arange(n), reached)])
    sizes = np.cumsum(1 + np.bincount(rank[edges].max(axis=0), minlength=n))
    return rank < np.clip(sizes.searchsorted(MAX_SIZE), 1, MAX_NODES)
