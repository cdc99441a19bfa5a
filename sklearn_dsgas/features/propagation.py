"""Node features at three reaches: what a node embedding can know before any training."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd, row_norms

from sklearn_dsgas.features.encoding import Encoded, Encoder
from sklearn_dsgas.features.structure import Structure
from sklearn_dsgas.graphs.matrices import Matrix, select, stack
from sklearn_dsgas.graphs.packed import Packed

RANK = 255
"""Wider features are reduced to so many principal directions; the degree adds one column."""
HOPS = 10
"""The far reach averages over 0 to so many hops."""

_LIKENESS_RANK = 32
_DEGREE_WEIGHT = 0.15
_FIT_ROWS = 50_000
_FIT_COLUMNS = 2**16


@dataclass(frozen=True, eq=False)
class NodeEncoder:
    """Reduces a graph's node features, and smooths them as far as its edges deserve.

    Attributes
    ----------
    encoder : Encoder
        It adds structural features only where the nodes have none of their own.
    columns : ndarray of shape (n_used,)
        The feature columns that are read.
    basis : ndarray of shape (n_used, rank)
    centre : ndarray of shape (rank + 1,)
    trust : float
        From 0 to 1: the neighbours' share in the reaches ``near`` and ``far``. It is high where
        they were more alike in `fit` than other nodes.
    """

    encoder: Encoder
    columns: np.ndarray
    basis: np.ndarray
    centre: np.ndarray
    trust: float

    @classmethod
    def fit(cls, graph: Packed, rng: np.random.Generator) -> Self:
        """Learn the reduction and the trust in edges."""
        encoder = Encoder.fit(graph, False, nodes_are_samples=True, max_width=None)
        if not encoder.nodes.width:
            encoder = replace(encoder, structure=Structure())
        encoded, seed = encoder.transform(graph), int(rng.integers(2**31))
        graph = encoded.graphs
        x, n = _features(encoded), graph.node_ptr[-1]
        sample = x[np.sort(rng.permutation(n)[:_FIT_ROWS])]
        counts = np.asarray((sample != 0).sum(axis=0))
        columns = np.sort(np.argsort(-counts, kind="stable")[:_FIT_COLUMNS])
        sample, likeness, least = sample[:, columns], 0.0, 1.0
        if not encoder.structure:  # Otherwise edges are all that there is.
            leading = select(x, columns) @ _axes(sample, _LIKENESS_RANK, seed)
            likeness = _likeness(leading, graph.edges, rng)
            # Unlike neighbours may be informative too, given enough nodes to find that out.
            least = np.interp(np.log(n / min(len(columns), RANK)), np.log([4, 30]), [0.15, 0.6])
        rarity = np.ones(len(columns), np.float32)
        if sparse.issparse(x):  # A rare word says more, once neighbours average out its noise.
            rarity += np.log((1 + sample.shape[0]) / (1 + counts[columns]))
            rarity **= likeness / 2
        basis = rarity[:, None] * _axes(sample * rarity, RANK, seed)
        if likeness:
            basis = basis @ _shared_with_neighbours(select(x, columns) @ basis, encoded, likeness)
        basis = np.ascontiguousarray(basis / (row_norms(sample @ basis).mean() + 1e-9), np.float32)
        centre = np.zeros(basis.shape[1] + 1, np.float32)
        self = cls(encoder, columns, basis, centre, float(least + (1 - least) * likeness))
        return replace(self, centre=self._own(x, graph).mean(0))

    def transform(self, graph: Packed) -> Encoded:
        """Return the graph with the groups ``own``, ``near`` and ``far``."""
        encoded = self.encoder.transform(graph)
        own = self._own(_features(encoded), encoded.graphs)
        smooth = _smoother(encoded)
        near = smooth @ own
        far, hop = own + near, near
        for _ in range(HOPS - 1):
            hop = smooth @ hop
            far += hop
        for x in (near, far):
            x *= self.trust / (row_norms(x)[:, None] + 1e-6)
            x += (1 - self.trust) * own
        return encoded._replace(inputs={"own": own, "near": near, "far": far}, trust=self.trust)

    def _own(self, x: Matrix, graph: Packed) -> np.ndarray:
        reduced = select(x, self.columns) @ self.basis
        # Half way to unit length: how much a node has is informative too.
        reduced /= np.sqrt(row_norms(reduced)[:, None] + 1e-6)
        degree = np.bincount(graph.global_edges()[1], minlength=len(reduced))
        own = np.hstack([reduced, _DEGREE_WEIGHT * np.log1p(degree[:, None], dtype=np.float32)])
        own -= self.centre
        return own


def _axes(x: Matrix, rank: int, seed: int) -> np.ndarray:
    """Return the principal directions of the evened rows, of shape (width, at most rank)."""
    if x.shape[1] <= rank:
        return np.eye(x.shape[1], dtype=np.float32)
    return randomized_svd(_evened(x), rank, n_iter=2, random_state=seed)[2].T


def _features(encoded: Encoded) -> Matrix:
    return stack(list(encoded.inputs.values()), axis=1)


def _evened(x: Matrix) -> Matrix:
    scaled = x * (1 / (row_norms(x)[:, None] + 1e-6))
    return scaled.tocsr() if sparse.issparse(x) else scaled


def _smoother(encoded: Encoded) -> sparse.csr_array:
    """Return GCN's normalised adjacency, with direction set aside."""
    graph, weights, n = encoded.graphs, encoded.weights, encoded.graphs.node_ptr[-1]
    adjacency = sparse.csr_array((weights.astype(np.float32), tuple(graph.global_edges())), (n, n))
    looped = adjacency.maximum(adjacency.T) + sparse.eye_array(n, dtype=np.float32, format="csr")
    scale = looped.sum(axis=1) ** -0.5
    looped.data *= scale[looped.indices] * scale.repeat(np.diff(looped.indptr))
    return looped


def _likeness(x: np.ndarray, edges: np.ndarray, rng: np.random.Generator) -> float:
    """Return how clearly neighbours are more alike than other nodes, from 0 to 1."""
    edges = edges[:, edges[0] != edges[1]]
    if not edges.size:
        return 0.0
    x = _evened(x)
    x = _evened(x - x.mean(axis=0))
    source, target = edges[:, rng.integers(edges.shape[1], size=_FIT_ROWS)]
    return float(np.interp((x[source] * x[target]).sum(1).mean(), [0.1, 0.25], [0, 1]))


def _shared_with_neighbours(x: np.ndarray, encoded: Encoded, strength: float) -> np.ndarray:
    """Return a map that damps the directions in which neighbours don't agree: mostly noise."""
    x = _evened(x)
    x -= x.mean(axis=0)
    smooth = _smoother(encoded)
    smooth.setdiag(0)
    agreement, axes = np.linalg.eigh(x.T @ (smooth @ x))
    agreement = agreement.clip(min=0)
    share = (agreement / (agreement[-8:].mean() + 1e-9)).clip(max=1)
    return axes * (share + 0.02) ** (strength / 4)
