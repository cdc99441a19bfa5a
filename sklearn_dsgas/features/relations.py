"""A typed graph as one set of nodes, and the ways through it from the samples' type."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sklearn_dsgas.features.averaging import row_means
from sklearn_dsgas.features.position import Network
from sklearn_dsgas.graphs import Packed, offsets
from sklearn_dsgas.graphs.keys import hash_text, keys_of
from sklearn_dsgas.graphs.packed import Relation, locate

Key = tuple[str, str, str]
N_PEERS = 3


class Route(NamedTuple):
    """The shortest way to a relation: for each step, all relations that take it.

    The relation leads from there to the type `end`.
    """

    steps: tuple[tuple[int, ...], ...]
    end: str


class Flattened:
    """Some types and relations of a graph, with the nodes numbered type after type.

    Parameters
    ----------
    nodes : dict of str to Packed
        The samples' type comes first.
    relations : sequence of Relation
    """

    def __init__(self, nodes: dict[str, Packed], relations: Sequence[Relation]) -> None:
        self.nodes, self.ptr = nodes, offsets([own.node_ptr[-1] for own in nodes.values()])
        self.rows = {name: slice(*self.ptr[i : i + 2]) for i, name in enumerate(nodes)}
        self.matrices = [*map(self._symmetric, relations)]

    @cached_property
    def network(self) -> Network:
        """The graph for `Position`, in which types tell equal ids apart."""
        adjacency = self.joined(range(len(self.matrices)))
        adjacency = adjacency - sparse.diags_array(adjacency.diagonal())
        keys = [keys_of(own.ids()) ^ hash_text(name) for name, own in self.nodes.items()]
        return Network(adjacency, np.concatenate(keys), self._name)

    def joined(self, relations: Sequence[int]) -> sparse.csr_array:
        """Return the sum of some relations' matrices."""
        empty = sparse.csr_array((self.ptr[-1],) * 2, dtype=np.float32)
        return sum((self.matrices[i] for i in relations), empty)

    def step(self, relations: Sequence[int]) -> sparse.csr_array:
        """Return the mean over a node's neighbours, in which each relation counts the same."""
        empty = sparse.csr_array((self.ptr[-1],) * 2, dtype=np.float32)
        return row_means(sum((row_means(self.matrices[i]) for i in relations), empty))

    def peers(self, rng: np.random.Generator) -> np.ndarray:
        """Draw pairs of samples that are neighbours or share one, of shape (2, n_pairs)."""
        n, pairs = self.ptr[1], []
        for matrix in self.matrices:
            start = end = np.flatnonzero(np.diff(matrix.indptr[: n + 1])).repeat(N_PEERS)
            for _ in range(2):
                step = matrix.indices[rng.integers(matrix.indptr[end], matrix.indptr[end + 1])]
                end = np.where((end < n) & (end != start), end, step)
            pairs.append(np.array([start, end])[:, start != end])
        return np.hstack(pairs)

    def _symmetric(self, relation: Relation) -> sparse.csr_array:
        edges = relation.matrix.tocoo()
        starts = (self.rows[name].start for name in (relation.source, relation.target))
        ends = tuple(own + start for own, start in zip(edges.coords, starts, strict=True))
        weights = (edges.data * edges.nnz / (edges.data.sum() or 1)).astype(np.float32)
        matrix = sparse.csr_array((weights, ends), (self.ptr[-1],) * 2)
        return matrix.maximum(matrix.T)

    def _name(self, node: int) -> str:
        name = [*self.nodes][locate(self.ptr, node)]
        return f"{name} {self.nodes[name].ids().item(node - self.rows[name].start)!r}"


def find_routes(start: str, keys: Sequence[Key]) -> dict[int, Route]:
    """Return the route of each relation that can be reached from a type, nearest first."""
    ways: dict[str, tuple[tuple[int, ...], ...]] = {start: ()}
    routes: dict[int, Route] = {}
    for here in (waiting := [start]):
        ends = {
            i: key[0] if key[2] == here else key[2]
            for i, key in enumerate(keys)
            if here in key[::2]
        }
        for i, end in ends.items():
            routes.setdefault(i, Route(ways[here], end))
            if end not in ways:
                ways[end] = (*ways[here], tuple(j for j, other in ends.items() if other == end))
                waiting.append(end)
    return routes
