"""What is measured of a whole graph."""

import numpy as np

from sklearn_dsgas.features.averaging import averager, chance_variance, log_degree, random_walk
from sklearn_dsgas.features.descriptors import Descriptors
from sklearn_dsgas.features.layout import Content, Encoded
from sklearn_dsgas.graphs import Matrix

TWO_HOP_WEIGHT = 0.8
"""Likeness two hops apart counts less, so that a plainer measure of equal strength wins."""


class GraphDescriptors(Descriptors):
    """A graph's size, its nodes' mean features, and how its attributes and degrees are laid out.

    The last are their spread, and how alike they are one and two hops apart.
    """

    MAX_COLUMNS = 128

    @property
    def weights(self) -> np.ndarray:
        """One for each measure; see `Descriptors.weights`."""
        n = len(self.floor)
        return np.repeat([1, TWO_HOP_WEIGHT], [len(self.names) - n, n])

    @staticmethod
    def _of_samples(x: Matrix, encoded: Encoded) -> Matrix:
        return averager(encoded.graphs.node_ptr) @ x

    @staticmethod
    def _names(
        attributes: list[str], structure: list[str], paired: np.ndarray, real: np.ndarray
    ) -> list[str]:
        compared = [*(attributes[j] for j in paired), "degree"]
        return [
            *("size", *attributes, *structure, "edges a node", "edge weight"),
            *(f"spread of {compared[j]}" for j in (*real, -1)),
            *(f"{name} alike between neighbours" for name in compared),
            *(f"{name} alike two hops apart" for name in compared),
        ]

    def _measure(self, encoded: Encoded, with_errors: bool) -> tuple[np.ndarray, list[np.ndarray]]:
        ptr, n_nodes = encoded.graphs.node_ptr, encoded.graphs.n_nodes
        features, degree = self._features(encoded), log_degree(encoded)
        mean, walk = averager(ptr), random_walk(encoded)
        centred = np.c_[features[0][:, self.paired], degree]
        centred -= (mean @ centred).repeat(n_nodes, axis=0)
        squares = np.square(centred)
        scaled = centred / (mean @ squares + self.floor).repeat(n_nodes, axis=0)
        one_hop = walk @ centred
        # Walks that come straight back would make every node alike to itself.
        back = walk @ (1 / np.diff(walk.indptr).clip(min=1)).astype(np.float32)
        two_hops = walk @ one_hop - back[:, None] * centred
        weight = averager(walk.indptr) @ np.log(encoded.weights, dtype=np.float32)
        spreads = squares[:, [*self.real, -1]]
        values = [*features, np.c_[degree, weight, spreads], scaled * one_hop, scaled * two_hops]

        size, means = np.log(n_nodes, dtype=np.float32)[:, None], [mean @ own for own in values]
        # Likeness over one hop carries on to two, where it would pass for a second cause.
        means[-1] -= np.square(means[-2])
        errors = [0 * size, *(chance_variance(mean, own) for own in values)] if with_errors else []
        if errors and encoded.layout.holding(Content.CHEMISTRY):
            errors[2] *= 0  # A molecule's logP is exact, however few atoms it is a mean of.
        return np.hstack([size, *means]), errors
