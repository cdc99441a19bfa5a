"""Node features at three reaches: what a node embedding can know before any training."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd, row_norms

from sklearn_dsgas.graphs.columns import Matrix
from sklearn_dsgas.graphs.encoding import Encoded, Encoder
from sklearn_dsgas.graphs.packed import Packed

RANK = 256
"""Wider features are reduced to so many principal directions."""
HOPS = 10
"""The far reach averages over 0 to so many hops."""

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
    centre : ndarray of shape (rank,)
    trust : float
        From 0 to 1: how much more alike neighbours were in `fit` than other nodes.
    """

    encoder: Encoder
    columns: np.ndarray
    basis: np.ndarray
    centre: np.ndarray
    trust: float

    @classmethod
    def fit(cls, graph: Packed, rng: np.random.Generator) -> Self:
        """Learn the reduction and the trust in edges."""
        encoder = Encoder.fit(graph, structural=not graph.node_columns.width)
        x, n = _features(encoder.transform(graph)), graph.node_ptr[-1]
        sample = x[np.sort(rng.permutation(n)[:_FIT_ROWS])]
        counts = np.asarray((sample != 0).sum(axis=0))
        columns = np.sort(np.argsort(-counts, kind="stable")[:_FIT_COLUMNS])
        rarity = np.ones(len(columns), np.float32)
        if sparse.issparse(x):  # As with words, a rare feature says more.
            rarity += np.log((1 + sample.shape[0]) / (1 + counts[columns]))
            rarity **= IDF
        sample = sample[:, columns] * rarity
        axes = np.eye(len(columns), dtype=np.float32)
        if len(columns) > RANK or sparse.issparse(x):
            seed = int(rng.integers(2**31))
            axes = randomized_svd(_evened(sample), RANK, n_iter=2, random_state=seed)[2].T
        basis = np.ascontiguousarray(rarity[:, None] * axes, np.float32)
        self = cls(encoder, columns, basis, np.zeros(basis.shape[1], np.float32), 1.0)
        own = self._reduced(x)
        self = replace(self, centre=own.mean(0))
        if encoder.structural:
            return self  # Edges are all that there is.
        return replace(self, trust=_trust(own - self.centre, graph.edges, rng))

    def transform(self, graph: Packed) -> Encoded:
        """Return the graph with the groups ``own``, ``near`` and ``far``."""
        encoded = self.encoder.transform(graph)
        own = self._reduced(_features(encoded))
        own -= self.centre
        smooth = _smoother(graph, encoded.weights)
        near = smooth @ own
        far, hop = own + near, near
        for _ in range(HOPS - 1):
            hop = smooth @ hop
            far += hop
        inputs = {"own": own, "near": near, "far": far}
        for x in inputs.values():
            x /= row_norms(x)[:, None] + 1e-6
        for x in (near, far):
            x *= self.trust
            x += (1 - self.trust) * own
        if "edges" in encoded.inputs:
            inputs["edges"] = encoded.inputs["edges"]
        return encoded._replace(inputs=inputs)

    def _reduced(self, x: Matrix) -> np.ndarray:
        x = x if len(self.columns) == x.shape[1] else x[:, self.columns]
        return _evened(x @ self.basis)


IDF = 0.5


def _features(encoded: Encoded) -> Matrix:
    return encoded.inputs["structure" if "structure" in encoded.inputs else "attributes"]


def _evened(x: Matrix) -> Matrix:
    scaled = x * (1 / (row_norms(x)[:, None] + 1e-6))
    return scaled.tocsr() if sparse.issparse(x) else scaled


def _smoother(graph: Packed, weights: np.ndarray) -> sparse.csr_array:
    """Return GCN's normalised adjacency, with direction set aside."""
    n = graph.node_ptr[-1]
    adjacency = sparse.csr_array((weights.astype(np.float32), tuple(graph.edges)), (n, n))
    looped = adjacency.maximum(adjacency.T) + sparse.eye_array(n, dtype=np.float32, format="csr")
    scale = looped.sum(axis=1) ** -0.5
    looped.data *= scale[looped.indices] * scale.repeat(np.diff(looped.indptr))
    return looped


def _trust(x: np.ndarray, edges: np.ndarray, rng: np.random.Generator) -> float:
    edges = edges[:, edges[0] != edges[1]]
    if not edges.size:
        return 1.0
    source, target = edges[:, rng.integers(edges.shape[1], size=_FIT_ROWS)]
    first, second = _evened(x[source, :32]), _evened(x[target, :32])
    return float(np.interp((first * second).sum(1).mean(), [0.1, 0.25], [0.15, 1]))
