"""Label-free node features that message passing can't work out for itself."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sklearn_dsgas.features.counting import count_balls, count_by_bits, count_triangles
from sklearn_dsgas.features.layout import Content, Group
from sklearn_dsgas.graphs import Packed, offsets, spans

_BITS_PAY = 8
"""Counting by bits is the faster way in graphs of up to so many times `ball_limit` nodes."""


@dataclass(frozen=True)
class Structure:
    """Describes each node's place in its graph, whatever the nodes' numbering.

    Attributes
    ----------
    ball_limit : int, default=256
        A neighbourhood is counted exactly up to half of this many nodes. From there to the limit,
        the count gives way to that of the walks, which has a linear cost and is exact in trees.
    max_counted_nodes : int, optional
        In a larger graph, only walks are counted.
    radius : int, default=5
        Neighbourhoods are measured up to so many hops.
    degree_knots : tuple of int
        The centres of the degree's soft bins, close together where degrees are common.
    """

    ball_limit: int = 256
    max_counted_nodes: int | None = None
    radius: int = 5
    degree_knots: tuple[int, ...] = (1, 2, 3, 4, 6, 10, 20)

    @property
    def groups(self) -> tuple[Group, Group]:
        """The groups that `transform` returns."""
        local = Group("local", len(self.degree_knots) + 6, Content.STRUCTURE)
        return local, Group("range", self.radius, Content.STRUCTURE)

    def column_names(self) -> dict[str, list[str]]:
        """Return the names of each group's columns."""
        bins = [f"degree near {knot}" for knot in self.degree_knots]
        bins[0], bins[-1] = (
            f"degree up to {self.degree_knots[0]}",
            f"degree from {self.degree_knots[-1]}",
        )
        cycles = ["triangles", "clustering", "rings of up to 4", "rings of up to 6"]
        balls = [f"nodes within {hops} hops" for hops in range(2, self.radius + 1)]
        return {
            "local": ["degree", *bins, "in-degree over out-degree", *cycles],
            "range": [*balls, "component size"],
        }

    def transform(self, graphs: Packed) -> dict[str, np.ndarray]:
        """Return two groups of features, each of shape (n_nodes, width) and mostly logarithms.

        ``local``: the degree, also in soft bins; in-degree against out-degree; triangles and
        clustering; how many walks of 2 and 3 hops close a ring. ``range``: the number of nodes
        within 2 to `radius` hops, and in the component.
        """
        n = graphs.node_ptr[-1]
        source, target = graphs.global_edges()
        in_degree, out_degree = np.bincount(target, minlength=n), np.bincount(source, minlength=n)
        closed = sparse.csr_array((np.ones(len(source), bool), source, offsets(in_degree)), (n, n))
        closed = closed + closed.T + sparse.eye_array(n, dtype=bool, format="csr")
        degree = np.diff(closed.indptr) - 1.0
        _, component = connected_components(closed, connection="strong")
        component_size = np.bincount(component)[component]

        trees = _tree_sizes(closed, degree, self.radius)
        counted, triangles = self._count(graphs, closed)
        walked = np.minimum(trees, component_size)
        balls = counted * (walked / counted) ** (2 * counted / self.ball_limit - 1).clip(0, 1)

        log_degree, knots = np.log1p(np.arange(degree.max() + 1)), np.log1p(self.degree_knots)
        by_degree = [
            log_degree,
            *(np.interp(log_degree, knots, knot) for knot in np.eye(len(knots))),
        ]
        local = [
            *np.array(by_degree, np.float32).take(degree.astype(int), axis=1),
            np.log((in_degree + 1) / (out_degree + 1)),
            np.log1p(triangles),
            2 * triangles / np.maximum(degree * (degree - 1), 1),
            *np.log1p((trees[:2] - balls[:2]).clip(min=0)),
        ]
        groups = {"local": local, "range": np.log([*balls, component_size])}
        return {name: np.array(columns, np.float32).T.copy() for name, columns in groups.items()}

    def _count(self, graphs: Packed, closed: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
        """Return the sizes of the balls, up to the limit, and the triangles."""
        n = closed.shape[0]
        balls, triangles = np.full((self.radius - 1, n), float(self.ball_limit)), np.zeros(n)
        by_size = np.argsort(-graphs.n_nodes)
        by_size = by_size[graphs.n_nodes[by_size] <= (self.max_counted_nodes or n)]
        small = graphs.n_nodes[by_size] <= _BITS_PAY * self.ball_limit
        if small.any():
            ptr, nodes = spans(graphs.node_ptr, by_size[small])
            balls[:, nodes], triangles[nodes] = count_by_bits(closed, ptr, nodes, self.radius)
        if not small.all():
            nodes = spans(graphs.node_ptr, np.sort(by_size[~small]))[1]
            large = closed if len(nodes) == n else closed[nodes][:, nodes]
            balls[:, nodes] = count_balls(large, self.ball_limit, self.radius)
            triangles[nodes] = count_triangles(large)
        return balls.clip(max=self.ball_limit), triangles


def _tree_sizes(closed: sparse.csr_array, degree: np.ndarray, radius: int) -> np.ndarray:
    """Count the walks of up to 2, ..., radius hops that never turn straight back."""
    walks = [np.ones_like(degree), degree]
    for hop in range(2, radius + 1):
        onward = closed @ walks[-1] - walks[-1]
        walks.append(np.maximum(onward - (degree - (hop > 2)) * walks[-2], 0))
    return np.cumsum(walks, axis=0)[2:]
