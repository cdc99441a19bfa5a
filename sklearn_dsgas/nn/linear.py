"""Linear maps over all factors at once."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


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


def small_weights(k: int, n_in: int, n_out: int, d: int) -> nn.Parameter:
    """Return each factor's weights for a map that a normalisation follows, in a network `d` wide.

    The normalisation undoes their size, so small weights learn faster at the same rate. Those of a
    narrow network are smaller still, since it has more to gain.
    """
    return nn.Parameter(0.2 * min(d / 32, 1) / d**0.5 * torch.randn(k, n_in, n_out))
