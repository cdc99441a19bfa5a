"""Label-free node features that message passing can't work out for itself."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sklearn_dsgas.graphs.packed import Packed, offsets, spans

RADIUS = 5
"""Neighbourhoods are measured up to so many hops."""
MAX_EXACT_NODES = 8192
"""A larger graph is taken to have no short cycles, which keeps the cost linear."""

_DEGREE_KNOTS = np.log1p([1, 2, 3, 4, 6, 10, 20])


def structural_features(graphs: Packed) -> dict[str, np.ndarray]:
    """Describe each node's place in its graph, whatever the nodes' numbering.

    Returns
    -------
    dict of str to ndarray of shape (n_nodes, width)
        Mostly logarithms. ``local``: the degree, also in soft bins; in-degree against
        out-degree; triangles and clustering; how many walks of 2 and 3 hops close a ring.
        ``range``: the number of nodes within 2 to `RADIUS` hops, and in the component.
    """
    n = graphs.node_ptr[-1]
    source, target = graphs.global_edges()
    in_degree, out_degree = np.bincount(target, minlength=n), np.bincount(source, minlength=n)
    closed = sparse.csr_array((np.ones(len(source), bool), source, offsets(in_degree)), (n, n))
    closed = closed + closed.T + sparse.eye_array(n, dtype=bool, format="csr")
    degree = np.diff(closed.indptr) - 1.0
    _, component = connected_components(closed, connection="strong")
    component_size = np.bincount(component)[component]

    trees = _tree_sizes(closed, degree)
    balls, triangles = np.minimum(trees, component_size), np.zeros(n)
    by_size = np.argsort(-graphs.n_nodes)
    ptr, nodes = spans(graphs.node_ptr, by_size[graphs.n_nodes[by_size] <= MAX_EXACT_NODES])
    if len(nodes):
        balls[:, nodes], triangles[nodes] = _count_exactly(closed, ptr, nodes)

    log_degree = np.log1p(degree)
    local = [
        log_degree,
        *(np.interp(log_degree, _DEGREE_KNOTS, knot) for knot in np.eye(len(_DEGREE_KNOTS))),
        np.log((in_degree + 1) / (out_degree + 1)),
        np.log1p(triangles),
        2 * triangles / np.maximum(degree * (degree - 1), 1),
        *np.log1p(trees[:2] - balls[:2]),
    ]
    groups = {"local": local, "range": np.log([*balls, component_size])}
    return {name: np.array(columns, np.float32).T for name, columns in groups.items()}


def _tree_sizes(closed: sparse.csr_array, degree: np.ndarray) -> np.ndarray:
    """Count the walks of up to 2, ..., RADIUS hops that never turn straight back."""
    walks = [np.ones_like(degree), degree]
    for hop in range(2, RADIUS + 1):
        onward = closed @ walks[-1] - walks[-1]
        walks.append(np.maximum(onward - (degree - (hop > 2)) * walks[-2], 0))
    return np.cumsum(walks, axis=0)[2:]


def _count_exactly(
    closed: sparse.csr_array, ptr: np.ndarray, nodes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the sizes of the balls round `nodes`, and their triangles.

    One breadth-first pass spreads 64 nodes of every graph at once, as the bits of a word.
    The graphs come largest first, so that later passes need only the first few.
    """
    sizes = np.diff(ptr)
    starts, entries = spans(closed.indptr, nodes)
    counts = np.diff(starts)
    neighbour = closed.indices[entries] - np.repeat(nodes - np.arange(len(nodes)), counts)
    word, bit = np.divmod(np.arange(len(nodes)) - np.repeat(ptr[:-1], sizes), 64)
    own = np.uint64(1) << bit.astype(np.uint64)

    balls, common = np.zeros((RADIUS - 1, len(nodes)), np.int32), np.zeros(len(entries), np.int32)
    for i in range(word.max() + 1):
        n = ptr[np.count_nonzero(sizes > 64 * i)]
        rows, near = starts[:n], neighbour[: starts[n]]
        reached = np.bitwise_or.reduceat((own[:n] * (word[:n] == i)).take(near), rows)
        for hop, ball in enumerate(balls):
            heard = reached.take(near)
            if hop == 0:
                common[: len(near)] += np.bitwise_count(heard & reached.repeat(counts[:n]))
            reached = np.bitwise_or.reduceat(heard, rows)
            ball[:n] += np.bitwise_count(reached)
    # Besides its triangles, an edge's ends have themselves in common, and a loop has all.
    return balls, (np.add.reduceat(common, starts[:-1]) - 2 * (counts - 1) - counts) / 2
