"""Edge weights that follow from the ends' features, so that new edges get them too."""

from dataclasses import dataclass

import numpy as np
import torch
from sklearn.utils import gen_batches
from torch import Tensor
from torch.nn import functional as F

from sklearn_dsgas.features.encoding import Encoder
from sklearn_dsgas.features.factors import Factors
from sklearn_dsgas.features.layout import Encoded, Layout
from sklearn_dsgas.features.node_encoding import NodeEncoder
from sklearn_dsgas.features.typed_encoding import TypedEncoder
from sklearn_dsgas.graphs import Packed

EDGES_AT_ONCE = 2**17


def trust(codes: Tensor, source: Tensor, target: Tensor, slope: Tensor, shift: Tensor) -> Tensor:
    r"""Return :math:`2 \sigma(w^T (u_i \odot u_j) + b)` for each edge, with u at unit length."""
    first, second = (F.normalize(codes[end], eps=1e-4) for end in (source, target))
    return 2 * ((first * second) @ slope + shift).sigmoid()


@dataclass(frozen=True, eq=False)
class Reweighted:
    """Multiplies each edge's weight by how far it is trusted, before features are averaged.

    Attributes
    ----------
    encoder : Encoder, NodeEncoder or TypedEncoder
    basis, centre : ndarray of shape (width, rank) and (rank,)
        They reduce a node's own features to its code.
    slope, shift : ndarray of shape (rank,) and (1,)
        As in `trust`.
    """

    encoder: Encoder | NodeEncoder | TypedEncoder
    basis: np.ndarray
    centre: np.ndarray
    slope: np.ndarray
    shift: np.ndarray

    @property
    def layout(self) -> Layout:
        """That of the inner encoder."""
        return self.encoder.layout

    @property
    def factors(self) -> Factors | None:
        """The factors, which are measured with the weights as given."""
        return self.encoder.factors

    def transform(self, graph: Packed) -> Encoded:
        """Return the graph with its features and its new weights."""
        return self.reweigh(self.encoder.transform(graph))

    def reweigh(self, encoded: Encoded) -> Encoded:
        """Apply the weights to what the inner encoder returned."""
        encoded = encoded._replace(weights=encoded.weights * self.trust(encoded))
        if isinstance(self.encoder, NodeEncoder):
            return self.encoder.averaged(encoded, np.asarray(encoded.inputs["own"]))
        return encoded

    def trust(self, encoded: Encoded) -> np.ndarray:
        """Return each edge's multiplier, from 0 to 2, of shape (n_edges,)."""
        codes = torch.tensor(encoded.inputs[self.layout.nearest.name] @ self.basis - self.centre)
        edges, values = torch.tensor(encoded.graphs.global_edges()), np.empty_like(encoded.weights)
        learnt = torch.tensor(self.slope), torch.tensor(self.shift)
        for part in gen_batches(max(len(values), 1), EDGES_AT_ONCE):
            values[part] = trust(codes.float(), edges[0, part], edges[1, part], *learnt).numpy()
        return values
