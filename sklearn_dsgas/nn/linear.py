"""Linear maps over all factors at once."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from sklearn_dsgas.nn.context import Context
from sklearn_dsgas.nn.tall import over_rows, product

COARSE_WIDTH, COARSE_ROWS = 64, 128
"""Narrower products gain nothing from bfloat16. Rows are padded to a multiple of the second, since
each new shape compiles a kernel."""


def linear(
    xs: Sequence[Tensor], weights: Sequence[Tensor], bias: Tensor | None, coarse: bool = False
) -> Tensor:
    """Return ``sum(x @ weight.mT) + bias``, accumulated in one buffer.

    Parameters
    ----------
    xs : sequence of Tensor of shape (k, n, d_in)
    weights : sequence of Tensor of shape (k, d_out, d_in) or (d_out, d_in)
    bias : Tensor of shape (k, 1, d_out) or (d_out,), or None
    coarse : bool, default=False
        Whether the factors may be rounded to bfloat16.

    Returns
    -------
    Tensor of shape (k, n, d_out)
    """
    maps = [weight.expand(len(xs[0]), -1, -1).mT for weight in weights]
    if coarse and sum(x.shape[2] for x in xs) >= COARSE_WIDTH:
        return _CoarseProduct.apply(torch.cat(maps, dim=1), bias, *xs)
    out = product(xs[0], maps[0], bias=bias)
    for x, weight in zip(xs[1:], maps[1:], strict=True):
        product(x, weight, onto=out)
    return out


def small_weights(k: int, n_in: int, n_out: int, d: int) -> nn.Parameter:
    """Return each factor's weights for a map that a normalisation follows, in a network `d` wide.

    The normalisation undoes their size, so small weights learn faster at the same rate. Those of a
    narrow network are smaller still, since it has more to gain.
    """
    return nn.Parameter(0.2 * min(d / 32, 1) / d**0.5 * torch.randn(k, n_in, n_out))


class _CoarseProduct(torch.autograd.Function):
    """Only the products are in bfloat16; under autocast, slow conversions eat up their gain."""

    @staticmethod
    def forward(
        ctx: Context[list[int]], weight: Tensor, bias: Tensor | None, *xs: Tensor
    ) -> Tensor:
        x, rounded = _rounded(xs), weight.bfloat16()
        ctx.save_for_backward(x, rounded)
        ctx.kept = [part.shape[2] for part in xs]
        out = torch.bmm(x, rounded)[:, : xs[0].shape[1]].to(weight.dtype)
        return out if bias is None else out.add_(bias)

    @staticmethod
    def backward(ctx: Context[list[int]], grad: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), rounded, needs = ctx.saved_tensors, _rounded([grad]), ctx.needs_input_grad
        grads = [None] * len(ctx.kept)
        if any(needs[2:]):
            parts = torch.bmm(rounded, weight.mT)[:, : grad.shape[1]].split(ctx.kept, dim=2)
            grads = [part.to(grad.dtype) for part in parts]
        of_weight = over_rows(x, rounded).to(grad.dtype)
        return of_weight, grad.sum(1, keepdim=True) if needs[1] else None, *grads


def _rounded(xs: Sequence[Tensor]) -> Tensor:
    """Return matrices side by side in bfloat16, with rows of zeros after them."""
    (k, n, _), widths = xs[0].shape, [x.shape[2] for x in xs]
    out = xs[0].new_empty(k, -(-n // COARSE_ROWS) * COARSE_ROWS, sum(widths), dtype=torch.bfloat16)
    out[:, n:] = 0
    for part, x in zip(out[:, :n].split(widths, dim=2), xs, strict=True):
        part.copy_(x)
    return out
