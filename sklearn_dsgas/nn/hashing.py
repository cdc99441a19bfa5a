"""Colour refinement on the device, with integer hashes."""

import torch
from torch import Tensor

from sklearn_dsgas.nn.batch import Batch


def refine_colours(batch: Batch, colour: Tensor, bond: Tensor | None, depth: int) -> Tensor:
    """Return a hash of each node's subtrees of heights 0 to `depth`, of shape (depth + 1, n_nodes).

    This is the Weisfeiler-Lehman test, from the integer colours of the nodes and of the edges.
    """
    is_edge, colours = (batch.weight > 0).long(), [_scramble(colour)]
    for _ in range(depth):
        sent = colours[-1].index_select(0, batch.source)
        messages = _scramble(sent if bond is None else sent + bond) * is_edge
        colours.append(_scramble(3 * colours[-1] + batch.adjacency.row_sum(messages)))
    return torch.stack(colours)


def signed_root(x: Tensor, floor: float = 0.0) -> Tensor:
    """Return square roots with the signs kept; a floor keeps the slope finite at zero."""
    return ((x.abs() + floor).sqrt() - floor**0.5).copysign(x.detach())


def _scramble(x: Tensor) -> Tensor:
    x = (x ^ x >> 31) * 0x5851F42D4C957F2D + 0x14057B7EF767814F
    return x ^ x >> 29
