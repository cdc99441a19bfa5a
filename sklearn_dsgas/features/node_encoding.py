"""Features for nodes as samples: reduced, and averaged over none, one and many hops."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd, row_norms

from sklearn_dsgas.features.averaging import product, random_walk
from sklearn_dsgas.features.encoding import Encoder, without_blank
from sklearn_dsgas.features.factors import Factors
from sklearn_dsgas.features.layout import Content, Encoded, Group, Layout
from sklearn_dsgas.features.position import Network, Position
from sklearn_dsgas.features.structure import Structure
from sklearn_dsgas.graphs import Packed
from sklearn_dsgas.graphs.matrices import Matrix, select, stack

RANK = 255
"""Wider features are reduced to so many principal directions; the degree adds one column."""
FIT_ROWS, FIT_COLUMNS = 50_000, 2**16
"""Directions are learnt from so many nodes, and from so many of the most frequent columns."""

HOPS_APART = 6
"""Where features are so few that there is room, so many hops also stand side by side. Where
neighbours differ, the differences between hops can say more than their average."""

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
    hops_apart : int, default=0
        So many hops also have columns of their own in ``far``, and the first of them in ``near``.
    apart_gain : float, default=3.0
        Scales those columns, since averaging shrinks them.
    """

    encoder: Encoder
    columns: np.ndarray
    basis: np.ndarray
    centre: np.ndarray
    neighbour_weight: float
    hops: int = 10
    length_power: float = 0.5
    degree_weight: float = 0.15
    hops_apart: int = 0
    apart_gain: float = 3.0

    @classmethod
    def fit(
        cls, graph: Packed, rng: np.random.Generator, position: bool | None = None, rank: int = RANK
    ) -> Self:
        """Learn the reduction and the neighbours' share; by default, position if no features."""
        encoder = Encoder.fit(without_blank(graph), False, nodes_are_samples=True, max_width=None)
        if not encoder.nodes.width:
            encoder = replace(encoder, structure=Structure(), ignores_blank=True)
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
        basis = rarity[:, None] * _axes(sample * rarity, rank, seed)
        if homophily:
            basis = basis @ _damping(select(x, columns) @ basis, encoded, homophily)
        basis = np.ascontiguousarray(basis / (row_norms(sample @ basis).mean() + 1e-9), np.float32)
        centre = np.zeros(basis.shape[1] + 1, np.float32)
        if not encoder.nodes.width if position is None else position:
            network = Network.of(encoded.graphs, encoded.weights)
            encoder = replace(
                encoder, position=Position.fit(network, rng) if network.adjacency.nnz else None
            )
        apart = HOPS_APART * (not encoder.structure and len(centre) * (HOPS_APART + 1) <= RANK)
        weight = float(least + (1 - least) * homophily)
        self = cls(encoder, columns, basis, centre, weight, hops_apart=apart)
        return replace(self, centre=self.own(encoded).mean(0))

    @property
    def factors(self) -> Factors | None:
        """The factors, which are found among the features before they are reduced."""
        return self.encoder.factors

    @property
    def layout(self) -> Layout:
        """The groups ``own``, ``near`` and ``far``, and ``position`` if there is one."""
        inner, apart = (
            self.encoder.layout,
            {"own": 0, "near": min(self.hops_apart, 1), "far": self.hops_apart},
        )
        groups = (
            Group(name, len(self.centre) * (1 + n), Content.HOPS) for name, n in apart.items()
        )
        return replace(inner, groups=(*groups, *inner.holding(Content.POSITION)))

    def transform(self, graph: Packed) -> Encoded:
        """Return the graph with its features."""
        return self.smooth(self.encoder.transform(graph))

    def smooth(self, encoded: Encoded) -> Encoded:
        """Replace what the inner encoder returned by the groups of `layout`."""
        return self.averaged(encoded, self.own(encoded))

    def averaged(self, encoded: Encoded, own: np.ndarray) -> Encoded:
        """Return the graph with `own`, and its averages over the edges, as its features."""
        smooth = _smoother(encoded)
        near = product(smooth, own)
        far, hop = own + near, near
        for _ in range(self.hops - 1):
            hop = product(smooth, hop)
            far += hop
        for x in (near, far):
            x *= self.neighbour_weight / (row_norms(x)[:, None] + 1e-6)
            x += (1 - self.neighbour_weight) * own
        inputs = {"own": own, "near": near, "far": far}
        if self.hops_apart:
            walk, hops = random_walk(encoded), [self.apart_gain * self.neighbour_weight * own]
            for _ in range(self.hops_apart):
                hops.append(product(walk, hops[-1]))
            inputs |= {"near": np.c_[near, hops[1]], "far": np.hstack([far, *hops[1:]])}
        inputs |= {g.name: encoded.inputs[g.name] for g in encoded.layout.holding(Content.POSITION)}
        return encoded._replace(layout=self.layout, inputs=inputs)

    def own(self, encoded: Encoded) -> np.ndarray:
        """Return the reduced features, and then the degree."""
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
    groups = encoded.layout.holding(Content.ATTRIBUTES, Content.STRUCTURE)
    return stack([encoded.inputs[group.name] for group in groups], axis=1)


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
    # Squared, since neighbours that are barely alike often share a style and not a class.
    return float(np.interp((x[source] * x[target]).sum(1).mean(), HOMOPHILY_COSINES, [0, 1]) ** 2)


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
