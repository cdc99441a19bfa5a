"""Sums of linear maps over all factors at once."""

from collections.abc import Sequence

import torch
from torch import Tensor


def linear(xs: Sequence[Tensor], weights: Sequence[Tensor], bias: Tensor) -> Tensor:
    """Return ``sum(x @ weight.mT) + bias``, accumulated in one buffer.

    Parameters
    ----------
    xs : sequence of Tensor of shape (k, n, d_in)
    weights : sequence of Tensor of shape (k, d_out, d_in) or (d_out, d_in)
    bias : Tensor of shape (k, 1, d_out) or (d_out,)

    Returns
    -------
    Tensor of shape (k, n, d_out)
    """
    maps = [weight.expand(len(xs[0]), -1, -1).mT for weight in weights]
    out = torch.baddbmm(bias, xs[0], maps[0])
    for x, weight in zip(xs[1:], maps[1:], strict=True):
        out.baddbmm_(x, weight)
    return out
