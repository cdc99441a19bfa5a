"""How often patterns occur in each graph, counted on the device with random hashes.

The hashes are drawn anew in each call, so that collisions average out in training.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from sklearn_dsgas.features import Content
from sklearn_dsgas.nn import Batch, Features, sketch
from sklearn_dsgas.nn.features import normal
from sklearn_dsgas.nn.hashing import refine_colours

_BUCKETS = 1024
_LABEL_BITS = 12
_CELL_BITS, _GRIDS = 8, 4


def subtree_counts(batch: Batch, depth: int, generator: torch.Generator) -> Tensor:
    """Count rooted subtrees, as the Weisfeiler-Lehman kernel does (Shervashidze et al. 2011).

    Returns
    -------
    Tensor of shape (n_graphs, (depth + 1) * 1024)
        The counts' square roots, hashed with random signs, of unit length.
    """
    bond = None
    if batch.edge_inputs is not None:
        bond = _label(batch.edge_inputs, batch.weight, generator)
    colour = torch.randint(2**62, (1,), generator=generator, device=batch.graph.device)
    colour = colour.expand(batch.n_nodes)
    for group in batch.layout.holding(Content.ATTRIBUTES):
        colour = colour + _label(batch.inputs[group.name], batch.weight, generator)
    hashes = refine_colours(batch, colour, bond, depth)[None]
    return _histograms(batch, hashes & (_BUCKETS - 1), (hashes >> 20 & 2) - 1)[0]


def cell_counts(
    batch: Batch, inputs: Sequence[Features], shares: Tensor, depth: int, generator: torch.Generator
) -> Tensor:
    """Count nodes in the cells of random planes, as their features spread along the edges.

    This is the propagation kernel (Neumann et al. 2016): unlike subtrees, nodes that are
    merely alike share cells.

    Parameters
    ----------
    batch : Batch
    inputs : sequence of Features
        Groups of node features.
    shares : Tensor of shape (k, n_groups)
        How much each group of features counts, for each of k results.
    depth : int
        The features spread over 0 to ``depth - 1`` hops.
    generator : torch.Generator

    Returns
    -------
    Tensor of shape (k, n_graphs, depth * 1024)
        The counts' square roots, of unit length.
    """
    n_planes, like = _CELL_BITS * _GRIDS, batch.weight
    weight = (batch.present / batch.present.sum())[None]

    def centred(h: Tensor) -> tuple[Tensor, Tensor]:
        h = h - weight @ h
        return h, weight @ h.square()

    groups = [centred(sketch(x, n_planes, generator)) for x in inputs]
    h = torch.cat([h * (variance.mean() + 1e-9).rsqrt() for h, variance in groups])
    h, cells = torch.tensordot(shares.sqrt(), h, dims=1), []
    for hop in range(depth):
        h, variance = centred(batch.adjacency.multiply(batch.symmetric_weight, h) if hop else h)
        cuts = normal(like, (n_planes,), generator, 0.5) * variance.sqrt()
        cells.append(_number((h > cuts).unflatten(-1, (_GRIDS, _CELL_BITS))))
    grid = torch.arange(_GRIDS, device=like.device) << _CELL_BITS
    return _histograms(batch, (torch.stack(cells, dim=1) + grid).mT, 1)


def _histograms(batch: Batch, buckets: Tensor, signs: Tensor | int) -> Tensor:
    """Count buckets of shape (k, n_rounds, ..., n_nodes), to (k, n_graphs, n_rounds * 1024)."""
    k, n_rounds = buckets.shape[:2]
    places = (buckets + batch.graph * _BUCKETS).flatten(2)
    counts = batch.present.new_zeros(k, n_rounds, batch.n_graphs * _BUCKETS)
    counts.scatter_add_(2, places, (signs * batch.present).expand_as(buckets).flatten(2))
    counts = counts.view(k, n_rounds, -1, _BUCKETS).transpose(1, 2).flatten(2)
    # A signed root; sqrt is several times slower on zeros, which most counts are.
    return F.normalize(counts.abs().clamp_(min=1e-30).rsqrt_().mul_(counts), dim=-1)


def _label(x: Features, like: Tensor, generator: torch.Generator) -> Tensor:
    """Hash rows by their sides of random planes: categories differ, and close numbers agree."""
    cuts = normal(like, (_LABEL_BITS,), generator, 0.5)
    return _number(sketch(x, _LABEL_BITS, generator)[0] > cuts)


def _number(bits: Tensor) -> Tensor:
    return (bits.float() @ 2.0 ** torch.arange(bits.shape[-1], device=bits.device)).long()
