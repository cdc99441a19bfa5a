"""From attributes to the numbers that the network takes, as learnt in `fit`."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from sklearn_dsgas.features.scaling import MAX_MAGNITUDE, ColumnScaler
from sklearn_dsgas.features.structure import structural_features
from sklearn_dsgas.graphs.columns import Matrix, hstack
from sklearn_dsgas.graphs.packed import Packed


class Encoded(NamedTuple):
    """Graphs with their features ready for the network.

    Attributes
    ----------
    graphs : Packed
    inputs : dict of str to matrix of shape (n_nodes, width)
        Groups of node features; there is at least one.
    weights : ndarray of shape (n_edges,)
        Scaled edge weights.
    edge_inputs : matrix of shape (n_edges, width) or None
    trust : float
        See `NodeEncoder`.
    """

    graphs: Packed
    inputs: dict[str, Matrix]
    weights: np.ndarray
    edge_inputs: Matrix | None
    trust: float = 1.0

    @property
    def layout(self) -> dict[str, Any]:
        """The ``widths`` of the groups and the ``edge_width``, which a network is built for."""
        return {
            "widths": {name: x.shape[1] for name, x in self.inputs.items()},
            "edge_width": 0 if self.edge_inputs is None else self.edge_inputs.shape[1],
        }


@dataclass(frozen=True, eq=False)
class Encoder:
    """Scales attributes and weights, and adds structural features.

    Attributes
    ----------
    nodes, edges : ColumnScaler
    mean_weight : float
        Edge weights are divided by this.
    structural : bool
        Whether to add structural features.
    """

    nodes: ColumnScaler
    edges: ColumnScaler
    mean_weight: float
    structural: bool

    @classmethod
    def fit(cls, graphs: Packed, structural: bool) -> Self:
        """Learn vocabularies and scales."""
        return cls(
            ColumnScaler.fit(graphs.node_columns, "node"),
            ColumnScaler.fit(graphs.edge_columns, "edge"),
            1.0 if graphs.weights is None else float(graphs.weights.mean()),
            structural,
        )

    def transform(self, graphs: Packed) -> Encoded:
        """Return the graphs with their features."""
        n_nodes, n_edges = graphs.node_ptr[-1], graphs.edge_ptr[-1]
        inputs = {"attributes": self.nodes.transform(graphs.node_columns)}
        edge_inputs = self.edges.transform(graphs.edge_columns)
        if self.edges.width:
            # A gate on messages is one number, so nodes also get their edges' features whole.
            target = graphs.global_edges()[1]
            share = np.bincount(target).astype(np.float32)[target] ** -0.5
            incoming = sparse.csr_array((share, (target, np.arange(n_edges))), (n_nodes, n_edges))
            inputs["attributes"] = hstack([inputs["attributes"], incoming @ edge_inputs])
        if self.structural:
            inputs |= structural_features(graphs)
        inputs = {name: x for name, x in inputs.items() if x.shape[1]}
        return Encoded(
            graphs,
            inputs or {"constant": np.ones((n_nodes, 1), np.float32)},
            np.minimum(graphs.edge_weights() / self.mean_weight, MAX_MAGNITUDE),
            edge_inputs if self.edges.width else None,
        )
