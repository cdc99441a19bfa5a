"""Exact counts of each node's triangles, and of the nodes within a few hops of it."""

import numpy as np
from scipy import sparse

from sklearn_dsgas.graphs import spans, split_by_size

_BLOCK_WORK = 2**23


def count_by_bits(
    closed: sparse.csr_array, ptr: np.ndarray, nodes: np.ndarray, radius: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the sizes of the balls of 2 to `radius` hops round `nodes`, and their triangles.

    One breadth-first pass spreads 64 nodes of every graph at once, as the bits of a word. That is
    the fastest way in small graphs, but quadratic. The graphs come largest first, so that later
    passes need only the first few.
    """
    sizes = np.diff(ptr)
    starts, entries = spans(closed.indptr, nodes)
    counts = np.diff(starts)
    neighbour = closed.indices[entries] - np.repeat(nodes - np.arange(len(nodes)), counts)
    word, bit = np.divmod(np.arange(len(nodes)) - np.repeat(ptr[:-1], sizes), 64)
    own = np.uint64(1) << bit.astype(np.uint64)

    balls, common = np.zeros((radius - 1, len(nodes)), np.int32), np.zeros(len(entries), np.int32)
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


def count_balls(closed: sparse.csr_array, limit: int, radius: int) -> np.ndarray:
    """Return the sizes of the balls of 2 to `radius` hops, up to `limit`, in linear time.

    A ball is the union of the neighbours' smaller balls. Once one of those has reached the limit,
    so has this, and its members need not be known.
    """
    members, size, sizes = closed, np.diff(closed.indptr), []
    for _ in range(radius - 1):
        growing = np.flatnonzero(closed @ (size >= limit) == 0)
        work, size = (closed @ size)[growing], np.full(len(size), limit)
        parts = [closed[:0]]
        for run in split_by_size(work, _BLOCK_WORK):
            reached = closed[growing[run]] @ members
            size[growing[run]] = counts = np.diff(reached.indptr).clip(max=limit)
            parts.append(reached[counts < limit])
        members = sparse.vstack(parts, "csr")
        ptr = np.r_[0, np.cumsum(size * (size < limit))]
        members = sparse.csr_array((members.data, members.indices, ptr), closed.shape)
        sizes.append(size)
    return np.array(sizes)


def count_triangles(closed: sparse.csr_array) -> np.ndarray:
    """Return each node's triangles, at a cost that a hub does not raise.

    Each edge points to its end of higher degree, so no node has many going out (Chiba and
    Nishizeki 1985).
    """
    order = np.argsort(np.diff(closed.indptr), kind="stable")
    up = sparse.triu(closed[order][:, order], 1, "csr").astype(np.int32)
    down, n_up, triangles = up.T.tocsr(), np.diff(up.indptr), np.zeros(len(order))
    for run in split_by_size((up + down) @ n_up, _BLOCK_WORK):
        from_lowest, from_middle = ((first[run] @ up).multiply(up[run]) for first in (up, down))
        triangles[run] += from_lowest.sum(axis=1) + from_middle.sum(axis=1)
        np.add.at(triangles, from_middle.indices, from_middle.data)
    return triangles[np.argsort(order)]
