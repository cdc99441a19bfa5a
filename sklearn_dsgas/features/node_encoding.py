"""Features for nodes as samples: reduced, and averaged over none, one and many hops."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd, row_norms

from sklearn_dsgas.features.encoding import Encoder
from sklearn_dsgas.features.factors import Factors
from sklearn_dsgas.features.layout import Content, Encoded, Group, Layout
from sklearn_dsgas.features.structure import Structure
from sklearn_dsgas.graphs import Packed
from sklearn_dsgas.graphs.matrices import Matrix, select, stack

RANK = 255
"""Wider features are reduced to so many principal directions; the degree adds one column."""
FIT_ROWS, FIT_COLUMNS = 50_000, 2**16
"""Directions are learnt from so many nodes, and from so many of the most frequent columns."""

HOMOPHILY_RANK = 32
"""Neighbours are compared in so many directions; in more, noise hides how alike they are."""
HOMOPHILY_COSINES = (0.1, 0.25)
"""The mean cosine between neighbours at which homophily is taken to be absent, and to be clear."""
NODES_PER_COLUMN, LEAST_NEIGHBOUR_WEIGHT = (4, 30), (0.15, 0.6)
"""Unlike neighbours may still be informative, given enough nodes for each column to find that out.

So the neighbours' least share rises from the first value to the second over that range.
"""
RARITY_POWER = 0.5
"""Of a word's inverse frequency. A rare word says more, once neighbours average out its noise."""
SHARED_DIRECTIONS, DAMPING_FLOOR, DAMPING_POWER = 8, 0.02, 0.25
"""A direction is scaled by its agreement between neighbours, over that of the best so many, plus
the floor, to this power: one in which they don't agree is mostly noise, but is never dropped."""


@dataclass(frozen=True, eq=False)
class NodeEncoder:
    """Reduces a graph's node features, and smooths them more where neighbours are more alike.

    Attributes
    ----------
    encoder : Encoder
        It adds structural features only where the nodes have none of their own.
    columns : ndarray of shape (n_used,)
        The feature columns that are read.
    basis : ndarray of shape (n_used, rank)
    centre : ndarray of shape (rank + 1,)
    neighbour_weight : float
        From 0 to 1: the neighbours' share in the groups ``near`` and ``far``.
    hops : int, default=10
        The group ``far`` averages over 0 to so many hops, about a community's diameter.
    length_power : float, default=0.5
        A row is divided by its length to this power. How much a node has is informative too, so
        rows go only half way to unit length.
    degree_weight : float, default=0.15
        Scales the log degree, to vary about as much as one leading direction does.
    """

    encoder: Encoder
    columns: np.ndarray
    basis: np.ndarray
    centre: np.ndarray
    neighbour_weight: float
    hops: int = 10
    length_power: float = 0.5
    degree_weight: float = 0.15

    @classmethod
    def fit(cls, graph: Packed, rng: np.random.Generator) -> Self:
        """Learn the reduction and the neighbours' share."""
        encoder = Encoder.fit(graph, False, nodes_are_samples=True, max_width=None)
        if not encoder.nodes.width:
            encoder = replace(encoder, structure=Structure())
        encoded, seed = encoder.transform(graph), int(rng.integers(2**31))
        x, n = _features(encoded), graph.node_ptr[-1]
        sample = x[np.sort(rng.permutation(n)[:FIT_ROWS])]
        counts = np.asarray((sample != 0).sum(axis=0))
        columns = np.sort(np.argsort(-counts, kind="stable")[:FIT_COLUMNS])
        sample, homophily, least = sample[:, columns], 0.0, 1.0
        if not encoder.structure:  # Otherwise edges are all that there is.
            leading = select(x, columns) @ _axes(sample, HOMOPHILY_RANK, seed)
            homophily = _homophily(leading, encoded.graphs.edges, rng)
            per_column = np.log(n / min(len(columns), RANK))
            least = np.interp(per_column, np.log(NODES_PER_COLUMN), LEAST_NEIGHBOUR_WEIGHT)
        rarity = np.ones(len(columns), np.float32)
        if sparse.issparse(x):
            rarity += np.log((1 + sample.shape[0]) / (1 + counts[columns]))
            rarity **= homophily * RARITY_POWER
        basis = rarity[:, None] * _axes(sample * rarity, RANK, seed)
        if homophily:
            basis = basis @ _damping(select(x, columns) @ basis, encoded, homophily)
        basis = np.ascontiguousarray(basis / (row_norms(sample @ basis).mean() + 1e-9), np.float32)
        centre = np.zeros(basis.shape[1] + 1, np.float32)
        self = cls(encoder, columns, basis, centre, float(least + (1 - least) * homophily))
        return replace(self, centre=self._own(encoded).mean(0))

    @property
    def factors(self) -> Factors | None:
        """The factors, which are found among the features before they are reduced."""
        return self.encoder.factors

    @property
    def layout(self) -> Layout:
        """The groups ``own``, ``near`` and ``far``."""
        groups = (Group(name, len(self.centre), Content.HOPS) for name in ("own", "near", "far"))
        return replace(self.encoder.layout, groups=tuple(groups))

    def transform(self, graph: Packed) -> Encoded:
        """Return the graph with its features."""
        return self.smooth(self.encoder.transform(graph))

    def smooth(self, encoded: Encoded) -> Encoded:
        """Replace what the inner encoder returned by the three groups."""
        own, smooth = self._own(encoded), _smoother(encoded)
        near = smooth @ own
        far, hop = own + near, near
        for _ in range(self.hops - 1):
            hop = smooth @ hop
            far += hop
        for x in (near, far):
            x *= self.neighbour_weight / (row_norms(x)[:, None] + 1e-6)
            x += (1 - self.neighbour_weight) * own
        return encoded._replace(layout=self.layout, inputs={"own": own, "near": near, "far": far})

    def _own(self, encoded: Encoded) -> np.ndarray:
        reduced = select(_features(encoded), self.columns) @ self.basis
        reduced /= (row_norms(reduced)[:, None] + 1e-6) ** self.length_power
        degree = np.bincount(encoded.graphs.global_edges()[1], minlength=len(reduced))
        own = np.hstack([reduced, self.degree_weight * np.log1p(degree[:, None], dtype=np.float32)])
        own -= self.centre
        return own


def _axes(x: Matrix, rank: int, seed: int) -> np.ndarray:
    """Return the principal directions of the normalised rows, of shape (width, at most rank)."""
    if x.shape[1] <= rank:
        return np.eye(x.shape[1], dtype=np.float32)
    return randomized_svd(_normalised(x), rank, n_iter=2, random_state=seed)[2].T


def _features(encoded: Encoded) -> Matrix:
    return stack([encoded.inputs[name] for name in encoded.layout.names], axis=1)


def _normalised(x: Matrix) -> Matrix:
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


def _homophily(x: np.ndarray, edges: np.ndarray, rng: np.random.Generator) -> float:
    """Return how clearly neighbours are more alike than other nodes, from 0 to 1."""
    edges = edges[:, edges[0] != edges[1]]
    if not edges.size:
        return 0.0
    x = _normalised(x)
    x = _normalised(x - x.mean(axis=0))
    source, target = edges[:, rng.integers(edges.shape[1], size=FIT_ROWS)]
    return float(np.interp((x[source] * x[target]).sum(1).mean(), HOMOPHILY_COSINES, [0, 1]))


def _damping(x: np.ndarray, encoded: Encoded, homophily: float) -> np.ndarray:
    """Return a map that shrinks the directions in which neighbours don't agree."""
    x = _normalised(x)
    x -= x.mean(axis=0)
    smooth = _smoother(encoded)
    smooth.setdiag(0)
    agreement, axes = np.linalg.eigh(x.T @ (smooth @ x))
    agreement = agreement.clip(min=0)
    share = (agreement / (agreement[-SHARED_DIRECTIONS:].mean() + 1e-9)).clip(max=1)
    return axes * (share + DAMPING_FLOOR) ** (homophily * DAMPING_POWER)
