"""Predict how often patterns occur in a graph; each factor those of the features that it sees."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import ClassVar

import torch
from torch import Tensor, nn

from sklearn_dsgas.nn import Batch, SuperNetwork
from sklearn_dsgas.objectives.base import Pretext
from sklearn_dsgas.objectives.counts import cell_counts, subtree_counts
from sklearn_dsgas.objectives.ridge import kernel, ridge_losses
from sklearn_dsgas.parameters import Constraints, Interval


@dataclass(kw_only=True, repr=False, eq=False)
class Patterns(Pretext):
    r"""Predict the counts behind two graph kernels from each factor's embedding.

    Every factor predicts Weisfeiler-Lehman subtrees, and a propagation kernel's counts on its
    own mixture of the node features, which gives the factors different things to learn.

    The predictor is the best ridge regression for the batch, which has a closed form. With
    embeddings :math:`Z_k` and counts :math:`T_k`, the losses are the diagonal of
    :math:`\lambda (Z_k Z_k^T + \lambda I)^{-1} T_k T_k^T`. The task needs no views, so it
    takes one pass where GraphCL takes two.

    Parameters
    ----------
    depth : int, default=3
        The height of the tallest subtrees, and the rounds of propagation.
    subtree_share : float, default=0.4
        The subtrees' part of the loss.
    ridge : float, default=0.05
        :math:`\lambda`, for embeddings of unit length.
    """

    LEVEL = "graphs"
    DECORRELATION = 1.0

    depth: int = 3
    subtree_share: float = 0.4
    ridge: float = 0.05

    _parameter_constraints: ClassVar[Constraints] = {
        "depth": [Interval(Integral, 1, None, closed="left")],
        "subtree_share": [Interval(Real, 0, 1, closed="both")],
        "ridge": [Interval(Real, 0, None, closed="neither")],
    }

    def losses(
        self, network: SuperNetwork, head: nn.Module, batch: Batch, generator: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        """Run the task; see `Pretext.losses`."""
        z = network(batch)
        shares = network.input.shares(network.mixture()).detach().expand(network.k, -1)
        subtrees = kernel(subtree_counts(batch, self.depth, generator)[None])
        inputs = [batch.inputs[name] for name in batch.layout.names]
        cells = kernel(cell_counts(batch, inputs, shares, self.depth, generator))
        return z, ridge_losses(z, cells.lerp(subtrees, self.subtree_share), self.ridge)
