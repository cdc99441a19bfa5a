"""Products with many rows and few columns, which a GPU needs cut into parts."""

import torch
from torch import Tensor
from torch.nn import functional as F

from sklearn_dsgas.nn.context import Context

PART = 256
"""cuBLAS gives each matrix of a batch to one processor, however long the sum in it is."""


def product(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, onto: Tensor | None = None
) -> Tensor:
    """Return ``x @ weight``, for shapes (k, n, d_in) and (k, d_in, d_out).

    Either `bias` is added to the product, or the product is added in place `onto` a tensor.
    """
    if _is_tall(x) and torch.is_grad_enabled() and weight.requires_grad:
        out = _Product.apply(x, weight)
        out = out if bias is None else out.add_(bias)
        return out if onto is None else onto.add_(out)
    if onto is not None:
        return onto.baddbmm_(x, weight)
    return torch.bmm(x, weight) if bias is None else torch.baddbmm(bias, x, weight)


def over_rows(left: Tensor, right: Tensor) -> Tensor:
    """Return ``left.mT @ right``, for shapes (k, n, d_left) or (n, d_left), and (k, n, d_right)."""
    if not _is_tall(right):
        return left.mT @ right
    if spare := -right.shape[1] % PART:
        left, right = (F.pad(x, (0, 0, 0, spare)) for x in (left, right))
    return (left.unflatten(-2, (-1, PART)).mT @ right.unflatten(1, (-1, PART))).sum(1)


def _is_tall(x: Tensor) -> bool:
    return not x.is_cpu and x.shape[1] > 4 * PART


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Context[None], x: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return torch.bmm(x, weight)

    @staticmethod
    def backward(ctx: Context[None], grad: Tensor) -> tuple[Tensor | None, Tensor]:
        x, weight = ctx.saved_tensors
        return grad @ weight.mT if ctx.needs_input_grad[0] else None, over_rows(x, grad)
