"""Where each node lies in one network: learnt in `fit`, and found again by the nodes' ids."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans

from sklearn_dsgas.features.averaging import row_means, undirected
from sklearn_dsgas.features.descriptors import thinned
from sklearn_dsgas.features.layout import Content, Group
from sklearn_dsgas.features.spectral import embed
from sklearn_dsgas.graphs import Packed
from sklearn_dsgas.graphs.keys import find_keys, keys_of

KEPT_EDGES = 4096
"""So many edges are kept to recognise the graph by."""
NEW_HOPS = 10
"""A new node that is farther than this from all fitted ones is put at the centre."""
COMMUNITY_COUNTS, CLUSTERED_COLUMNS, JUDGED_EDGES = (2, 3, 4, 5, 6, 8, 12), 16, 100_000
"""Of these numbers of communities, that with the highest modularity is named."""


class Network(NamedTuple):
    """One graph as position sees it.

    Attributes
    ----------
    adjacency : CSR array of shape (n_nodes, n_nodes)
        Symmetric and positive, with no loops.
    keys : ndarray of shape (n_nodes,)
        As from `keys_of`.
    name : callable
        Takes a node's number, and returns what the user calls it.
    """

    adjacency: sparse.csr_array
    keys: np.ndarray
    name: Callable[[int], str]

    @classmethod
    def of(cls, graph: Packed, weights: np.ndarray) -> Self:
        """Take a graph with its scaled weights."""
        ids = graph.ids()
        return cls(undirected(graph, weights), keys_of(ids), lambda i: f"node {ids.item(i)!r}")


@dataclass(frozen=True, eq=False)
class Position:
    """The fitted nodes' coordinates, in which the nodes of a community lie together.

    Attributes
    ----------
    keys : ndarray of shape (n_nodes,)
        Sorted.
    coordinates : ndarray of shape (n_nodes, width)
        The directions that vary most come last.
    edges : ndarray of shape (2, n_kept)
        A sample of the edges, as positions in `keys`.
    n_edges : int
    centres : ndarray of shape (n_communities, width)
        There are none if a random graph would have communities as clear.
    names : tuple of str
        The communities, each called after its best-connected node; the largest comes first.
    new_hops : int, default=NEW_HOPS
    """

    keys: np.ndarray
    coordinates: np.ndarray
    edges: np.ndarray
    n_edges: int
    centres: np.ndarray
    names: tuple[str, ...]
    new_hops: int = NEW_HOPS

    @classmethod
    def fit(cls, network: Network, rng: np.random.Generator) -> Self:
        """Embed the nodes, and find their communities."""
        adjacency, order = network.adjacency, np.argsort(network.keys)
        x, degree = embed(adjacency, rng), adjacency.sum(axis=1)
        communities = _communities(x, adjacency, rng)
        centres = np.array([x[own].mean(axis=0) for own in communities], np.float32)
        hubs = (int(own[degree[own].argmax()]) for own in communities)
        return cls(
            network.keys[order],
            x[order],
            order.argsort()[_some_edges(adjacency, KEPT_EDGES, rng)],
            adjacency.nnz,
            centres.reshape(-1, x.shape[1]),
            tuple(f"the community of {network.name(hub)}" for hub in hubs),
        )

    @property
    def groups(self) -> tuple[Group, Group]:
        """The groups that `transform` returns."""
        communities = Group("communities", len(self.names), Content.COMMUNITIES)
        return communities, Group("position", self.coordinates.shape[1], Content.POSITION)

    def transform(self, network: Network) -> dict[str, np.ndarray]:
        """Return the nodes' coordinates, and their products with the communities' centres.

        A new node gets the mean of those neighbours that are nearer to the fitted nodes.
        """
        place = find_keys(network.keys, self.keys)
        self._check(network.adjacency, place)
        x, waiting = self.coordinates[place], place < 0
        x[waiting] = 0
        for _ in range(self.new_hops if waiting.any() else 0):
            new = np.flatnonzero(waiting)
            known = network.adjacency[new] @ sparse.diags_array(~waiting, dtype=np.float32)
            x[new], waiting[new] = row_means(known) @ x, known.sum(axis=1) == 0
        return {"communities": x @ self.centres.T, "position": x}

    def _check(self, adjacency: sparse.csr_array, place: np.ndarray) -> None:
        """Refuse a graph unless it has most of the fitted edges, beyond those that chance gives."""
        known, row = np.flatnonzero(place >= 0), np.full(len(self.keys), -1)
        row[place[known]] = known
        source, target = row[self.edges][:, (row[self.edges] >= 0).all(axis=0)]
        found = (adjacency[source, target] > 0).sum() / self.edges.shape[1] if len(source) else 0
        n_edges = (adjacency if len(known) == len(place) else adjacency[known][:, known]).nnz
        chance = n_edges / max(len(known) * (len(known) - 1), 1)
        if found <= (1 + chance) / 2 and (found < 1 or n_edges != self.n_edges):
            raise ValueError(
                "This model knows where nodes lie in the graph that it was fitted on, and this is "
                f"another graph: it has {len(known) / len(self.keys):.0%} of those nodes' ids and "
                f"{found:.0%} of their edges. To embed other graphs, fit with position=False (in a "
                "classifier or regressor, set transformer__position=False)."
            )


def _some_edges(adjacency: sparse.csr_array, most: int, rng: np.random.Generator) -> np.ndarray:
    drawn = rng.choice(adjacency.nnz, min(most, adjacency.nnz), replace=False)
    return np.array([adjacency.indptr.searchsorted(drawn, "right") - 1, adjacency.indices[drawn]])


def _communities(
    x: np.ndarray, adjacency: sparse.csr_array, rng: np.random.Generator
) -> list[np.ndarray]:
    """Return the nodes of each cluster of `x`, largest first; none if chance has as clear."""
    x, seed = x[:, -CLUSTERED_COLUMNS:], int(rng.integers(2**31))
    sample, edges = thinned(x), _some_edges(adjacency, JUDGED_EDGES, rng)
    n_linked, n_distinct = (
        np.count_nonzero(np.diff(adjacency.indptr)),
        len(np.unique(sample.round(2), axis=0)),
    )
    best = _chance_modularity(int(n_linked), adjacency.nnz / n_linked)
    found: list[np.ndarray] = []
    for count in (count for count in COMMUNITY_COUNTS if count <= n_distinct):
        labels = KMeans(count, n_init=2, random_state=seed).fit(sample).predict(x)
        source, target = labels[edges]
        modularity = (source == target).mean() - np.square(np.bincount(source) / len(source)).sum()
        if modularity > best:
            best, found = modularity, [np.flatnonzero(labels == own) for own in np.unique(labels)]
    return sorted(found, key=len, reverse=True)


def _chance_modularity(n_nodes: int, degree: float) -> float:
    """Return what a random graph reaches, if dense or if sparse.

    The estimates are from Reichardt and Bornholdt (2006), and from Guimerà et al. (2004).
    """
    if_dense = 0.97 * degree**-0.5 * (1 - n_nodes**-0.5)
    return max(if_dense, (2 / degree) ** (2 / 3) * (1 - 2 * n_nodes**-0.5))
