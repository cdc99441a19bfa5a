"""Predict how often each rooted subtree occurs in a graph."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sklearn_dsgas.nn import Batch, SuperNetwork, project
from sklearn_dsgas.parameters import Interval
from sklearn_dsgas.pretext.base import Pretext

_BUCKETS = 1024
_HASH_BITS = 12


@dataclass(kw_only=True, repr=False, eq=False)
class Subtrees(Pretext):
    r"""Predict Weisfeiler-Lehman subtree counts from each factor's embedding.

    The predictor is the best ridge regression for the batch, which has a closed form. With
    embeddings :math:`Z_k` and counts :math:`T`, the losses are the diagonal of
    :math:`\lambda (Z_k Z_k^T + \lambda I)^{-1} T T^T`. The task needs no views, so it asks
    the network to forget nothing, and takes one pass where GraphCL takes two.

    Parameters
    ----------
    depth : int, default=3
        The height of the tallest subtrees.
    ridge : float, default=0.3
        :math:`\lambda`, for embeddings of unit length.
    """

    depth: int = 3
    ridge: float = 0.3

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "depth": [Interval(Integral, 0, None, closed="left")],
        "ridge": [Interval(Real, 0, None, closed="neither")],
    }

    def losses(
        self, network: SuperNetwork, head: nn.Module, batch: Batch, generator: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        """Run the task; see `Pretext.losses`."""
        z, counts = network(batch), subtree_counts(batch, self.depth, generator)
        return z, ridge_losses(z, counts - counts.mean(0), self.ridge)


def ridge_losses(z: Tensor, targets: Tensor, ridge: float) -> Tensor:
    """Return each sample's part, of shape (n, k), of the ridge objective at its minimum."""
    z = F.normalize(z, dim=-1, eps=1e-3)
    gram = z @ z.mT + ridge * torch.eye(z.shape[1], dtype=z.dtype, device=z.device)
    inverse = torch.linalg.inv_ex(gram).inverse  # Unlike inv, it does not wait for the device.
    return ridge * (inverse * (targets @ targets.T)).sum(-1).T


def subtree_counts(batch: Batch, depth: int, generator: torch.Generator) -> Tensor:
    """Return the square roots of each graph's subtree counts, hashed and of unit length.

    The hashes are drawn anew in each call, so that collisions average out in training.

    Returns
    -------
    Tensor of shape (n_graphs, (depth + 1) * 1024)
    """
    is_edge, bond = (batch.weight > 0).long(), 0
    if batch.edge_inputs is not None:
        bond = _hash_rows(batch.edge_inputs, batch.weight, generator)
    colour = torch.randint(2**62, (1,), generator=generator, device=batch.graph.device)
    colour = colour.expand(batch.n_nodes)
    if "attributes" in batch.inputs:
        colour = colour + _hash_rows(batch.inputs["attributes"], batch.weight, generator)
    colours = [_scramble(colour)]
    for _ in range(depth):
        messages = _scramble(colours[-1].index_select(0, batch.source) + bond) * is_edge
        colours.append(_scramble(3 * colours[-1] + batch.adjacency.row_sum(messages)))

    stacked = torch.stack(colours)
    buckets = batch.graph * _BUCKETS + (stacked & (_BUCKETS - 1))
    counts = batch.present.new_zeros(depth + 1, batch.n_graphs * _BUCKETS)
    counts.scatter_add_(1, buckets, ((stacked >> 20 & 2) - 1) * batch.present)
    counts = counts.view(depth + 1, -1, _BUCKETS).transpose(0, 1).flatten(1)
    return F.normalize(counts.abs().sqrt().copysign(counts), dim=1)


def _hash_rows(x: Any, like: Tensor, generator: torch.Generator) -> Tensor:
    """Hash rows by their sides of random planes: categories differ, and close numbers agree."""
    width = x.shape[1] if isinstance(x, Tensor) else x.width
    planes = like.new_empty(1, width + 1, _HASH_BITS).normal_(generator=generator)
    above = project(x, planes[:, 1:])[0] > planes[0, 0] / 2
    return (above.long() << torch.arange(_HASH_BITS, device=like.device)).sum(1)


def _scramble(x: Tensor) -> Tensor:
    x = (x ^ x >> 31) * 0x5851F42D4C957F2D + 0x14057B7EF767814F
    return x ^ x >> 29
